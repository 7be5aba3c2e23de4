"""One program for every brand: straight moves, each with its speed, blend and gun state.

It runs from and back to the robot's start pose. Each pass is: over the lead-in, down, lead-in, glue, lead-out, up. The
robot stops only with the gun off, and there it stops exactly, so that it goes where the checks looked.
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from gluepath.arrays import Bools, Floats
from gluepath.loops import ahead
from gluepath.path import rotations
from gluepath.path.placing import distances_mm, read_at
from gluepath.result import Pass
from gluepath.robot.angles import tool_poses
from gluepath.robot.settings import Robot

_SNAP_MM = 1.0  # a switch point this near a waypoint moves onto it: very short moves make robots stutter
_BLEND_SHARE = 0.4  # of the shorter neighbouring move, so that two blends never overlap
_SLOWEST_MM_S = 1.0
_LEAST_LIFT_MM = 5.0
_RAMP_SLOPE = 2.0  # an open pass is entered and left steeply, to stay off the wall


@dataclass(frozen=True)
class Slowed:
    """A stretch on which the spot cannot keep its speed, and so gets more glue. Waypoints count from 1."""

    name: str
    first_waypoint: int
    last_waypoint: int
    lowest_mm_s: float


@dataclass(frozen=True)
class Tracking:
    """The poses hold when the encoder reads `count`, and travel with the belt from there."""

    count: int
    start_routine: str | None
    stop_routine: str | None


@dataclass(frozen=True)
class Program:
    """Row k is the move that ends at pose k. Poses are those of the taught tool frame."""

    points_mm: Floats  # (N, 3)
    turns: Floats  # (N, 3, 3)
    speeds_mm_s: Floats  # (N,) of the tool point
    blends_mm: Floats  # (N,) 0 is an exact stop
    gun_on: Bools  # (N,) during the move
    cycle_s: float  # an estimate, from the first pose to the last
    slowed: tuple[Slowed, ...]
    covered_share: float = 0.0
    tracking: Tracking | None = None

    def moves(self) -> list[tuple[float, float, bool | None]]:
        """For each pose: the speed to it, the blend at it, and what the gun is set to there, if it changes."""
        switches = [None if after == before else after for before, after in pairwise([*self.gun_on.tolist(), False])]
        return list(zip(self.speeds_mm_s.tolist(), self.blends_mm.tolist(), switches, strict=True))

    def moved(self, move: Floats) -> "Program":
        return replace(self, points_mm=rotations.moved(self.points_mm, move), turns=move[:3, :3] @ self.turns)

    def report(self) -> dict[str, Any]:
        return {
            "cycle_s": round(self.cycle_s, 2),
            "covered_percent": round(100 * self.covered_share, 1),
            "slowed": [vars(stretch) for stretch in self.slowed],
        }

    def summary(self) -> str:
        text = f"about {self.cycle_s:.1f} s a cycle, {self.covered_share:.0%} of the bed covered"
        if self.slowed:
            worst = min(self.slowed, key=lambda stretch: stretch.lowest_mm_s)
            text += (
                f", slowed in {len(self.slowed)} place{'s' * (len(self.slowed) > 1)}, most to {worst.lowest_mm_s:.0f} "
                f"mm/s at waypoints {worst.first_waypoint}-{worst.last_waypoint} of '{worst.name}'"
            )
        return text


def build_program(passes: tuple[Pass, ...], top_mm: float, robot: Robot) -> Program:
    """Unchecked, in the scan's frame, where z is up. `top_mm` is the highest point of the sole."""
    runs = [_run(stroke, robot) for stroke in passes]
    safe_mm = max(top_mm + robot.approach_mm, *(tips[:, 2].max() + _LEAST_LIFT_MM for tips, *_ in runs))
    parts = []
    for tips, turns, seconds, gun_on, _ in runs:
        padded = np.r_[0, : len(tips), len(tips) - 1]
        tips = tips[padded]
        tips[[0, -1], 2] = safe_mm
        stops = np.minimum(np.arange(len(tips)), np.arange(len(tips))[::-1]) < 2
        seconds = np.r_[np.nan, np.nan, seconds, np.nan]  # travel is timed below
        parts.append((tips, turns[padded], seconds, np.r_[False, False, gun_on, False], stops))
    tips, nozzle_turns, seconds, gun_on, stops = (np.concatenate(column) for column in zip(*parts, strict=True))

    points, turns = tool_poses(tips, nozzle_turns, robot)
    lengths = np.append(0, np.diff(distances_mm(points)))
    travel_mm_s = min(robot.travel_speed_mm_s, robot.max_speed_mm_s)
    travel_s = np.maximum(lengths / travel_mm_s, np.append(0, rotations.steps_deg(turns)) / robot.max_turn_deg_s)
    seconds = np.where(np.isnan(seconds), travel_s, seconds)
    speeds = np.divide(lengths, seconds, out=np.full(len(lengths), travel_mm_s), where=lengths > 0)
    speeds = np.maximum(speeds, _SLOWEST_MM_S)
    room = _BLEND_SHARE * np.minimum(lengths, ahead(lengths))
    blends = np.where(stops, 0, np.minimum(room, robot.blend_mm))
    # Reaching speed from a stop and braking again each lose half of speed / acceleration.
    cycle_s = seconds.sum() + (speeds + ahead(speeds))[stops].sum() / (2 * robot.acceleration_mm_s2)
    slowed = tuple(stretch for *_, stretches in runs for stretch in stretches)
    return Program(points, turns, speeds, blends, gun_on, float(cycle_s), slowed)


