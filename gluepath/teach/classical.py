"""Two methods that need no training, to compare the networks with. They check nothing, so never glue with them."""

from dataclasses import dataclass

import numpy as np

from gluepath import loops
from gluepath.arrays import Floats
from gluepath.sole import raster
from gluepath.sole.contour import contour_wall_mm
from gluepath.sole.find import Part
from gluepath.sole.sections import steadied, surface_wall_mm
from gluepath.trace import SoleTrace


@dataclass(frozen=True)
class ContourOffset:
    """The outer contour, moved inward by a fixed distance."""

    offset_mm: float = 5.0
    name = "contour-offset"
    finds_glue_line = False

    def wall_mm(self, part: Part, trace: SoleTrace) -> Floats:
        contour_mm = loops.smooth(contour_wall_mm(part)[:, 0, :2], 4)
        trace.line_mm = contour_mm - self.offset_mm * loops.outward_normals(contour_mm)
        return surface_wall_mm(part.levelled, trace.line_mm)


class BlockMaximum:
    """The highest point in each half of each cross-section of the sole."""

    name = "block-maximum"
    finds_glue_line = False

    def wall_mm(self, part: Part, trace: SoleTrace) -> Floats:
        trace.raster = raster.rasterise(part.levelled, part.outline_mm)
        seen = np.isfinite(trace.raster.z_mm)
        columns = np.flatnonzero(seen.sum(axis=0) > 8)
        rows = np.arange(len(seen))[:, None]
        upper = rows < (seen[:, columns] * rows).sum(axis=0) / seen[:, columns].sum(axis=0)
        z_mm = np.nan_to_num(trace.raster.z_mm[:, columns], nan=-np.inf)
        there, back = (np.where(half, z_mm, -np.inf).argmax(axis=0) for half in (upper, ~upper))
        cells = np.column_stack(
            [np.concatenate([columns, columns[::-1]]), steadied(np.concatenate([there, back[::-1]]))]
        )
        trace.line_mm = loops.resample(loops.smooth(loops.counter_clockwise(trace.raster.to_mm(cells)), 2), 1.25)
        return surface_wall_mm(part.levelled, trace.line_mm)
