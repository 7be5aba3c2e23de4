"""Scanned soles: their forms, and how far each is from being another's partner."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from gluepath.arrays import Floats
from gluepath.errors import RefusedError
from gluepath.planner import Planner
from gluepath.scan.formats import read_scan
from gluepath.scan.grid import to_height_map
from gluepath.scan.heightmap import HeightMap
from gluepath.scan.settings import ScannerSettings
from gluepath.sole.descriptor import Form, form_of, only_part
from gluepath.sole.find import Part
from gluepath.sole.finders import ContourLine, LineFinder
from gluepath.sole.measure import measure_sole
from gluepath.sort.matching import distances
from gluepath.trace import SoleTrace

# Half a Paris point, the finest step between sizes, moves the line by 1 mm RMS.
PARTNER_MM = 0.8


@dataclass(frozen=True)
class Gauge:
    """Takes a sole's form from its bond line or, with `flat`, from its outer contour.

    With `rimless`, the contour stands in for any sole that shows no rim. That will do for a style but not for a side: a
    left with its tread up looks like a right.
    """

    settings: ScannerSettings = field(default_factory=ScannerSettings)
    flat: bool = False
    rimless: bool = False

    @cached_property
    def _finder(self) -> LineFinder:
        return ContourLine() if self.flat else Planner().finder

    def read(self, path: Path) -> Form:
        return self.form(to_height_map(read_scan(path, self.settings)))

    def form(self, height_map: HeightMap) -> Form:
        part = only_part(height_map)
        try:
            return _form(part, self._finder)
        except RefusedError as refusal:
            if refusal.code != "tread_up":
                raise
        if not self.rimless:
            raise RefusedError("tread_up", "no rim was found: turn it bonding side up, or for flat soles give --flat")
        return _form(part, ContourLine())


def _form(part: Part, finder: LineFinder) -> Form:
    trace = SoleTrace()
    try:
        return form_of(part, measure_sole(part, finder, trace).bond_line_mm)
    except RefusedError as refusal:
        # A bond line too doubtful at one spot to glue along still shows the shape, as does a contour with lugs.
        harmless = "irregular_rim" if isinstance(finder, ContourLine) else "line_uncertain"
        if refusal.code != harmless or trace.line_mm is None:
            raise
        return form_of(part, trace.line_mm)


def partner_distances_mm(forms: Sequence[Form]) -> Floats:
    """(N, N): from each sole to the mirror image of each other; infinite where the two may be for the same foot.

    That is judged from the two shapes, so it holds even for a style whose side cannot be named.
    """
    poses = np.array([[pose.vector_mm() for pose in form.poses()] for form in forms], np.float32)
    alike_mm, mirrored_mm = (
        np.minimum(distances(poses[:, 0], poses[:, pose]), distances(poses[:, 0], poses[:, pose + 1]))
        for pose in (0, 2)
    )
    mirrored_mm[alike_mm < 1.5 * mirrored_mm + 0.3] = np.inf
    return np.maximum(mirrored_mm, mirrored_mm.T)


def styles(forms: Sequence[Form]) -> Floats:
    """A `Form.style` for each sole, with all soles of one style in the same pose."""
    leaders = forms[0].nominal().vector_mm()[None]
    rows = []
    for form in forms:
        pose, apart_mm = form.nominal().posed_like(leaders)
        if apart_mm.min() > 1:
            leaders = np.vstack([leaders, pose.vector_mm()])
        rows.append(pose.style())
    return np.array(rows)
