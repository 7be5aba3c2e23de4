"""Drawn photos and simulated scans to sort."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from gluepath.simulate.scene import simulate_scan
from gluepath.sort.features import unit

OUTLINES = {
    "side": [(10, 70), (8, 32), (24, 38), (36, 28), (56, 48), (86, 58), (92, 70)],
    "top": [(8, 50), (14, 40), (40, 40), (68, 34), (92, 48), (70, 65), (40, 60), (14, 60)],
    "rear": [(32, 80), (36, 34), (50, 22), (64, 34), (68, 80)],
}


def mask_of(view, seed=0, side=200):
    rng = np.random.default_rng(seed)
    corners = (np.array(OUTLINES[view]) + rng.normal(0, 0.7, (len(OUTLINES[view]), 2)) - 50) * rng.uniform(0.7, 1) + 50
    return cv2.fillPoly(np.zeros((side, side), np.uint8), [np.int32(corners * side / 100)], 1) > 0


def shoe_photo(style, take=0, view="side", ground=255):
    rng = np.random.default_rng([style, list(OUTLINES).index(view)])
    pattern = cv2.resize(rng.integers(0, 220, (5, 5, 3), np.uint8), (200, 200), interpolation=cv2.INTER_NEAREST)
    noise = np.random.default_rng([style, take]).normal(0, 2, (200, 200, 3))
    return np.where(mask_of(view, style)[..., None], pattern + noise, ground).clip(0, 255).astype(np.uint8)


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(pixels).save(path, **options)
    return path


class Thumbnails:
    calls = 0

    def __call__(self, rgb):
        self.calls += 1
        return unit(cv2.resize(255 - rgb, (4, 4), interpolation=cv2.INTER_AREA).ravel() / 255), rgb.std() / 255


@cache
def sole_scan(style, length_mm=250, side="left", take=0):
    return simulate_scan(style, easy=True, pitch_mm=(0.8, 0.8), bond_length_mm=length_mm, side=side, take=take)


def save_scan(path, *args):
    np.save(path, sole_scan(*args).scan.points_mm)
    return path


def stems(paths):
    return sorted(Path(path).stem for path in paths)
