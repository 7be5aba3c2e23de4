"""How far a planned sole is from the truth."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from scipy.spatial import KDTree

from gluepath import loops
from gluepath.arrays import Floats
from gluepath.result import SoleResult


@dataclass(frozen=True)
class Grade:
    dice_percent: float  # of the regions inside the bond lines
    hausdorff_mm: float  # between the bond lines, in plan
    path_mm: float  # Hausdorff distance in 3D between the first pass, as straight moves, and the glue line


def grade(found: SoleResult, bond_line_mm: Floats, glue_line_mm: Floats) -> Grade:
    lines_mm = found.bond_line[:, :2], bond_line_mm[:, :2]
    return Grade(
        dice_percent(*lines_mm), hausdorff_mm(*lines_mm), hausdorff_mm(found.passes[0].targets_mm, glue_line_mm)
    )


def dice_percent(loop_mm: Floats, other_mm: Floats) -> float:
    ours, theirs = (shapely.Polygon(line_mm).buffer(0) for line_mm in (loop_mm, other_mm))
    return float(200 * ours.intersection(theirs).area / (ours.area + theirs.area))


def hausdorff_mm(loop_mm: Floats, other_mm: Floats) -> float:
    """The furthest that either closed loop strays from the other."""
    ours, theirs = loops.resample(loop_mm, 0.1), loops.resample(other_mm, 0.1)
    return float(max(np.max(KDTree(ours).query(theirs)[0]), np.max(KDTree(theirs).query(ours)[0])))


def nearest_outline(outlines_mm: Sequence[Floats], line_mm: Floats) -> int:
    """Which of a scan's parts a label belongs to."""
    centre_mm = line_mm[:, :2].mean(axis=0)
    return int(np.argmin([np.linalg.norm(outline_mm.mean(axis=0) - centre_mm) for outline_mm in outlines_mm]))
