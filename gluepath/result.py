"""What planning returns, and its JSON form."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from gluepath.arrays import Floats
from gluepath.errors import RefusedError
from gluepath.scan.heightmap import HeightMap
from gluepath.sole.shape import Side, Sole
from gluepath.trace import SoleTrace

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

    @property
    def waypoints(self) -> list[Waypoint]:
        rows = _rounded(np.hstack([self.tips_mm, self.angles_deg, self.targets_mm]))
        return [Waypoint(x, y, z, a, b, c, (tx, ty, tz)) for x, y, z, a, b, c, tx, ty, tz in rows]

    def to_json(self) -> dict[str, Any]:
        waypoints = [vars(waypoint) for waypoint in self.waypoints]
        return {"name": self.name, "closed": self.closed, "speed_mm_s": self.speed_mm_s, "waypoints": waypoints}


@dataclass(frozen=True)
class SoleResult:
    """A sole with its passes, or a refusal with none."""

    sole: Sole | None = None
    passes: tuple[Pass, ...] = ()
    refusal: RefusedError | None = None
    encoder_count: int | None = None
    trace: SoleTrace = field(default_factory=SoleTrace, repr=False)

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
        return self.sole.bond_line_mm if self.sole else np.empty((0, 3))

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
        return entry | {"passes": [stroke.to_json() for stroke in self.passes]}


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

    @property
    def ok(self) -> bool:
        return all(sole.status == "ok" for sole in self.soles)

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "source": self.source,
            "frame": self.frame,
            "model": self.model,
            "recipe": self.recipe,
            **({"notes": list(self.notes)} if self.notes else {}),
            "soles": [sole.to_json() for sole in self.soles],
            "timings_ms": {stage: round(ms, 1) for stage, ms in self.timings_ms.items()},
        }


def _rounded(values: Floats) -> Any:
    return (np.round(values.astype(float), 4) + 0.0).tolist()
