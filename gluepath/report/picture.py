"""The .png: for each sole its verdict, the path from above, and its height along the way."""

from pathlib import PurePath

import cv2
import numpy as np

from gluepath.arrays import Floats, Image
from gluepath.loops import arc_mm
from gluepath.report import canvas
from gluepath.report.plan_view import plan_view
from gluepath.report.relief import png_bytes
from gluepath.report.subject import (
    BACKGROUND,
    FAINT,
    REFUSED,
    RULE,
    START,
    TEXT,
    Subject,
    nearest,
    pass_colour,
    subjects,
)
from gluepath.result import Result

WIDTH = 1520
_BORDER = 40


def render(result: Result) -> bytes:
    parts = []
    for subject in subjects(result):
        parts += [_heading(subject, PurePath(result.source).name[-60:])]
        if len(subject.extent_mm):
            parts += [plan_view(subject, WIDTH)]
        if subject.entry.passes and len(subject.line_mm):
            parts += [_height_chart(subject)]
    for note in result.notes:
        parts += [canvas.blank(WIDTH, 28)]
        canvas.text(parts[-1], f"Note: {note}", (0, 14), 17, FAINT)
    return png_bytes(
        cv2.copyMakeBorder(np.vstack(parts), 8, 20, _BORDER, _BORDER, cv2.BORDER_CONSTANT, value=BACKGROUND)
    )


def _heading(subject: Subject, source: str) -> Image:
    refused = subject.entry.refusal is not None
    reason = canvas.wrapped(subject.summary, 22, WIDTH) if refused else []
    image = canvas.blank(WIDTH, 76 + 34 * len(reason))
    verdict, colour = ("REFUSED", REFUSED) if refused else ("OK", START)
    x = canvas.text(image, subject.title, (0, 40), 30) + 34
    canvas.line(image, [(x, 40), (x + canvas.text_width(verdict, 19), 40)], colour, 30)
    x = canvas.text(image, verdict, (x, 40), 19, BACKGROUND) + 34
    if not refused:
        canvas.text(image, subject.summary, (x, 40), 22)
    canvas.text(image, source, (WIDTH, 40), 19, FAINT, anchor=1)
    for row, words in enumerate(reason):
        canvas.text(image, words, (0, 84 + 34 * row), 22, TEXT)
    return image


def _height_chart(subject: Subject) -> Image:
    """The bond line unrolled, with the waypoints that follow it. A slip in height cannot be seen from above."""
    image, left, top, bottom = canvas.blank(WIDTH, 176), 64, 34, 146
    rounds = [(place, stroke) for place, stroke in enumerate(subject.entry.passes) if stroke.closed]
    start = nearest(subject.line_mm, rounds[0][1].targets_mm[:1])[0] if rounds else 0
    line_mm = np.roll(subject.line_mm, -start, axis=0)
    along_mm = arc_mm(line_mm)
    z_mm = np.concatenate([line_mm[:, 2], *(stroke.targets_mm[:, 2] for _, stroke in rounds)])
    low_mm, high_mm = np.floor(z_mm.min() - 0.5), np.ceil(z_mm.max() + 0.5)

    def to_pixels(distances_mm: Floats, heights_mm: Floats) -> Floats:
        x = np.interp(distances_mm, [0, along_mm[-1]], [left, WIDTH - 12])
        return np.column_stack([x, np.interp(heights_mm, [low_mm, high_mm], [bottom, top])])

    canvas.text(image, f"z in mm along the bond line, which is {along_mm[-1]:.0f} mm round", (0, 12), 17, FAINT)
    for level_mm, y in ((low_mm, bottom), (high_mm, top)):
        canvas.line(image, [(left, y), (WIDTH, y)], RULE)
        canvas.text(image, f"{level_mm + 0:.0f}", (left - 14, y), 15, FAINT, anchor=1)
    canvas.line(image, to_pixels(along_mm[:-1], line_mm[:, 2]), subject.line_colour, 2)
    for place, stroke in reversed(rounds):
        closest = nearest(line_mm, stroke.targets_mm)
        order = np.argsort(closest)
        points = to_pixels(along_mm[closest], stroke.targets_mm[:, 2])[order]
        canvas.line(image, points, pass_colour(place))
        labelled_x = -np.inf
        for index, point in zip(order, points, strict=True):
            canvas.dot(image, point, 3.5 if index else 6, pass_colour(place) if index else START)
            if place == rounds[0][0] and point[0] - labelled_x > 26:
                labelled_x = point[0]
                canvas.text(image, str(index + 1), (point[0], bottom + 16), 14, FAINT, anchor=0.5)
    return image
