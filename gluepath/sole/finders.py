"""The ways of finding a sole's line: by a model's networks, or from the outer contour."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from gluepath.arrays import Floats
from gluepath.errors import InputError
from gluepath.sole import checks, edge, raster
from gluepath.sole.contour import contour_wall_mm
from gluepath.sole.crest import out_of_solid
from gluepath.sole.find import Part
from gluepath.sole.rim import disagreement_mm, measure_rim
from gluepath.sole.rule import KNOTS, moved_by_rule
from gluepath.sole.sections import surface_wall_mm
from gluepath.trace import SoleTrace
from gluepath_models.model import Model


class LineFinder(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def finds_glue_line(self) -> bool:
        """Whether the line is where the cement goes, and so needs no inset."""

    def wall_mm(self, part: Part, trace: SoleTrace) -> Floats:
        """As `Sole.wall_mm`, at any spacing and start, in the heights of `part.levelled`. Raises `RefusedError`."""


class ContourLine:
    name = "outline"
    finds_glue_line = False

    def wall_mm(self, part: Part, trace: SoleTrace) -> Floats:
        wall_mm = contour_wall_mm(part)
        trace.line_mm = wall_mm[:, 0, :2]
        checks.check_supported(part.levelled, wall_mm[:, 3])
        return wall_mm


@dataclass(frozen=True)
class NetworkLine:
    model: Model

    def __post_init__(self) -> None:
        manifest = self.model.manifest
        if manifest.raster != raster.settings(manifest.preset):
            wanted = raster.settings(manifest.preset)
            raise InputError(f"the model {self.name} was trained on the raster {manifest.raster}, not on {wanted}")
        if len(manifest.rule_mm) not in (0, KNOTS):
            raise InputError(f"the rule of the model {self.name} has {len(manifest.rule_mm)} values, not {KNOTS}")

    @property
    def name(self) -> str:
        return self.model.name

    @property
    def finds_glue_line(self) -> bool:
        return self.model.manifest.line == "glue"

    def wall_mm(self, part: Part, trace: SoleTrace) -> Floats:
        lines_mm, odds = self.first_lines_mm(part, trace)
        checks.check_bonding_side(part, odds)
        checks.check_alone(part, lines_mm)
        if self.model.manifest.preset == "paper":
            checks.check_seen(part.levelled, lines_mm[0])
            return surface_wall_mm(part.levelled, lines_mm[0])

        rim, rule_mm = measure_rim(self.model, part.levelled, lines_mm[0]), self.model.manifest.rule_mm
        bond_mm = rim.wall_mm[:, 0]
        trace.line_mm = moved_by_rule(bond_mm, rule_mm) if rule_mm else bond_mm[:, :2]
        checks.check_whole(part, bond_mm)
        bridged = checks.check_supported(part.levelled, bond_mm)
        checks.check_certain(rim, bridged, lambda: disagreement_mm(self.model, part.levelled, rim))
        wall_mm = out_of_solid(part.levelled, rim.wall_mm)
        if not rule_mm:
            return wall_mm
        checks.check_rule_applies(bond_mm, rule_mm)
        return surface_wall_mm(part.levelled, trace.line_mm, wall_mm)

    def first_lines_mm(self, part: Part, trace: SoleTrace) -> tuple[list[Floats], float]:
        """The region network's closed edges, largest first, and its log-odds that the bonding side is up."""
        trace.raster = raster.rasterise(part.levelled, part.outline_mm)
        if self.model.manifest.preset == "paper":
            distance_mm, odds = self.model.region(raster.height_image(trace.raster.z_mm))[0], np.inf
        else:
            window = raster.occupied(trace.raster, part.outline_mm)
            channels = raster.channels(trace.raster.z_mm[window])
            distance_mm = np.full(raster.SHAPE, -raster.MAX_DISTANCE_MM, np.float32)
            distance_mm[window], odds_image = self.model.region(channels)
            odds = float(np.sum(odds_image * channels[0]) / max(channels[0].sum(), 1))
        trace.distance_mm, trace.mask = distance_mm, edge.cleaned_mask(distance_mm)
        trace.edge = edge.laplacian_edge(trace.mask)
        lines_mm = edge.edge_lines_mm(trace.edge, replace(trace.raster, z_mm=distance_mm))
        trace.line_mm = lines_mm[0] if lines_mm else None
        return lines_mm, odds
