"""The published recipe: whole height images, a binary mask, mean absolute error, batches of 4."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from gluepath.sole import raster
from gluepath.teach import augment
from gluepath.teach.examples import Example
from gluepath_models.networks import PaperNetwork

BATCH = 4
EPOCHS = 150


class PaperLesson:
    error_name = "wrong pixels, %"

    def __init__(self) -> None:
        self.network: nn.Module = PaperNetwork()

    def blank_inputs(self) -> dict[str, Tensor]:
        return {"raster": torch.zeros(1, 1, *raster.SHAPE)}

    def batch(self, examples: Sequence[Example], rng: np.random.Generator) -> list[Tensor]:
        sheets = []
        for pick in rng.choice(len(examples), BATCH, replace=len(examples) < BATCH):
            crop = augment.resized_and_rotated(augment.flipped(examples[pick].raster, rng), rng)
            top, left = np.subtract(raster.SHAPE, crop.shape[1:]) // 2
            sheets.append(augment.lay_on_blank(crop, raster.SHAPE, (top, left)))
        images = torch.from_numpy(np.stack([raster.height_image(sheet[0]) for sheet in sheets]))
        return [images, torch.from_numpy(np.stack(sheets)[:, 1:] > 0).float()]

    def marks(self, *batch: Tensor) -> tuple[Tensor, Tensor]:
        images, masks = batch
        wrong = (self.network(images) + 0.5 - masks).abs()
        return wrong.mean(), 100 * (wrong > 0.5).float().mean()
