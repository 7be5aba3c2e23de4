"""What planning returns, and its JSON form."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from gluepath.arrays import Floats
from gluepath.errors import RefusedError
from gluepath.path import envelope, rotations
from gluepath.scan.heightmap import HeightMap
from gluepath.sole.shape import Side, Sole
from gluepath.trace import SoleTrace

if TYPE_CHECKING:
    from gluepath.robot.program import Program

FORMAT = 1


@dataclass(frozen=True)
class Waypoint:
    """A nozzle-tip pose in mm and degrees, R = Rz(c) Ry(b) Rx(a). Tool +Z points at `target`."""

    x: float
    y: float
    z: float
    a: float
    b: float
    c: float
    target: tuple[float, float, float]


@dataclass(frozen=True)
class Pass:
    """One stroke with the gun on. `speed_mm_s` is the speed of the target, not of the tip."""

    name: str
    closed: bool
    speed_mm_s: float
    tips_mm: Floats  # (N, 3)
    angles_deg: Floats  # (N, 3): a, b, c
    targets_mm: Floats  # (N, 3)
    band_mm: float = 8.0  # the width that the spray covers

    @property
    def waypoints(self) -> list[Waypoint]:
        rows = _rounded(np.hstack([self.tips_mm, self.angles_deg, self.targets_mm]))
        return [Waypoint(x, y, z, a, b, c, (tx, ty, tz)) for x, y, z, a, b, c, tx, ty, tz in rows]

    def moved(self, move: Floats) -> "Pass":
        """The same pass after a (4, 4) rigid move."""
        return replace(
            self,
            tips_mm=rotations.moved(self.tips_mm, move),
            angles_deg=rotations.to_running_angles(move[:3, :3] @ rotations.from_angles(self.angles_deg)),
            targets_mm=rotations.moved(self.targets_mm, move),
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "closed": self.closed,
            "speed_mm_s": self.speed_mm_s,
            "band_mm": self.band_mm,
            "waypoints": [vars(waypoint) for waypoint in self.waypoints],
        }


@dataclass(frozen=True)
class SoleResult:
    """A sole with its passes, or a refusal with none.

    `sole`, `trace` and a refusal's place stay in the scan's frame. `passes` and `bond_line` are in the result's frame.
    """

    sole: Sole | None = None
    passes: tuple[Pass, ...] = ()
    refusal: RefusedError | None = None
    encoder_count: int | None = None
    trace: SoleTrace = field(default_factory=SoleTrace, repr=False)
    solid: HeightMap | None = field(default=None, repr=False)  # the sole's envelope, once it has been made
    # In the robot's frame only: (4, 4) calibration and hand-over together, and the program that passed the checks.
    scan_to_robot: Floats | None = None
    program: "Program | None" = field(default=None, repr=False)

    @property
    def status(self) -> Literal["ok", "refused"]:
        return "refused" if self.refusal else "ok"

    @property
    def code(self) -> str | None:
        return self.refusal.code if self.refusal else None

    @property
    def reason(self) -> str | None:
        return self.refusal.reason if self.refusal else None

    @property
    def side(self) -> Side:
        return self.sole.side if self.sole else "unknown"

    @property
    def length_mm(self) -> float | None:
        return self.sole.length_mm if self.sole else None

    @property
    def bond_line(self) -> Floats:
        """(N, 3) in mm; empty for a refused sole."""
        line_mm = self.sole.bond_line_mm if self.sole else np.empty((0, 3))
        return line_mm if self.scan_to_robot is None else rotations.moved(line_mm, self.scan_to_robot)

    def to_json(self) -> dict[str, Any]:
        entry: dict[str, Any] = {"status": self.status}
        if self.refusal:
            entry |= {"code": self.code, "reason": self.reason}
            if self.refusal.at_mm:
                entry["at_mm"] = _rounded(np.array(self.refusal.at_mm))
        if self.sole:
            entry |= {
                "side": self.side,
                "length_mm": round(self.sole.length_mm, 1),
                "bond_line": _rounded(self.bond_line),
            }
        if self.encoder_count is not None:
            entry["encoder_count"] = self.encoder_count
        entry["passes"] = [stroke.to_json() for stroke in self.passes]
        if self.program:
            entry["program"] = self.program.report()
        if self.scan_to_robot is not None:
            entry["scan_to_robot"] = self.scan_to_robot.tolist()
        if self.sole:
            entry["surface"] = envelope.to_json(self.solid or envelope.envelope(self.sole))
        return entry


@dataclass(frozen=True)
class Result:
    """Everything found in one scan. A scan without a sole has one refused entry."""

    source: str
    model: str
    recipe: str
    soles: tuple[SoleResult, ...]
    timings_ms: dict[str, float]
    frame: str = "scanner"
    notes: tuple[str, ...] = ()
    height_map: HeightMap | None = field(default=None, repr=False)  # the whole scan, for pictures
    calibration: str | None = None  # its name, in the robot's frame
    scanner: dict[str, Any] | None = None  # the settings that gave the scan its axes, if a cell file was used
    timed: bool = False  # the profiles were placed by time, so nothing ties y = 0 to a place on the belt

    @property
    def ok(self) -> bool:
        return all(sole.status == "ok" for sole in self.soles)

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "source": self.source,
            "frame": self.frame,
            **({"calibration": self.calibration} if self.calibration else {}),
            **({"scanner": self.scanner} if self.scanner else {}),
            **({"timed": True} if self.timed else {}),
            "model": self.model,
            "recipe": self.recipe,
            **({"notes": list(self.notes)} if self.notes else {}),
            "soles": [sole.to_json() for sole in self.soles],
            "timings_ms": {stage: round(ms, 1) for stage, ms in self.timings_ms.items()},
        }


def _rounded(values: Floats) -> Any:
    return (np.round(values.astype(float), 4) + 0.0).tolist()
