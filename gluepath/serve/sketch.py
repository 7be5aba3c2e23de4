"""A small drawing of a result, cheap enough to make for every sole. It holds no text."""

from base64 import b64encode

import cv2
import numpy as np

from gluepath.arrays import Floats
from gluepath.report import relief
from gluepath.report.subject import FAINT, REFUSED, START, Colour, pass_colour, stroke_mm, subjects
from gluepath.result import Result

_SIDE = 400  # cells along the sole


def sketch(scanned: Result) -> bytes | None:
    """SVG, from a result in the scan's frame. None if nothing was seen."""
    shown = [subject for subject in subjects(scanned) if len(subject.extent_mm)]
    if not shown or not (heights := shown[0].surface if len(shown) == 1 else shown[0].heights):
        return None
    frame = relief.framed(np.vstack([subject.extent_mm for subject in shown]), 8, shown[0].heel_mm)
    view = relief.fitted(heights, *frame, _SIDE)
    image = relief.shaded(view, relief.height_range_mm(view.z_mm))
    jpeg = b64encode(cv2.imencode(".jpg", image[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()).decode()
    height, width = view.z_mm.shape

    def line(points_mm: Floats, colour: Colour, thickness: float, tag: str = "polyline") -> str:
        points = " ".join(f"{x:.1f},{y:.1f}" for x, y in (view.to_cells(points_mm[:, :2]) + 0.5).tolist())
        return f'<{tag} points="{points}" stroke="rgb{colour}" stroke-width="{thickness}"/>'

    def rings(points_mm: Floats, colour: Colour, radius: float) -> list[str]:
        places = (view.to_cells(points_mm[:, :2]) + 0.5).tolist()
        return [f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius}" stroke="rgb{colour}"/>' for x, y in places]

    parts = [f'<image width="{width}" height="{height}" href="data:image/jpeg;base64,{jpeg}"/>']
    for subject in shown:
        if subject.entry.refusal and subject.entry.trace.outline_mm is not None:
            parts.append(line(subject.extent_mm[::4], FAINT, 0.5, "polygon"))
        parts.append(line(subject.line_mm[::4], subject.line_colour, 0.9, "polygon"))
        for place, stroke in enumerate(subject.entry.passes):
            parts.append(line(stroke_mm(stroke), pass_colour(place), 1.1))
            parts += rings(stroke.targets_mm[1:], pass_colour(place), 0.9) + rings(stroke.targets_mm[:1], START, 2.5)
        parts += rings(subject.trouble_mm, REFUSED, 14)
    root = f'xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" fill="none" stroke-width="1.8"'
    return f"<svg {root}>{''.join(parts)}</svg>".encode()
