"""The networks, in PyTorch. Only training imports this."""

from itertools import pairwise

import torch
from torch import Tensor, nn


def _block(layer: nn.Conv2d | nn.ConvTranspose2d) -> nn.Sequential:
    return nn.Sequential(layer, nn.BatchNorm2d(layer.out_channels), nn.ReLU(inplace=True))


class RegionNetwork(nn.Module):
    """Five convolutions of stride 2 and five mirrored deconvolutions, with added skips and no pooling.

    In: (N, 3, rows, columns), both multiples of 32. Out: (N, 2, rows, columns), the signed distance to the bond line in
    mm, positive inside, and the log-odds that the pixel belongs to a sole lying bonding side up.
    """

    def __init__(self, widths: tuple[int, ...] = (16, 32, 48, 64, 96), inputs: int = 3, outputs: int = 2) -> None:
        super().__init__()
        self.down = nn.ModuleList(_block(nn.Conv2d(a, b, 4, 2, 1, bias=False)) for a, b in pairwise((inputs, *widths)))
        self.up = nn.ModuleList(
            _block(nn.ConvTranspose2d(a, b, 4, 2, 1, bias=False)) for a, b in pairwise(widths[::-1])
        )
        self.head = nn.ConvTranspose2d(widths[0], outputs, 4, 2, 1)

    def forward(self, raster: Tensor) -> Tensor:
        skips = []
        for layer in self.down:
            raster = layer(raster)
            skips.append(raster)
        for layer, skip in zip(self.up, skips[-2::-1], strict=True):
            raster = layer(raster) + skip
        answer: Tensor = self.head(raster)
        return answer


class PaperNetwork(RegionNetwork):
    """The published network: one height channel in, no skips, and a mask out, from -0.5 (outside) to 0.5 (inside)."""

    def __init__(self) -> None:
        super().__init__((16, 32, 64, 128, 256), inputs=1, outputs=1)
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d):
                nn.init.normal_(layer.weight, 0, 0.02)

    def forward(self, raster: Tensor) -> Tensor:
        for layer in (*self.down, *self.up, self.head):
            raster = layer(raster)
        return raster.sigmoid() - 0.5


class RimNetwork(nn.Module):
    """Reads each cross-section of the unrolled rim, then compares it with its neighbours up to 34 stations away.

    Halfway, every station is told the mean of all: a rim that is hidden here is probably like the rest of the sole's.

    In: sections (N, 4, S, 80) and course (N, 3, S). Out: (N, outputs, S).
    """

    def __init__(self, outputs: int, width: int = 96) -> None:
        super().__init__()
        self.across = nn.Sequential(
            _block(nn.Conv2d(4, 16, (3, 4), (1, 2), 1, bias=False)),
            _block(nn.Conv2d(16, 24, (3, 4), (1, 2), 1, bias=False)),
            _block(nn.Conv2d(24, 32, (3, 4), (1, 2), 1, bias=False)),
        )
        self.gather = _block(nn.Conv2d(32 * 10 + 3, width, 1, bias=False))
        self.along = nn.ModuleList(
            _block(nn.Conv2d(width, width, (1, 3), padding=(0, reach), dilation=(1, reach), bias=False))
            for reach in (1, 2, 4, 8, 16, 1)
        )
        self.style = nn.Conv2d(width, width, 1)
        self.head = nn.Sequential(_block(nn.Conv2d(width, width, 1, bias=False)), nn.Conv2d(width, outputs, 1))

    def forward(self, sections: Tensor, course: Tensor) -> Tensor:
        read = self.across(sections).permute(0, 2, 3, 1).flatten(2)
        stations = self.gather(torch.cat([read, course.transpose(1, 2)], dim=2)[:, None].permute(0, 3, 1, 2))
        for depth, layer in enumerate(self.along):
            if depth == 3:
                stations = stations + self.style(stations.mean(dim=3, keepdim=True))
            stations = stations + layer(stations)
        answer: Tensor = self.head(stations)[:, :, 0]
        return answer
