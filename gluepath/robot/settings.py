"""The robot's sections of the cell file. Whatever belongs to one controller has no default."""

# ruff: noqa: RUF009 (`within` returns a dataclass field)

import re
from dataclasses import dataclass
from typing import Literal, TypeAlias

from gluepath.errors import UsageError
from gluepath.ranges import Checked, within

Pair: TypeAlias = tuple[float, float]
Three: TypeAlias = tuple[float, float, float]
Six: TypeAlias = tuple[float, float, float, float, float, float]


def check_name(key: str, name: str | None) -> None:
    """Names go into program text, so they may hold nothing that a controller would read as anything else."""
    if name is not None and not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,31}", name):
        raise UsageError(f"{key} must be a letter followed by up to 31 letters, digits or underscores, not {name!r}")


def _check_rising(key: str, pair: Pair) -> None:
    if pair[0] >= pair[1]:
        raise UsageError(f"{key} must be [lowest, highest], not {list(pair)}")


@dataclass(frozen=True)
class Kuka(Checked):
    tool: int = within(1, 128)
    base: int = within(0, 128)
    gun_output: int = within(1, 8192)


@dataclass(frozen=True)
class Abb:
    tool: str
    work_object: str
    gun_output: str

    def __post_init__(self) -> None:
        for key, name in vars(self).items():
            check_name(key, name)


@dataclass(frozen=True, kw_only=True)
class Fanuc(Checked):
    tool: int = within(1, 253)
    frame: int = within(0, 253)
    gun_output: int = within(1, 10000)
    config: str
    cnt: int = within(1, 100, 100)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not re.fullmatch(r"[NF] [UD] [TB](, -?[0-9]){3}", self.config):
            raise UsageError(f"config must have the form 'N U T, 0, 0, 0', not {self.config!r}")


@dataclass(frozen=True)
class Ur(Checked):
    tcp_mm: Three = within(-2000, 2000)
    tcp_rad: Three = within(-6.3, 6.3)
    gun_output: int = within(0, 7)
    for_polyscope: bool = False


@dataclass(frozen=True, kw_only=True)
class Yaskawa(Checked):
    tool: int = within(0, 63)
    frame: int = within(1, 63)
    gun_output: int = within(1, 4096)
    config: tuple[int, ...] = within(0, 1)
    start_job: str

    def __post_init__(self) -> None:
        super().__post_init__()
        check_name("start_job", self.start_job)
        if len(self.config) not in (6, 8, 24):
            raise UsageError(f"config needs 6, 8 or 24 flags, as in the controller's own jobs, not {len(self.config)}")


@dataclass(frozen=True)
class Robot(Checked):
    start_joints_deg: Six | None = within(-720, 720, None)
    nozzle_axis: Literal["z", "x"] = "z"
    heading_deg: float = within(-360, 360, 0.0)  # the tool's spin about the nozzle
    tool_point_mm: float = within(0, 200, 0.0)  # how far ahead of the tip the tool point is taught
    travel_speed_mm_s: float = within(5, 2000, 250.0)
    max_speed_mm_s: float = within(5, 2000, 1000.0)
    max_turn_deg_s: float = within(5, 1000, 200.0)
    acceleration_mm_s2: float = within(100, 20000, 2000.0)
    approach_mm: float = within(5, 500, 30.0)
    lead_in_mm: float = within(3, 200, 10.0)
    overlap_mm: float = within(0, 200, 5.0)
    blend_mm: float = within(0.1, 20, 2.0)
    valve_lead_ms: float = within(0, 500, 0.0)
    kuka: Kuka | None = None
    abb: Abb | None = None
    fanuc: Fanuc | None = None
    ur: Ur | None = None
    yaskawa: Yaskawa | None = None


@dataclass(frozen=True)
class Nozzle(Checked):
    """A cone that widens backward from the tip."""

    tip_radius_mm: float = within(0.5, 50, 2.0)
    half_angle_deg: float = within(0, 45, 15.0)
    length_mm: float = within(5, 300, 60.0)
    clearance_mm: float = within(0, 50, 1.0)


@dataclass(frozen=True)
class WorkBox(Checked):
    x_mm: Pair = within(-1e5, 1e5)
    y_mm: Pair = within(-1e5, 1e5)
    z_mm: Pair = within(-1e5, 1e5)

    def __post_init__(self) -> None:
        super().__post_init__()
        for key, pair in vars(self).items():
            _check_rising(key, pair)


@dataclass(frozen=True, kw_only=True)
class Arm(Checked):
    """Six axes with a spherical wrist, in the ortho-parallel (OPW) parameters. Poses are x, y, z, a, b, c."""

    a1_mm: float = within(-5000, 5000)
    a2_mm: float = within(-5000, 5000)
    b_mm: float = within(-5000, 5000)
    c1_mm: float = within(0, 5000)
    c2_mm: float = within(50, 5000)
    c3_mm: float = within(50, 5000)
    c4_mm: float = within(0, 5000)
    offsets_deg: Six = within(-360, 360)
    flipped: tuple[bool, bool, bool, bool, bool, bool]
    lowest_deg: Six = within(-720, 720)
    highest_deg: Six = within(-720, 720)
    tool_in_flange: Six = within(-5000, 5000)
    frame_in_base: Six = within(-1e5, 1e5)
    start_joints_deg: Six | None = within(-720, 720, None)  # where the controller counts its joints otherwise

    def __post_init__(self) -> None:
        super().__post_init__()
        for joint, pair in enumerate(zip(self.lowest_deg, self.highest_deg, strict=True), 1):
            _check_rising(f"the limits of joint {joint}", pair)
