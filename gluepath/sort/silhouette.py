"""The outline of the one thing in a photo with a plain or transparent background."""

import cv2
import numpy as np

from gluepath import loops
from gluepath.arrays import Floats, Image
from gluepath.errors import RefusedError
from gluepath.sole.descriptor import POINTS, even_points, shape_context
from gluepath.sort.photo import on_white

SAME_VIEW = 7.4

_LEAST_CONTRAST = 7  # of 255: just above what JPEG leaves on a white ground, so that white shoes are found
_MOST_NOISE = 6


def _unclean(why: str) -> RefusedError:
    return RefusedError("no_silhouette", f"no clean silhouette: {why}")


def silhouette(rgba: Image) -> Floats:
    """As `even_points`, in pixels with y up, and mirrored if need be so that the higher, bulkier end is on the left."""
    mask = _foreground(rgba)
    if _border(mask).mean() > 0.4:
        raise _unclean("the subject runs off the picture, or the background is not plain")
    # Closing mends the faint edge of a pale shoe; opening then takes off laces and specks.
    padded = np.pad(mask, pad := max(mask.shape) // 150 + 1)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * pad + 1, 2 * pad + 1))
    filled = cv2.fillPoly(padded, _contours(cv2.morphologyEx(padded, cv2.MORPH_CLOSE, disc)), 1)
    contours = _contours(cv2.morphologyEx(filled, cv2.MORPH_OPEN, disc))
    areas = [cv2.contourArea(contour) for contour in contours]
    if not areas or areas[0] < max(0.004 * mask.size, 100):
        raise _unclean("nothing stands out from the background")
    if sum(areas[1:]) > 0.3 * areas[0]:
        raise _unclean("there is more than one thing in the picture")
    if areas[0] < 0.3 * cv2.contourArea(cv2.convexHull(contours[0])):
        raise _unclean("only parts of the subject stand out from the background")

    moments = cv2.moments(contours[0])
    lean = moments["nu11"] / np.sqrt(moments["nu20"] * moments["nu02"])
    facing = 1 if lean + moments["nu30"] / moments["nu20"] ** 1.5 >= 0 else -1
    loop = loops.resample(contours[0][:, 0] * (float(facing), -1.0), np.sqrt(areas[0]) / 100)
    # Studs and treads would lengthen the outline, and so move every point after them.
    return even_points(loops.smooth(loop, 5))


def _contours(mask: Image) -> list[Image]:
    found = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    return sorted(found, key=cv2.contourArea, reverse=True)


def _border(image: Image) -> Image:
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


def _foreground(rgba: Image) -> Image:
    opaque = rgba[..., 3] > 127
    # Transparent bars beside an opaque photo are no cut-out.
    left, top, width, height = cv2.boundingRect(opaque.view(np.uint8))
    if not opaque.any() or opaque[top : top + height, left : left + width].mean() < 0.97:
        return opaque.view(np.uint8)
    rgb = cv2.GaussianBlur(on_white(rgba[top : top + height, left : left + width]).astype(np.float32), (3, 3), 0)
    change = rgb - _background(rgb)
    contrast = np.abs(change).max(axis=2)
    noise = float(np.median(_border(contrast)))
    if noise > _MOST_NOISE:
        raise _unclean("the background is not plain")
    return _without_shadow((contrast > max(_LEAST_CONTRAST, 5 * noise)).view(np.uint8), change)


def _without_shadow(mask: Image, change: Image) -> Image:
    """A shadow is grey, soft and below the shoe: clear each column up to the first colour, edge or deep black."""
    grey = change.mean(axis=2)
    bend = np.abs(cv2.Laplacian(cv2.GaussianBlur(grey, (0, 0), 0.8), cv2.CV_32F))
    edges = bend > 0.6 + 0.045 * cv2.dilate(np.abs(grey), np.ones((9, 9), np.uint8))
    firm = mask & (edges | (np.ptp(change, axis=2) > 20) | (np.abs(grey) > 170))
    above = np.maximum.accumulate(firm[::-1])[::-1].copy()
    # A pale shoe's edge fades out here and there.
    reach = cv2.boundingRect(mask)[2] // 16 * 2 + 1
    kept: Image = mask & cv2.morphologyEx(above, cv2.MORPH_CLOSE, np.ones((1, reach), np.uint8))
    return kept if cv2.countNonZero(kept) > 0.4 * cv2.countNonZero(mask) else mask


def _background(rgb: Image) -> Floats:
    """A backdrop may darken smoothly towards one side or its corners: fit that to the border."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, count, dtype=np.float32) for count in rgb.shape[:2]), indexing="ij")
    terms = np.dstack([np.ones_like(x), x, y, x**2, y**2])
    known, seen = _border(terms), _border(rgb)
    misfit = np.abs(seen - np.median(seen, axis=0)).max(axis=1)
    for _ in range(4):
        kept = misfit <= max(np.median(misfit), 3)
        fit = np.linalg.lstsq(known[kept], seen[kept])[0]
        misfit = np.abs(seen - known @ fit).max(axis=1)
    backdrop: Floats = terms @ fit
    return backdrop


def view_of(points: Floats) -> Floats:
    """A silhouette's shape context, scaled so that pictures from one view are mostly within `SAME_VIEW`.

    The silhouette is first stretched most of the way to round. Otherwise all slender views look alike in sectors of 30
    degrees, and a boot differs more from a pump than either does from its own sole.
    """
    spreads, axes = np.linalg.eigh(np.cov(points.T))
    rounder = even_points(points @ (axes * (spreads / spreads.max()) ** -0.375) @ axes.T)
    return shape_context(rounder) * np.float32(100 / np.sqrt(POINTS))
