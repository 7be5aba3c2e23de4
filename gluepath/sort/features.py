"""One view of a shoe as a vector: a frozen backbone, pooled over the picture."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from gluepath.arrays import Floats, Image

_SHIFTS = np.arange(1, 9)[:, None]
_TINTS = np.linspace(-1, 1, 7)


@dataclass(frozen=True)
class Backbone:
    name: str
    # A picture's unit vector, and how far its subject stands out from its border, from 0 to 1.
    look: Callable[[Image], tuple[Floats, float]]
    size: int  # of that vector
    gist: slice  # the part of it that says what kind of thing is shown
    least_subject: float  # below this the picture is of bare floor or belt
    threshold: float  # for pairing without a trained head; chosen on the public training pairs


def unit(rows: Floats) -> Floats:
    scaled: Floats = rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-12)
    return scaled


def _look_dinov2(rgb: Image) -> tuple[Floats, float]:
    from gluepath.sort.backbones import dinov2_tokens

    tokens = dinov2_tokens(rgb)
    strange = _strangeness(tokens.last.reshape(*tokens.shape, -1))
    on_shoe = np.clip((strange - 0.55) / 0.25, 0, 1)
    material = _material(tokens.middle, (on_shoe.ravel() + 0.1) * np.sqrt(tokens.attention))
    return unit(np.concatenate([0.5 * unit(tokens.whole), material, 1.2 * _colours(rgb, on_shoe)])), _subject(strange)


def _look_vgg16(rgb: Image) -> tuple[Floats, float]:
    from gluepath.sort.backbones import vgg16_map

    cells = vgg16_map(rgb)
    return unit(cells.mean(axis=(0, 1))), _subject(_strangeness(cells))


def _strangeness(cells: Floats) -> Floats:
    """For each cell of a feature map, the cosine distance within which it finds a fifth of the border."""
    cells = unit(cells)
    border = np.concatenate([cells[0], cells[-1], cells[1:-1, 0], cells[1:-1, -1]])
    strange: Floats = 1 - np.sort(cells @ border.T)[..., -len(border) // 5]
    return strange


def _subject(strange: Floats) -> float:
    return float(np.percentile(strange, 96))


def _material(tokens: Floats, weights: Floats) -> Floats:
    """How channels vary together over the shoe. A left and a right share that, though they show different flanks."""
    weights = weights / weights.sum()
    channels = unit(((tokens - weights @ tokens) * np.sqrt(weights)[:, None]).T)
    each = np.arange(len(channels))
    return unit((channels @ channels.T)[each, (each + _SHIFTS) % len(each)].ravel())


def _colours(rgb: Image, on_shoe: Floats) -> Floats:
    """A histogram of the shoe's tints, apart from exposure. DINOv2 was trained to overlook colour."""
    pixels = cv2.resize(rgb, (64, 64), interpolation=cv2.INTER_AREA).reshape(-1, 3).astype(np.float32)
    red, green, blue = pixels.T / (pixels.mean(axis=1) + 60)
    reds, yellows = (
        np.exp(-9 * (np.tanh(1.5 * tint[:, None]) - _TINTS) ** 2) for tint in (red - green, (red + green) / 2 - blue)
    )
    weights = cv2.resize((on_shoe**2 + 1e-4).astype(np.float32), (64, 64)).ravel()
    return unit(np.sqrt((reds.T * weights) @ yellows).ravel())


def augmented(rgb: Image, rng: np.random.Generator) -> Image:
    """A random crop, hue, saturation and exposure, mirrored half the time."""
    top, bottom, left, right = (rng.uniform(0, 0.13, 4) * np.repeat(rgb.shape[:2], 2)).astype(int)
    crop = rgb[top : rgb.shape[0] - bottom, left : rgb.shape[1] - right]
    hsv = cv2.cvtColor(crop.astype(np.float32) / 255, cv2.COLOR_RGB2HSV)
    hsv[..., 0] = (hsv[..., 0] + rng.uniform(-5, 5)) % 360
    hsv[..., 1:] = np.minimum(hsv[..., 1:] * rng.uniform(0.8, 1.25, 2), 1)
    changed: Image = (cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB) * 255).round().astype(np.uint8)
    return cv2.flip(changed, 1) if rng.random() < 0.5 else changed


DEFAULT_BACKBONE = Backbone("dinov2-small", _look_dinov2, 384 + 384 * 8 + 49, slice(384), 0.53, 0.6)
BACKBONES = {
    backbone.name: backbone
    for backbone in (DEFAULT_BACKBONE, Backbone("vgg16", _look_vgg16, 512, slice(512), 0.85, 0.59))
}
