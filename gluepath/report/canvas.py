"""Smooth lines and text with OpenCV. Places are (x, y) in pixels, y down."""

from collections.abc import Sequence
from typing import TypeAlias

import cv2
import numpy as np

from gluepath.arrays import Floats, Image
from gluepath.report.subject import BACKGROUND, TEXT, Colour

Place: TypeAlias = Floats | Sequence[float]

_FONT = cv2.FONT_HERSHEY_SIMPLEX
_FRACTION_BITS = 4


def blank(width: int, height: int) -> Image:
    return cv2.repeat(np.full((1, width, 3), BACKGROUND, np.uint8), height, 1)


def line(image: Image, places: Floats | Sequence[Place], colour: Colour, width: int = 1, closed: bool = False) -> None:
    if len(places):
        cv2.polylines(image, [_fixed(places)], closed, colour, width, cv2.LINE_AA, _FRACTION_BITS)


def dot(image: Image, place: Place, radius: float, colour: Colour, width: int = cv2.FILLED) -> None:
    cv2.circle(image, _fixed(place).tolist(), int(_fixed([radius])[0]), colour, width, cv2.LINE_AA, _FRACTION_BITS)


def arrowhead(image: Image, place: Floats, towards: Floats, size: float, colour: Colour) -> None:
    ahead = unit(towards) * size
    aside = ahead[::-1] * (0.62, -0.62)
    corners = place + np.array([ahead, aside - 0.7 * ahead, -0.3 * ahead, -aside - 0.7 * ahead])
    cv2.fillPoly(image, [_fixed(corners)], colour, cv2.LINE_AA, _FRACTION_BITS)


def text_width(words: str, size: float) -> int:
    return int(cv2.getTextSize(_printable(words), _FONT, size / 28, 1)[0][0])


def text(image: Image, words: str, place: Place, size: float, colour: Colour = TEXT, anchor: float = 0) -> int:
    """Write at mid-height `place`, which is the left end (`anchor` 0), the middle (0.5) or the right end (1).

    Returns the x at which the words end.
    """
    width = text_width(words, size)
    x, y = np.clip([place[0] - anchor * width, place[1] + 0.36 * size], -1e6, 1e6).round().astype(int).tolist()
    cv2.putText(image, _printable(words), (x, y), _FONT, size / 28, colour, 1, cv2.LINE_AA)
    return int(x + width)


def wrapped(words: str, size: float, width: int) -> list[str]:
    lines = [""]
    for word in words.split():
        if lines[-1] and text_width(f"{lines[-1]} {word}", size) > width:
            lines.append("")
        lines[-1] = f"{lines[-1]} {word}".strip()
    return lines


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled


def _fixed(places: Floats | Sequence[Place] | Place) -> Image:
    scaled = np.nan_to_num(np.asarray(places, float)) * (1 << _FRACTION_BITS)
    return np.array(np.clip(scaled, -1e8, 1e8).round(), np.int32)


def _printable(words: str) -> str:
    # File names can hold control characters and bytes that are not text.
    return "".join(letter if letter.isprintable() else "?" for letter in words)
