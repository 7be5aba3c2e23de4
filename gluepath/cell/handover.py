"""How far the belt carries a sole between scanner and robot. It carries it along the scan's y axis."""

from dataclasses import dataclass
from typing import Literal

from gluepath.errors import UsageError
from gluepath.ranges import Checked, within
from gluepath.robot.settings import check_name
from gluepath.scan.settings import ScannerSettings


@dataclass(frozen=True)
class Handover(Checked):
    kind: Literal["fixed", "indexed", "tracked"]
    # Indexed: a known distance along +y, or the distance that the encoder counts.
    distance_mm: float | None = within(-1e5, 1e5, None)
    counted: bool = False
    counter_bits: int = within(8, 64, 32)
    # Tracked: the controller's own routines that start and stop following the belt.
    start_routine: str | None = None
    stop_routine: str | None = None
    # Tracked: how far along +y the robot meets the sole, which is where the work box and the arm are checked.
    meet_mm: float = within(-1e5, 1e5, 0.0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.distance_mm is not None) + self.counted != (self.kind == "indexed"):
            raise UsageError("kind indexed needs either distance_mm or 'counted: true', and other kinds take neither")
        if (self.start_routine or self.stop_routine or self.meet_mm) and self.kind != "tracked":
            raise UsageError("start_routine, stop_routine and meet_mm belong to kind tracked only")
        check_name("start_routine", self.start_routine)
        check_name("stop_routine", self.stop_routine)

    def wrapped(self, count: int) -> int:
        """As a signed counter of this width holds it."""
        half = 1 << (self.counter_bits - 1)
        return (count + half) % (2 * half) - half

    def check_live(self) -> None:
        if self.kind == "fixed":
            raise UsageError(
                "a live scan starts its y afresh at each sole, so handover kind fixed cannot place it; "
                "use indexed or tracked"
            )

    def travel_mm(self, scanner: ScannerSettings, encoder_count: int | None, stop_count: int | None) -> float:
        """Along +y, from when y = 0 was under the laser (at `encoder_count`) to when the poses hold."""
        if encoder_count is not None:
            self.check_live()
        return self.counted_mm(scanner, encoder_count, stop_count) if self.counted else self.distance_mm or 0.0

    def counted_mm(self, scanner: ScannerSettings, encoder_count: int | None, stop_count: int | None) -> float:
        if encoder_count is None or stop_count is None or scanner.mm_per_tick is None:
            raise UsageError(
                "to know how far the belt moved, give --stop-count, the scan's --encoder-count and scanner.mm_per_tick"
            )
        # Whichever way y runs, what is scanned later lies upstream.
        return -scanner.travel_sign * self.wrapped(stop_count - encoder_count) * scanner.mm_per_tick
