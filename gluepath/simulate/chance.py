"""The random choices of one simulated scan."""

import cv2
import numpy as np

from gluepath import loops
from gluepath.arrays import Floats

# Each optional part and scanner effect, with the share of scans that have it.
FEATURES = {
    "rounded-rim": 0.22,
    "beaded-rim": 0.2,
    "shelf": 0.07,
    "bare-edge": 0.17,
    "wedge": 0.16,
    "tabs": 0.25,
    "wavy-rim": 0.12,
    "footbed": 0.25,
    "flare": 0.55,
    "pods": 0.25,
    "lugs": 0.22,
    "ledge": 0.2,
    "stitches": 0.18,
    "slots": 0.22,
    "pockets": 0.35,
    "grooves": 0.3,
    "inserts": 0.3,
    "texture": 0.3,
    "shadows": 0.8,
    "steep-dropouts": 0.75,
    "dark-patches": 0.55,
    "rim-gaps": 0.25,
    "spikes": 0.8,
    "false-ridges": 0.3,
    "ghosts": 0.33,
    "ragged-walls": 0.3,
    "vibration": 0.5,
    "height-steps": 0.6,
    "blur": 0.4,
    "uneven-spacing": 0.15,
    "thinned": 0.06,
    "no-belt": 0.3,
}


class Chance:
    """A seeded generator that also decides which `FEATURES` a scan has, and remembers them."""

    def __init__(self, seed: int, without: frozenset[str] = frozenset()) -> None:
        self.rng = np.random.default_rng(seed)
        self.features = frozenset(name for name, share in FEATURES.items() if self.maybe(share)) - without

    def has(self, feature: str) -> bool:
        if feature not in FEATURES:
            raise KeyError(feature)
        return feature in self.features

    def maybe(self, share: float) -> bool:
        return self.rng.random() < share

    def between(self, low: float, high: float) -> float:
        return float(self.rng.uniform(low, high))

    def scale(self, low: float, high: float) -> float:
        """Log-uniform, for sizes that span a wide range."""
        return float(low * (high / low) ** self.rng.random())

    def count(self, least: int, most: int) -> int:
        return int(self.rng.integers(least, most + 1))

    def sign(self) -> int:
        return 1 if self.maybe(0.5) else -1

    def wobble(self, points: int, sigma_points: float) -> Floats:
        """Smooth periodic noise with unit deviation."""
        noise = loops.smooth(self.rng.standard_normal(points), sigma_points)
        noise -= noise.mean()
        return noise / max(float(noise.std()), 1e-12)

    def blotches(self, shape: tuple[int, ...], pitch_mm: Floats, size_mm: float) -> Floats:
        """An image of smooth noise with about unit deviation."""
        rows, columns = (int(cells * pitch / size_mm) + 3 for cells, pitch in zip(shape, pitch_mm[::-1], strict=True))
        coarse = self.rng.standard_normal((rows, columns), np.float32) * 1.15
        return np.asarray(cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC), np.float32)
