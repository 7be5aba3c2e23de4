"""What a line-laser scanner makes of a surface. The laser line runs along x; the belt travels along y."""

import cv2
import numpy as np

from gluepath.arrays import Bools, Floats
from gluepath.simulate.chance import Chance


def measure(chance: Chance, z_mm: Floats, pitch_mm: Floats) -> Floats:
    """The heights that come back: noisy, and NaN where no light returned."""
    unseen = _shadows(chance, z_mm, pitch_mm) if chance.has("shadows") else np.zeros(z_mm.shape, bool)
    if chance.has("blur"):
        z_mm = _blurred(chance, z_mm, pitch_mm)
    slope_y, slope_x = np.gradient(z_mm, *pitch_mm[::-1].tolist())
    slope = np.hypot(slope_x, slope_y)
    if chance.has("steep-dropouts"):
        limit_deg = chance.between(55, 84) + chance.between(0, 6) * chance.blotches(z_mm.shape, pitch_mm, 1.2)
        unseen |= np.degrees(np.arctan(slope)) > limit_deg
    if chance.has("dark-patches"):
        threshold = chance.between(0.8, 1.6) if chance.maybe(0.4) else chance.between(1.6, 3)
        patches = chance.blotches(z_mm.shape, pitch_mm, chance.scale(1.2, 7)) > threshold
        unseen |= patches & (z_mm > 1)
    unseen |= chance.rng.random(z_mm.shape, np.float32) < chance.scale(0.0003, 0.06)

    if chance.has("thinned"):
        every_other = (np.arange(z_mm.shape[1]) + chance.rng.integers(2, size=(len(z_mm), 1))) % 2 == 0
        unseen |= every_other if chance.maybe(0.6) else chance.rng.random(z_mm.shape) < chance.between(0.2, 0.5)

    noise = chance.rng.standard_normal(z_mm.shape, np.float32) + chance.between(0, 1) * chance.blotches(
        z_mm.shape, pitch_mm, chance.scale(0.8, 4)
    )
    z_mm = z_mm + chance.scale(0.01, 0.16) * noise * (1 + chance.between(0, 0.6) * slope.clip(0, 4))
    if chance.has("vibration"):
        z_mm += chance.scale(0.01, 0.15) * chance.wobble(len(z_mm), chance.scale(0.3, 8))[:, None]
    if chance.has("spikes"):
        z_mm = _spiked(chance, z_mm, pitch_mm)
    if chance.has("height-steps"):
        step_mm = chance.scale(0.02, 0.35)
        z_mm = np.rint(z_mm / step_mm) * step_mm
    z_mm = np.where(unseen, np.nan, z_mm).astype(np.float32)
    return _displaced(chance, z_mm) if chance.has("uneven-spacing") else z_mm


def _shadows(chance: Chance, z_mm: Floats, pitch_mm: Floats) -> Bools:
    """Cells hidden from the camera, which looks along the belt, or from the laser's fan."""
    fall_mm = np.arange(len(z_mm))[:, None] * pitch_mm[1] / np.tan(np.radians(chance.between(12, 42)))

    def hidden(heights: Floats, slack: float, axis: int) -> Bools:
        behind: Bools = heights < np.maximum.accumulate(heights, axis=axis) - slack
        return behind

    ahead, behind = hidden(z_mm + fall_mm, 0.05, 0), hidden(z_mm[::-1] + fall_mm, 0.05, 0)[::-1]
    unseen = ahead & behind if chance.maybe(0.15) else ahead if chance.maybe(0.5) else behind
    if chance.maybe(0.7):
        below = int(z_mm.shape[1] * chance.between(0.1, 0.9))
        x_mm = (np.arange(z_mm.shape[1]) - below) * pitch_mm[0]
        ray = np.abs(x_mm) / (z_mm.max() + chance.between(200, 600) - z_mm)
        unseen[:, below:] |= hidden(ray[:, below:], 1e-5, 1)
        unseen[:, below::-1] |= hidden(ray[:, below::-1], 1e-5, 1)
    return unseen


def _blurred(chance: Chance, z_mm: Floats, pitch_mm: Floats) -> Floats:
    """The width of the laser line and the scanner's own smoothing. Most scanners keep tall steps sharp."""
    sigma_x, sigma_y = chance.scale(0.12, 0.55) / pitch_mm
    blurred = cv2.GaussianBlur(z_mm, (0, 0), sigmaX=sigma_x, sigmaY=sigma_y)
    return np.where(np.abs(blurred - z_mm) < chance.scale(0.4, 8), blurred, z_mm)


def _spiked(chance: Chance, z_mm: Floats, pitch_mm: Floats) -> Floats:
    """Stray light: single points, and streaks along the laser line."""
    spikes = chance.rng.integers(z_mm.size, size=int(z_mm.size * chance.scale(0.0001, 0.008)))
    z_mm.flat[spikes] += chance.rng.normal(0, chance.scale(1, 15), len(spikes))
    for _ in range(chance.count(0, 25)):
        row, column = (chance.count(0, cells - 1) for cells in z_mm.shape)
        rows, columns = 1 + int(chance.between(0, 1.8) / pitch_mm[1]), 1 + int(chance.scale(1.5, 16) / pitch_mm[0])
        z_mm[row : row + rows, column : column + columns] += chance.scale(1.5, 25) * (1 if chance.maybe(0.75) else -1)
    return z_mm


def _displaced(chance: Chance, z_mm: Floats) -> Floats:
    """Points that were not measured on a grid, and so sit up to half a cell from where they belong."""
    columns = np.arange(z_mm.shape[1])
    moved = chance.rng.random(z_mm.shape) < chance.between(0.05, 0.25)
    return np.take_along_axis(z_mm, (columns + moved * chance.rng.choice([-1, 1], z_mm.shape)).clip(0, columns[-1]), 1)
