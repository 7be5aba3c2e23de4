"""One sole from above, lying lengthwise, with its path."""

import cv2
import numpy as np

from gluepath.arrays import Floats, Image
from gluepath.loops import counter_clockwise, outward_normals
from gluepath.report import canvas, relief
from gluepath.report.subject import (
    BACKGROUND,
    FAINT,
    NOZZLE,
    REFUSED,
    START,
    TEXT,
    Colour,
    Subject,
    nearest,
    pass_colour,
    stroke_mm,
)
from gluepath.result import Pass
from gluepath.scan.heightmap import HeightMap

_MARGIN_MM = 12.0
_MAX_HEIGHT = 860
_KEY_HEIGHT = 64
_LABEL_RADIUS = 13
# Where a number may stand, in pixels and in order of choice: out from the bond line, or off its waypoint.
_OUTSIDE = np.array([24, 32, 40, 50])
_ASIDE = np.array([(23, 0), (-23, 0), (0, -23), (0, 23)])


def plan_view(subject: Subject, width: int) -> Image:
    """The view, and under it the scale, the axes and the key."""
    centre_mm, axes, size_mm = relief.framed(subject.extent_mm, _MARGIN_MM, subject.heel_mm)
    pixel_mm = max(size_mm[0] / width, size_mm[1] / _MAX_HEIGHT)
    height = 2 * int(size_mm[1] / pixel_mm / 2 + 1)
    image, range_mm = canvas.blank(width, height), None
    if subject.heights and subject.surface:
        # Shaded at half size, which is still finer than most scans.
        scan, sole = (
            relief.resampled(heights, centre_mm, 2 * pixel_mm * axes, (width // 2, height // 2))
            for heights in (subject.heights, subject.surface)
        )
        range_mm = relief.height_range_mm(sole.z_mm)
        dimmed = cv2.addWeighted(relief.shaded(scan, range_mm), 0.5, canvas.blank(width // 2, height // 2), 0.5, 0)
        image = cv2.resize(relief.shaded(sole, range_mm, dimmed), (width, height), interpolation=cv2.INTER_CUBIC)
    view = HeightMap(
        image[..., 0], centre_mm - np.array([width - 1, height - 1]) / 2 @ axes * pixel_mm, axes * pixel_mm
    )

    if subject.entry.refusal:
        canvas.line(image, view.to_cells(subject.extent_mm), FAINT, 1, closed=True)
    passes = list(enumerate(subject.entry.passes))
    for place, stroke in passes:
        canvas.line(image, view.to_cells(stroke_mm(stroke)[:, :2]), pass_colour(place), 2)
    # On an upright wall the pass lies under the bond line, and its marks are then enough to show it.
    canvas.line(image, view.to_cells(subject.line_mm[:, :2]), subject.line_colour, 2, closed=True)
    for place, stroke in reversed(passes):
        _mark_pass(image, view, stroke, pass_colour(place))
    taken = np.zeros_like(image)  # where a number's centre may not go
    for _, stroke in passes:
        canvas.line(taken, view.to_cells(stroke_mm(stroke)[:, :2]), TEXT, 2 * _LABEL_RADIUS + 10)
    for place, stroke in passes:
        _number_waypoints(image, view, stroke, pass_colour(place), subject.line_mm, taken)
    for trouble in view.to_cells(subject.trouble_mm[:, :2]):
        for colour, thickness in ((BACKGROUND, 8), (REFUSED, 4)):
            canvas.dot(image, trouble, 42, colour, thickness)
    return np.vstack([image, _key(subject, width, pixel_mm, axes, range_mm)])


def _mark_pass(image: Image, view: HeightMap, stroke: Pass, colour: Colour) -> None:
    route, tips = view.to_cells(stroke_mm(stroke)[:, :2]), view.to_cells(stroke.tips_mm[:, :2])
    for target, tip in zip(route, tips, strict=False):
        canvas.line(image, [target, tip], NOZZLE)
        canvas.dot(image, tip, 2, NOZZLE)
    for before, step in zip(route, np.diff(route, axis=0), strict=False):
        if np.hypot(*step) > 60:
            canvas.arrowhead(image, before + step / 2, step, 11, colour)
    for target in route[1 : len(tips)]:
        canvas.dot(image, target, 6, BACKGROUND)
        canvas.dot(image, target, 4.5, colour)
    if len(route) > 1:
        ahead = canvas.unit(route[1] - route[0])
        for ink, extra in ((BACKGROUND, 3), (START, 0)):
            canvas.line(image, [route[0], route[0] + 24 * ahead], ink, 4 + extra)
            canvas.arrowhead(image, route[0] + 28 * ahead, ahead, 13 + extra, ink)
            canvas.dot(image, route[0], 8 + extra / 2, ink)


def _number_waypoints(
    image: Image, view: HeightMap, stroke: Pass, colour: Colour, line_mm: Floats, taken: Image
) -> None:
    """Numbers stand outside the bond line, or beside a pass that is far from it. One with no room is left out."""
    targets, line = view.to_cells(stroke.targets_mm[:, :2]), view.to_cells(line_mm[:, :2])
    choices = targets[:, None] + _ASIDE
    if len(line) > 2:
        line = counter_clockwise(line)
        closest = nearest(line, targets)
        outside = line[closest, None] + _OUTSIDE[:, None] * outward_normals(line)[closest, None]
        beside = np.hypot(*(line[closest] - targets).T) * view.pitch_mm[0] < 6
        choices[beside] = outside[beside]
    choices = np.clip(choices, _LABEL_RADIUS, np.array(image.shape[1::-1]) - _LABEL_RADIUS)
    for number, places in enumerate(choices, 1):
        free = [place for place in places if not taken[int(place[1]), int(place[0])].any()]
        for place in free[:1] or places[: int(number == 1)]:
            canvas.dot(taken, place, 2 * _LABEL_RADIUS - 1, TEXT)
            canvas.dot(image, place, _LABEL_RADIUS, START if number == 1 else BACKGROUND)
            canvas.text(image, str(number), place, 15, BACKGROUND if number == 1 else colour, anchor=0.5)


def _key(subject: Subject, width: int, pixel_mm: float, axes: Floats, range_mm: tuple[float, float] | None) -> Image:
    image, y = canvas.blank(width, _KEY_HEIGHT), _KEY_HEIGHT // 2
    entries = [(subject.line_name, subject.line_colour)] if len(subject.line_mm) else []
    entries += [(stroke.name[:16], pass_colour(place)) for place, stroke in enumerate(subject.entry.passes[:3])]
    entries += [("nozzle", NOZZLE), ("start", START)] if subject.entry.passes else []
    x = 0
    for name, colour in entries:
        canvas.line(image, [(x + 2, y), (x + 22, y)], colour, 3)
        x = canvas.text(image, name, (x + 32, y), 17, FAINT) + 24

    origin = np.array([width - 36.0, y])
    for name, direction in zip("xy", axes.T, strict=True):
        foot = origin - 8 * axes.sum(axis=1)
        canvas.line(image, [foot, foot + 18 * direction], FAINT)
        canvas.arrowhead(image, foot + 18 * direction, direction, 4, FAINT)
        canvas.text(image, name, foot + 30 * direction, 15, FAINT, anchor=0.5)

    decade = 10 ** np.floor(np.log10(260 * pixel_mm))
    bar_mm = max(step * decade for step in (1, 2, 5) if step * decade <= 260 * pixel_mm)
    right = width - 96
    left = right - bar_mm / pixel_mm
    canvas.line(image, [(left, y - 2), (left, y + 8), (right, y + 8), (right, y - 2)], TEXT)
    canvas.text(image, f"{bar_mm:g} mm", ((left + right) / 2, y - 6), 17, anchor=0.5)

    if range_mm:
        high = f"{range_mm[1]:.0f} mm"
        end = int(left) - 44 - canvas.text_width(high, 17)
        image[y - 5 : y + 5, end - 128 : end] = relief.RAMP[::2]
        canvas.text(image, f"z {round(range_mm[0])}", (end - 136, y), 17, FAINT, anchor=1)
        canvas.text(image, high, (end + 8, y), 17, FAINT)
    return image