def _seconds(tips: Floats, turns: Floats, targets: Floats, speed_mm_s: float, robot: Robot) -> Floats:
    """For each move: what the spot needs at its speed, or longer where wrist or arm cannot keep up."""
    points = tips + robot.tool_point_mm * turns[:, :, 2]
    needs = [
        np.diff(distances_mm(targets)) / speed_mm_s,
        rotations.steps_deg(turns) / robot.max_turn_deg_s,
        np.diff(distances_mm(points)) / robot.max_speed_mm_s,
    ]
    seconds: Floats = np.max(needs, axis=0)
    return seconds


def _run(stroke: Pass, robot: Robot) -> tuple[Floats, Floats, Floats, Bools, list[Slowed]]:
    """Tips and turns from lead-in to lead-out, the time and gun state of each move, and where the spot slows."""
    count, lead_s = len(stroke.tips_mm), robot.valve_lead_ms / 1000
    run_up_mm = max(robot.lead_in_mm, stroke.speed_mm_s**2 / (2 * robot.acceleration_mm_s2))
    before_mm = run_up_mm + lead_s * stroke.speed_mm_s
    if stroke.closed:
        # The lead-in and the overlap are further laps of the loop itself.
        lap_mm = distances_mm(np.vstack([stroke.targets_mm, stroke.targets_mm[0]]))[-1]
        first = count * int(np.ceil((before_mm + robot.overlap_mm) / lap_mm))
        last, order = first + count, np.arange(2 * first + count + 1) % count
    else:
        first, last, order = 1, count, np.r_[0, :count, count - 1]
    tips, targets = stroke.tips_mm[order], stroke.targets_mm[order]
    turns = rotations.from_angles(stroke.angles_deg)[order]
    if not stroke.closed:
        for end, away in ((0, targets[1] - targets[2]), (-1, targets[-2] - targets[-3])):
            ramp = np.r_[away[:2] / max(np.hypot(*away[:2]), 1e-9), _RAMP_SLOPE] * before_mm / np.hypot(1, _RAMP_SLOPE)
            tips[end] += ramp
            targets[end] += ramp

    along, index = distances_mm(targets), np.arange(len(tips), dtype=float)
    clock = np.append(0, _seconds(tips, turns, targets, stroke.speed_mm_s, robot).cumsum())
    glued_mm = np.array([along[first], along[last] + robot.overlap_mm * stroke.closed])
    on_mm, off_mm = np.interp(np.interp(glued_mm, along, clock) - lead_s, clock, along)
    marks_mm = np.array([on_mm - run_up_mm, on_mm, off_mm, glued_mm[1] + run_up_mm])
    marks = np.interp(marks_mm, along, index)
    nearest = np.rint(marks).astype(np.intp)
    begin, on, off, end = marks = np.where(abs(along[nearest] - marks_mm) < _SNAP_MM, nearest, marks)
    places = np.union1d(marks, index[(index > begin) & (index < end)])
    gun_on = (places[:-1] >= on) & (places[1:] <= off)
    seconds = np.diff(np.interp(places, index, clock))
    slowed = _slowed(stroke, np.diff(along[first : last + 1]) / np.diff(clock[first : last + 1]))
    return read_at(tips, index, places), rotations.between(turns, places), seconds, gun_on, slowed


def _slowed(stroke: Pass, speeds: Floats) -> list[Slowed]:
    count = len(stroke.tips_mm)
    edges = np.flatnonzero(np.diff(np.r_[False, speeds < 0.99 * stroke.speed_mm_s, False])).reshape(-1, 2).tolist()
    return [Slowed(stroke.name, a + 1, b % count + 1, round(float(speeds[a:b].min()), 1)) for a, b in edges]
