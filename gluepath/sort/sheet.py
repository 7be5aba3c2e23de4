"""The contact sheet: a row of thumbnails for each group."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np

from gluepath.arrays import Floats, Image
from gluepath.report import canvas
from gluepath.report.relief import png_bytes
from gluepath.report.subject import BOND_LINE, FAINT

_TILE, _COLUMNS, _TITLE, _CAPTION, _GAP = 132, 10, 34, 20, 8
_MOST_ROWS, _MOST_GROUPS = 3, 60


def photo_tile(rgb: Image) -> Image:
    scale = _TILE / max(rgb.shape)
    size = [max(round(side * scale), 1) for side in rgb.shape[1::-1]]
    return cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)


def line_tile(points_mm: Floats) -> Image:
    """All at one scale, so that sizes show."""
    tile = canvas.blank(_TILE, _TILE)
    canvas.line(tile, points_mm * (1, -1) * _TILE / 360 + _TILE / 2, BOND_LINE, closed=True)
    return tile


def contact_sheet(groups: Mapping[str, Sequence[Path]], tile: Callable[[Path], Image | None]) -> bytes:
    """A PNG. Of a large group it shows an even spread, from the first member to the last."""
    width, strips = _COLUMNS * (_TILE + _GAP) + _GAP, []
    for title, members in list(groups.items())[:_MOST_GROUPS]:
        shown = np.unique(np.linspace(0, len(members) - 1, min(len(members), _COLUMNS * _MOST_ROWS)).round())
        strip = canvas.blank(width, _TITLE + -(-len(shown) // _COLUMNS) * (_TILE + _CAPTION))
        some = f", {len(shown)} shown" if len(shown) < len(members) else ""
        canvas.text(strip, f"{title}: {len(members)}{some}", (_GAP, _TITLE / 2), 16)
        for place, member in enumerate(members[int(index)] for index in shown):
            left, top = _GAP + place % _COLUMNS * (_TILE + _GAP), _TITLE + place // _COLUMNS * (_TILE + _CAPTION)
            if (image := tile(member)) is not None:
                down, right = top + (_TILE - image.shape[0]) // 2, left + (_TILE - image.shape[1]) // 2
                strip[down : down + image.shape[0], right : right + image.shape[1]] = image
            canvas.text(strip, member.name[-20:], (left + _TILE / 2, top + _TILE + _CAPTION / 2), 11, FAINT, 0.5)
        strips.append(strip)
    strips.append(canvas.blank(width, _TITLE))
    if len(groups) > _MOST_GROUPS:
        canvas.text(strips[-1], f"and {len(groups) - _MOST_GROUPS} more", (_GAP, _TITLE / 2), 16)
    return png_bytes(np.vstack(strips))
