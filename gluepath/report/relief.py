"""Heights as a shaded, coloured image. Images here are red, green, blue."""

import cv2
import numpy as np

from gluepath.arrays import Floats, Image
from gluepath.report.canvas import blank
from gluepath.scan.heightmap import HeightMap

# Low to high. Cool and muted, so that the warm lines drawn on it stand out.
_STOPS = np.array([(40, 54, 80), (46, 90, 134), (58, 128, 160), (108, 170, 180), (190, 214, 210)])
RAMP = np.stack([np.interp(np.linspace(0, 4, 256), range(5), part) for part in _STOPS.T], axis=1).astype(np.uint8)


def framed(extent_mm: Floats, margin_mm: float, start_mm: Floats | None = None) -> tuple[Floats, Floats, Floats]:
    """The centre, the axes and the size of a view in which `extent_mm` lies lengthwise, with `start_mm` on the left.

    The axes are the x, y directions of right and of down. The view is from above, so it is never mirrored.
    """
    middle = extent_mm.mean(axis=0)
    right = np.linalg.eigh((extent_mm - middle).T @ (extent_mm - middle)).eigenvectors[:, -1]
    if (right.sum() if start_mm is None else right @ (middle - start_mm)) < 0:
        right = -right
    axes = np.array([right, [right[1], -right[0]]])
    low, high = (extent_mm @ axes.T).min(axis=0), (extent_mm @ axes.T).max(axis=0)
    return (low + high) / 2 @ axes, axes, high - low + 2 * margin_mm


def resampled(heights: HeightMap, centre_mm: Floats, steps_mm: Floats, size: tuple[int, int]) -> HeightMap:
    """The heights on a grid of `size` columns and rows about a centre."""
    return heights.regrid(centre_mm - (np.array(size) - 1) / 2 @ steps_mm, steps_mm, size[::-1])


def fitted(heights: HeightMap, centre_mm: Floats, axes: Floats, size_mm: Floats, side: int) -> HeightMap:
    """The heights in a `framed` view, on square cells with `side` of them along its length."""
    cell_mm = size_mm.max() / side
    columns, rows = np.maximum(size_mm / cell_mm, 2).round().astype(int).tolist()
    return resampled(heights, centre_mm, cell_mm * axes, (columns, rows))


def height_range_mm(z_mm: Floats) -> tuple[float, float]:
    """The range worth colouring: spikes aside, and at least 1 mm."""
    seen = z_mm[np.isfinite(z_mm)]
    if len(seen) == 0:
        return 0.0, 1.0
    sample = np.sort(seen[:: len(seen) // 20_000 + 1])
    low, high = float(sample[len(sample) // 200]), float(sample[-1 - len(sample) // 200])
    return low, max(high, low + 1)


def shaded(heights: HeightMap, range_mm: tuple[float, float], behind: Image | None = None) -> Image:
    """Coloured by height and lit from the upper left. Where nothing was seen, `behind` or the background shows."""
    seen = np.isfinite(heights.z_mm)
    z_mm: Image = np.where(seen, heights.z_mm - np.float32(range_mm[0]), 0).astype(np.float32)
    weight = cv2.GaussianBlur(seen.astype(np.float32), (0, 0), 1.0)
    z_mm = cv2.GaussianBlur(z_mm, (0, 0), 1.0) / np.maximum(weight, 1e-6)
    rise_right = cv2.Sobel(z_mm, -1, 1, 0, scale=1 / (8 * heights.pitch_mm[0]))
    rise_down = cv2.Sobel(z_mm, -1, 0, 1, scale=1 / (8 * heights.pitch_mm[1]))
    facing = (0.4 * rise_right + 0.55 * rise_down + 0.73) / np.sqrt(1 + rise_right**2 + rise_down**2)
    light = 0.45 + 0.75 * np.clip(facing, 0, 1)
    shade = np.clip(z_mm * (255 / (range_mm[1] - range_mm[0])), 0, 255).astype(np.uint8)
    lit = cv2.multiply(cv2.applyColorMap(shade, RAMP[:, None]), cv2.merge([light] * 3), dtype=cv2.CV_8U)
    cover = np.clip(2.5 * weight - 0.75, 0, 1)
    return cv2.blendLinear(lit, blank(*seen.shape[::-1]) if behind is None else behind, cover, 1 - cover)


def png_bytes(image: Image) -> bytes:
    return cv2.imencode(".png", cv2.cvtColor(image, cv2.COLOR_RGB2BGR))[1].tobytes()
