"""A measured sole: all that a path is planned from."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from gluepath.arrays import Floats
from gluepath.scan.heightmap import HeightMap

Side: TypeAlias = Literal["left", "right", "unknown"]

# The straight-line distances from the bond line at which the wall is measured.
WALL_INSETS_MM = (0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 7.0, 9.0, 12.0)
# That of the default recipe, at which glue lines are graded and labelled.
GLUE_INSET_MM = 4.0
GLUE_COLUMN = WALL_INSETS_MM.index(GLUE_INSET_MM)


@dataclass(frozen=True)
class Sole:
    """In the scan's frame. Loops run counter-clockwise, from the back of the heel."""

    # (N, len(WALL_INSETS_MM), 3): for each bond point, the glue-line point at each inset. Bond points are less than
    # 1 mm apart. The wall is bridged across slots and holes, and is known where the laser could not see it.
    wall_mm: Floats
    outline_mm: Floats  # (M, 2): the outer contour
    surface: HeightMap  # the filtered heights of this sole, without the belt
    side: Side
    length_mm: float

    @property
    def bond_line_mm(self) -> Floats:
        return self.wall_mm[:, 0]

    @property
    def glue_line_mm(self) -> Floats:
        return self.wall_mm[:, GLUE_COLUMN]
