"""What the region network is shown, and how its answers are marked."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from gluepath.sole import raster
from gluepath.sole.raster import MAX_DISTANCE_MM
from gluepath.teach import augment
from gluepath.teach.examples import Example
from gluepath_models.networks import RegionNetwork

BATCH = 6


class RegionLesson:
    error_name = "mean error near the line, mm"

    def __init__(self) -> None:
        self.network: nn.Module = RegionNetwork()

    def blank_inputs(self) -> dict[str, Tensor]:
        return {"raster": torch.zeros(1, 3, *raster.SHAPE)}

    def marks(self, *batch: Tensor) -> tuple[Tensor, Tensor]:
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
        side = nn.functional.binary_cross_entropy_with_logits(odds, 0.005 + 0.99 * genuine.flatten())
        near = (distance_mm.abs() < 1) * genuine
        return line + 0.15 * side, (near * wrong_mm).sum() / near.sum().clamp(min=1)

    def batch(self, examples: Sequence[Example], rng: np.random.Generator) -> list[Tensor]:
        """Soles of about one length, on just enough of the raster to hold them: the rest is blank and costs time."""
        count = len(examples)
        picks = rng.integers(count) + rng.integers(-count // 8, count // 8 + 1, BATCH)
        examples = [examples[min(abs(pick), 2 * (count - 1) - abs(pick))] for pick in picks]
        crops = [augment.flipped(example.raster, rng) for example in examples]
        crops = [
            augment.resized_and_rotated(crop, rng) if example.scarce else crop
            for crop, example in zip(crops, examples, strict=True)
        ]
        rows, columns = (np.max([crop.shape[1:] for crop in crops], axis=0) + 31) // 32 * 32
        shape = raster.SHAPE if rng.random() < 0.08 else (rows, columns)
        sheets = []
        for crop in crops:
            top, left = rng.integers(np.subtract(shape, crop.shape[1:]) + 1)
            sheets.append(augment.lay_on_blank(crop, shape, (top, left)))
            sheets[-1][0] *= rng.uniform(0.8, 1.25)
        inputs = torch.from_numpy(np.stack([raster.channels(sheet[0]) for sheet in sheets]))
        genuine = torch.tensor([float(not example.impostor) for example in examples])
        inputs = inputs.contiguous(memory_format=torch.channels_last)
        return [inputs, torch.from_numpy(np.stack(sheets)[:, 1]), genuine[:, None, None]]
