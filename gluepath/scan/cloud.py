"""A scan as it was measured."""

from dataclasses import dataclass

from gluepath.arrays import Floats


@dataclass(frozen=True)
class Scan:
    """`points_mm` is float32 x, y, z with z up: (N, 3) in any order, or (rows, columns, 3). NaN is no return."""

    points_mm: Floats
    source: str = ""
    # What was done to the file's numbers, such as a change of units. Repeated in the result.
    notes: tuple[str, ...] = ()
    read_ms: float = 0.0
    # A recording's y starts somewhere on the belt: at this encoder count, or, if placed by time, nobody knows where.
    encoder_count: int | None = None
    timed: bool = False
