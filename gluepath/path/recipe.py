"""What to spray. The default values are placeholders: the cement and the gun decide the right ones."""

from dataclasses import dataclass
from typing import Literal

from gluepath.errors import UsageError
from gluepath.ranges import Checked, within

MAX_PASSES = 20
MAX_POINTS = 2000


@dataclass(frozen=True, kw_only=True)
class PassRecipe(Checked):
    """A `loop` follows the glue line at `inset_mm`, a `wall` loop runs `depth_mm` below the bond line, and a `spiral`
    or `zigzag` fills what lies inside the glue line at `inset_mm`."""

    kind: Literal["loop", "wall", "spiral", "zigzag"] = "loop"
    name: str | None = None
    inset_mm: float | None = within(0, 100, None)
    depth_mm: float | None = within(0.5, 50, None)
    band_mm: float = within(2, 60, 8.0)  # the width that the spray covers
    bridge_mm: float = within(0, 100, 25.0)  # pockets in the bed that are narrower than this are passed over
    standoff_mm: float = within(1, 200, 15.0)
    max_tilt_deg: float = within(0, 75, 45.0)
    max_turn_deg: float = within(1, 90, 25.0)  # from one waypoint to the next
    max_turn_deg_mm: float = within(0.1, 90, 2.0)  # per mm of line: a sharper turn makes the robot slow
    speed_mm_s: float = within(5, 2000, 200.0)
    direction: Literal["ccw", "cw"] = "ccw"  # seen from above
    start_percent: float = within(0, 100, 0.0)  # of the way round, counter-clockwise from the back of the heel
    points: int | None = within(8, MAX_POINTS, None)
    tolerance_mm: float | None = within(0.05, 5, None)  # the largest chord error

    def __post_init__(self) -> None:
        super().__post_init__()
        needed, other = ("depth_mm", "inset_mm") if self.kind == "wall" else ("inset_mm", "depth_mm")
        if getattr(self, needed) is None or getattr(self, other) is not None:
            raise UsageError(f"a {self.kind} pass needs {needed}, and takes no {other}")
        if (self.points is None) == (self.tolerance_mm is None):
            raise UsageError("a pass needs either points or tolerance_mm, and not both")
        if self.is_fill and (self.tolerance_mm or 0) > self.band_mm / 3:
            raise UsageError("tolerance_mm must be at most a third of band_mm, or the lanes of the fill could cross")

    @property
    def is_fill(self) -> bool:
        return self.kind in ("spiral", "zigzag")


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """`line` is where the bond line comes from: the network, or the outer contour of a flat sole with no rim."""

    name: str = ""
    line: Literal["network", "outline"] = "network"
    passes: tuple[PassRecipe, ...]

    def __post_init__(self) -> None:
        if not 1 <= len(self.passes) <= MAX_PASSES:
            raise UsageError(f"a recipe needs from 1 to {MAX_PASSES} passes, not {len(self.passes)}")


DEFAULT_RECIPE = Recipe(name="default", passes=(PassRecipe(name="rim", inset_mm=4.0, points=44),))
