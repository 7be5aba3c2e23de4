"""What the region network is shown, and how its answers are marked."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from gluepath.sole import raster
from gluepath.sole.raster import MAX_DISTANCE_MM
from gluepath.teach.examples import Example
from gluepath_models.networks import RegionNetwork

BATCH = 6


class RegionLesson:
    def __init__(self, examples: Sequence[Example]) -> None:
        self.network: nn.Module = RegionNetwork()
        self._by_length = sorted(examples, key=lambda example: example.length_pixels)

    def blank_inputs(self) -> dict[str, Tensor]:
        return {"raster": torch.zeros(1, 3, *raster.SHAPE)}

    def loss(self, *batch: Tensor) -> Tensor:
        inputs, distance_mm, genuine = batch
        answer = self.network(inputs)
        # Beyond the clipping distance, any larger answer is as good.
        wrong_mm = answer[:, 0] - distance_mm
        far = distance_mm.abs() >= MAX_DISTANCE_MM
        wrong_mm = torch.where(far & (wrong_mm * distance_mm > 0), 0.1 * wrong_mm, wrong_mm).abs()
        weight = (0.12 + torch.exp(-((distance_mm / 2.5) ** 2))) * genuine
        line = (weight * (wrong_mm + 0.3 * wrong_mm**2)).sum() / weight.sum().clamp(min=1)
        seen = inputs[:, 0]
        odds = (answer[:, 1] * seen).sum(dim=(1, 2)) / seen.sum(dim=(1, 2)).clamp(min=1)
        return line + 0.15 * nn.functional.binary_cross_entropy_with_logits(odds, 0.005 + 0.99 * genuine.flatten())

    def batch(self, rng: np.random.Generator) -> list[Tensor]:
        """Soles of about one length, on just enough of the raster to hold them: the rest is blank and costs time."""
        count = len(self._by_length)
        picks = rng.integers(count) + rng.integers(-count // 8, count // 8 + 1, BATCH)
        examples = [self._by_length[min(abs(pick), 2 * (count - 1) - abs(pick))] for pick in picks]
        crops = [example.raster[:, :: rng.choice([-1, 1]), :: rng.choice([-1, 1])] for example in examples]
        shape = (np.max([crop.shape[1:] for crop in crops], axis=0) + 31) // 32 * 32
        if rng.random() < 0.08:
            shape = np.array(raster.SHAPE)
        canvas = np.empty((BATCH, 2, *shape), np.float32)
        canvas[:, 0], canvas[:, 1] = np.nan, -MAX_DISTANCE_MM
        for sheet, crop in zip(canvas, crops, strict=True):
            top, left = rng.integers(shape - crop.shape[1:] + 1)
            sheet[:, top : top + crop.shape[1], left : left + crop.shape[2]] = crop
            sheet[0] *= rng.uniform(0.8, 1.25)
        inputs = torch.from_numpy(np.stack([raster.channels(z_mm) for z_mm in canvas[:, 0]]))
        genuine = torch.tensor([float(not example.impostor) for example in examples])
        inputs = inputs.contiguous(memory_format=torch.channels_last)
        return [inputs, torch.from_numpy(canvas[:, 1]), genuine[:, None, None]]
