"""What the rim network is shown, and how its answers are marked."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from gluepath import loops
from gluepath.arrays import Floats
from gluepath.scan.heightmap import HeightMap
from gluepath.sole import rim_answer
from gluepath.sole.sections import wall_of
from gluepath.sole.shape import GLUE_COLUMN, WALL_INSETS_MM
from gluepath.sole.strip import OUTWARD_MM, STATION_MM, cut_strip
from gluepath.teach.examples import Example
from gluepath_models.networks import RimNetwork

BATCH = 12
STATIONS = 160
_CHECKED = GLUE_COLUMN - 1


class RimLesson:
    error_name = "mean error of the line, mm"

    def __init__(self) -> None:
        self.network: nn.Module = RimNetwork(rim_answer.SIZE)

    def blank_inputs(self) -> dict[str, Tensor]:
        return {"sections": torch.zeros(1, 4, STATIONS, len(OUTWARD_MM)), "course": torch.zeros(1, 3, STATIONS)}

    def batch(self, examples: Sequence[Example], rng: np.random.Generator) -> list[Tensor]:
        soles = [example for example in examples if not example.impostor]
        stretches = [_stretch(soles[pick], rng) for pick in rng.integers(len(soles), size=BATCH)]
        return [torch.from_numpy(np.stack(arrays, dtype=np.float32)) for arrays in zip(*stretches, strict=True)]

    def marks(self, *batch: Tensor) -> tuple[Tensor, Tensor]:
        sections, course, outward_mm, rise_mm = batch
        insets_mm = sections.new_tensor(WALL_INSETS_MM[1:])[:, None]
        answer = self.network(sections.contiguous(memory_format=torch.channels_last), course)
        out, up, dips = answer[:, [rim_answer.OUTWARD]], answer[:, [rim_answer.RISE]], answer[:, rim_answer.DIPS]
        # A label may give the line alone.
        known = rise_mm[:, :1].isfinite()
        outward_mm, rise_mm = outward_mm.nan_to_num(), rise_mm.nan_to_num()
        line_mm, height_mm = (out - outward_mm[:, :1]).abs(), (up - rise_mm[:, :1]).abs() * known
        misses = out - insets_mm * dips.cos() - outward_mm[:, 1:], up - insets_mm * dips.sin() - rise_mm[:, 1:]
        wall_mm = (misses[0] ** 2 + misses[1] ** 2 + 1e-4).sqrt() * known
        glue_mm = torch.where(known, wall_mm[:, [_CHECKED]], line_mm.detach())
        doubts = answer[:, [rim_answer.LINE_DOUBT, rim_answer.GLUE_DOUBT]]
        honesty = doubts + (torch.cat([line_mm, glue_mm], dim=1).detach() + 0.02) * (-doubts).exp()
        loss = _cost(line_mm) + 0.5 * _cost(height_mm) + 0.6 * _cost(glue_mm)
        return loss + 0.5 * (wall_mm * (4 / insets_mm).clamp(max=1)).mean() + 0.12 * honesty.mean(), line_mm.mean()


def _cost(error_mm: Tensor) -> Tensor:
    """A path is as good as its worst point, so errors of a millimetre count for more than their size."""
    # Far misses are refused anyway, and must not drown the rest.
    return (4 * torch.log1p((error_mm + 0.6 * error_mm**2) / 4)).mean()


def _hard_place(above_mm: Floats, rng: np.random.Generator) -> float:
    """A share of the way round: often heel or toe, or where the heights measured across the line are not its own."""
    spoilt = np.flatnonzero(~(np.abs(above_mm[:, 1:3]) < 1).any(axis=1))
    trouble = rng.choice(spoilt) / len(above_mm) if len(spoilt) > 5 else rng.random()
    return float(rng.choice([0, 0.5, trouble, rng.random()], p=[0.12, 0.15, 0.43, 0.3]) + rng.normal(0, 0.04)) % 1


def _stretch(example: Example, rng: np.random.Generator) -> tuple[Floats, Floats, Floats, Floats]:
    """A stretch of rim, cut along a line that is about as wrong as the region network's, with the true wall."""
    wall_mm, levelled = example.wall_mm.astype(float), example.levelled
    if rng.random() < 0.5:
        wall_mm = wall_mm[::-1] * (-1, 1, 1)
        levelled = replace(levelled, origin_mm=levelled.origin_mm * (-1, 1), steps_mm=levelled.steps_mm * (-1, 1))
    if example.scarce:
        scale, stretch = np.exp(rng.uniform(-0.12, 0.12, 2)).tolist()
        wall_mm = wall_mm * (scale, scale, stretch)
        levelled = HeightMap(levelled.z_mm * stretch, levelled.origin_mm * scale, levelled.steps_mm * scale)
        if np.isfinite(wall_mm).all():
            wall_mm = wall_of(wall_mm)
    bond_mm = wall_mm[:, 0, :2]
    noise = loops.smooth(rng.standard_normal(len(bond_mm)), np.exp(rng.uniform(np.log(5), np.log(30))))
    size_mm = np.exp(rng.uniform(np.log(0.15), np.log(1.6)))
    astray_mm = size_mm * (noise / noise.std() + rng.normal(0, 0.7))
    beside_mm = levelled.sample_lines(bond_mm, loops.outward_normals(bond_mm), np.array([-1, -0.3, 0.3, 1]))
    middle = _hard_place(beside_mm - wall_mm[:, :1, 2], rng)
    if rng.random() < 0.1:
        # Now and then the first line has followed something else for a while.
        away = (np.linspace(0, 1, len(bond_mm)) - middle + 0.5) % 1 - 0.5
        astray_mm += rng.normal(-1, 4) * np.exp(-((away / rng.uniform(0.02, 0.07)) ** 2))
    # Where the rim is hidden or slotted the first line is only a guess, and the network must learn not to lean on it.
    hidden = (np.isnan(beside_mm) | (beside_mm < wall_mm[:, :1, 2] - 3)).sum(axis=1) == 4
    astray_mm += rng.normal(-0.3, 2.2) * loops.smooth(hidden.astype(float), rng.uniform(4, 9)) ** 2
    astray_mm = 8 * np.tanh(astray_mm / 8)
    line_mm = loops.smooth(bond_mm + loops.outward_normals(bond_mm) * astray_mm[:, None], rng.uniform(0.5, 2.5))
    arc = loops.arc_mm(line_mm)
    places = loops.even_places(arc, STATION_MM) + rng.uniform(0, STATION_MM)
    line_mm = loops.interpolate(line_mm, arc, places)
    stations = (int(middle * len(line_mm)) + np.arange(STATIONS) - STATIONS // 2) % len(line_mm)
    strip = cut_strip(levelled, line_mm, stations)

    wall_mm = loops.interpolate(wall_mm, arc, places[stations])
    true_normals = loops.interpolate(loops.outward_normals(bond_mm), arc, places[stations])
    slant = np.sum(true_normals * loops.outward_normals(line_mm)[stations], axis=1).clip(0.7)
    to_line_mm = np.sum((wall_mm[:, 0, :2] - line_mm[stations]) * true_normals, axis=1) / slant
    outward_mm = to_line_mm[:, None] - np.linalg.norm(wall_mm[..., :2] - wall_mm[:, :1, :2], axis=2)
    return strip.sections(), strip.course(), outward_mm.T, wall_mm[..., 2].T - strip.datum_mm
