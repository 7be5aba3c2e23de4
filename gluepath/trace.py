"""What the planner saw on its way, kept for pictures. None of it is saved with a result."""

from dataclasses import dataclass

from gluepath.arrays import Floats, Image
from gluepath.scan.heightmap import HeightMap


@dataclass
class SoleTrace:
    """Filled in stage by stage, so a refused sole has what came before its refusal."""

    outline_mm: Floats | None = None  # (M, 2)
    surface: HeightMap | None = None  # filtered, without the belt
    raster: HeightMap | None = None  # 256 x 512
    distance_mm: Floats | None = None  # on the raster: the network's signed distance, positive inside the bond line
    mask: Image | None = None  # on the raster, after the median filter
    edge: Image | None = None  # on the raster: the Laplacian edge
    line_mm: Floats | None = None  # (N, 2) or (N, 3): the bond line as far as it got, trusted or not
