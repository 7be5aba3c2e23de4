"""From the region network's answer to a first bond line: mask, median filter, Laplacian edge, sub-pixel position."""

import cv2
import numpy as np

from gluepath import loops
from gluepath.arrays import Floats, Image
from gluepath.scan.heightmap import HeightMap


def cleaned_mask(distance_mm: Floats) -> Image:
    mask = cv2.medianBlur((distance_mm > 0).view(np.uint8), 5)
    mask[[0, -1]] = mask[:, [0, -1]] = 0
    return mask


def laplacian_edge(mask: Image) -> Image:
    """The pixels just inside the mask."""
    return (cv2.Laplacian(mask, cv2.CV_16S) < 0).view(np.uint8)


def edge_lines_mm(edge: Image, distance: HeightMap) -> list[Floats]:
    """Each closed edge, counter-clockwise and moved to where the signed distance is zero. The largest comes first."""
    contours = cv2.findContours(edge, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    lines_mm = []
    for contour in sorted(contours, key=cv2.contourArea, reverse=True):
        if cv2.contourArea(contour) * distance.pitch_mm.prod() < 400:
            break
        line_mm = loops.smooth(loops.counter_clockwise(distance.to_mm(contour[:, 0].astype(float))), 2)
        inside_mm = np.nan_to_num(distance.sample(line_mm)).clip(-1.5, 1.5)
        lines_mm.append(line_mm + loops.outward_normals(line_mm) * inside_mm[:, None])
    return lines_mm
