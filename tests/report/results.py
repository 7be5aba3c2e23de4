"""Results built by hand, so that the pictures are tested apart from the network."""

from dataclasses import replace

import numpy as np

from gluepath import loops
from gluepath.errors import RefusedError
from gluepath.result import Pass, Result, SoleResult
from gluepath.scan.heightmap import HeightMap
from gluepath.sole.shape import WALL_INSETS_MM, Sole
from gluepath.trace import SoleTrace

RIM_Z = 620.0
TROUBLE = (90.0, 29.8)  # on the rim, from the tray's centre


def oval(centre, inset_mm, z_mm, count):
    turn = np.linspace(np.pi, 3 * np.pi, count, endpoint=False)
    x, y = (120 - inset_mm) * np.cos(turn), (45 - inset_mm) * np.sin(turn)
    return np.column_stack([x + centre[0], y + centre[1], np.full(count, z_mm)])


def belt_with_trays(*centres):
    """Oval trays, 20 mm high at the rim, on a belt at z = 600."""
    y, x = np.mgrid[-70:190:0.5, -150:150:0.5]
    z = np.full(x.shape, 600, np.float32)
    for cx, cy in centres:
        inside_mm = 45 * (1 - np.hypot((x - cx) / 120, (y - cy) / 45))
        z += np.interp(inside_mm, [-3, -2, 0, 5], [0, 20, 20, 12]).astype(np.float32)
    z[135:145, 290:310] = np.nan
    return HeightMap(z, np.array([-150.0, -70.0]), np.eye(2) / 2)


def glued(heights, centre=(0, 0)):
    wall = np.stack([oval(centre, inset * 0.53, RIM_Z - inset * 0.85, 800) for inset in WALL_INSETS_MM], axis=1)
    targets = wall[::20, 4]
    tips = targets + np.column_stack([-10.6 * loops.outward_normals(targets), np.full(len(targets), 10.6)])
    rim = Pass("rim", True, 200, tips, np.tile([180.0, 0, 0], (len(tips), 1)), targets)
    outline = oval(centre, -3, 0, 200)[:, :2]
    raster = heights.view(slice(12, 268), slice(44, 556))
    distance = np.clip(raster.z_mm - 610, -3, 3)
    mask = (distance > 0).astype(np.uint8)
    trace = SoleTrace(outline, replace(heights), raster, distance, mask, mask ^ np.roll(mask, 1, axis=0), wall[:, 0])
    return SoleResult(Sole(wall, outline, heights, "left", 246.0), (rim,), trace=trace)


def with_open_pass(entry, name="fill", count=6):
    targets = np.column_stack([np.linspace(-60, 60, count), np.resize([-15, 15], count), np.full(count, 612)])
    fill = Pass(name, False, 200, np.add(targets, (0, 0, 15)), np.tile([180.0, 0, 0], (count, 1)), targets)
    return replace(entry, passes=(*entry.passes, fill))


def refused(heights, centre=(0, 0), reason="35 mm of the rim were not seen; clean the scanner's window"):
    trace = glued(heights, centre).trace
    error = RefusedError("rim_unseen", reason, tuple(np.add(centre, TROUBLE)))
    return SoleResult(refusal=error, trace=replace(trace, line_mm=trace.line_mm[:, :2]))


def result_of(heights, *entries, source="scan.pcd"):
    return Result(source, "test", "default", entries, {"read": 4.0, "plan": 31.5}, height_map=heights)


def every_kind():
    one, two = belt_with_trays((0, 0)), belt_with_trays((0, 0), (10, 120))
    nothing = SoleResult(refusal=RefusedError("no_sole", "there is no sole in the scan"))
    return {
        "ok": result_of(one, glued(one)),
        "two soles": result_of(two, with_open_pass(glued(two)), refused(two, (10, 120))),
        "refused": result_of(one, refused(one)),
        "one waypoint": result_of(one, with_open_pass(replace(glued(one), passes=()), count=1)),
        "saved": result_of(None, replace(glued(one), trace=SoleTrace())),
        "empty belt": result_of(belt_with_trays(), nothing),
        "nothing seen": result_of(replace(one, z_mm=np.full((1, 1), np.nan, np.float32)), nothing),
        "nothing known": result_of(None, nothing),
    }
