"""An image of what each stage of planning made, as far as it got."""

from collections.abc import Iterator

import cv2
import numpy as np

from gluepath.arrays import Image
from gluepath.report import relief
from gluepath.report.subject import BACKGROUND, BOND_LINE, TEXT, Subject, corners_mm
from gluepath.scan.heightmap import HeightMap

_SIDE = 640
_SHOWN_DISTANCE_MM = 3.0


def stage_images(subject: Subject) -> Iterator[tuple[str, Image]]:
    """(caption, image) in the order of planning."""
    trace = subject.entry.trace
    if subject.heights and subject.heights is not trace.surface:
        yield "The whole scan", _overview(subject.heights)
    if trace.surface:
        yield "Filtered, without the belt", _overview(trace.surface)
    if trace.raster is None:
        return
    raster = trace.raster
    yield "The raster that the network sees", _lengthwise(_relief(raster), raster)
    if trace.distance_mm is not None:
        share = np.clip(np.nan_to_num(trace.distance_mm) / _SHOWN_DISTANCE_MM, -1, 1)[..., None]
        colours = np.where(share > 0, relief.RAMP[128], BACKGROUND) * abs(share) + np.multiply(TEXT, 1 - abs(share))
        yield "The network's distance to the bond line", _lengthwise(colours.astype(np.uint8), raster)
    for caption, marked, colour in (
        ("The mask, after the median filter", trace.mask, relief.RAMP[192]),
        ("The mask's Laplacian edge", trace.edge, BOND_LINE),
    ):
        if marked is not None:
            yield caption, _lengthwise(np.where(marked[..., None] != 0, colour, BACKGROUND).astype(np.uint8), raster)


def _relief(heights: HeightMap) -> Image:
    return relief.shaded(heights, relief.height_range_mm(heights.z_mm))


def _overview(heights: HeightMap) -> Image:
    centre_mm, axes, size_mm = relief.framed(corners_mm(heights), 0)
    return _relief(relief.fitted(heights, centre_mm, axes, size_mm, _SIDE))


def _lengthwise(image: Image, grid: HeightMap) -> Image:
    """An image on `grid` as seen from above, with its long side across the page."""
    # Rows that step to the left of the columns would show the sole mirrored.
    image = np.ascontiguousarray(image[::-1] if np.linalg.det(grid.steps_mm) > 0 else image)
    return cv2.rotate(image, cv2.ROTATE_90_CLOCKWISE) if image.shape[0] > image.shape[1] else image
