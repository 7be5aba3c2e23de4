"""The plan view of a simulated bond line, and coordinates that follow it.

In a sole's own frame the heel is at y = 0, the toe at +y, and the bonding side faces +z.
"""

from dataclasses import dataclass

import numpy as np

from gluepath import loops
from gluepath.arrays import Floats, Ints
from gluepath.simulate.chance import Chance
from gluepath.sole.shape import Side

STEP_MM = 0.2


@dataclass(frozen=True)
class Place:
    """Points on a sole, each with its nearest point of the bond line and its distance outside that line."""

    x_mm: Floats
    y_mm: Floats
    nearest: Ints
    outside_mm: Floats


@dataclass(frozen=True)
class Outline:
    points_mm: Floats  # (N, 2), counter-clockwise from the heel, STEP_MM apart
    side: Side

    @property
    def length_mm(self) -> float:
        return float(self.points_mm[:, 1].max())

    def locate(self, x_mm: Floats, y_mm: Floats) -> Place:
        """Search a few points of the line on a coarse grid, then slide each answer along the line."""
        line, normals = self.points_mm.astype(np.float32), loops.outward_normals(self.points_mm).astype(np.float32)
        low, high = line.min(axis=0) - 50, line.max(axis=0) + 50
        grid = np.stack(np.meshgrid(*map(np.arange, low, high, (2.0, 2.0))), axis=-1).astype(np.float32)
        few = line[::20]
        guess = np.argmin((few**2).sum(axis=1) - 2 * grid @ few.T, axis=-1) * 20
        row = np.clip((y_mm - low[1]) / 2 + 0.5, 0, guess.shape[0] - 1).astype(np.intp)
        column = np.clip((x_mm - low[0]) / 2 + 0.5, 0, guess.shape[1] - 1).astype(np.intp)
        nearest = guess[row, column]
        turned = np.roll(normals, -1, axis=0)
        curvature = (normals[:, 0] * turned[:, 1] - normals[:, 1] * turned[:, 0]) / STEP_MM
        for _ in range(3):
            dx, dy = x_mm - line[:, 0].take(nearest), y_mm - line[:, 1].take(nearest)
            nx, ny = normals[:, 0].take(nearest), normals[:, 1].take(nearest)
            outside_mm = dx * nx + dy * ny
            along_mm = (dy * nx - dx * ny) / np.maximum(1 + curvature.take(nearest) * outside_mm, 0.4)
            nearest = (nearest + np.rint(along_mm.clip(-4, 4) / STEP_MM).astype(np.intp)) % len(line)
        return Place(x_mm, y_mm, nearest, outside_mm)

    def field(self, chance: Chance, heel: float, waist: float, ball: float, toe: float, wobble: float = 0.1) -> Floats:
        """A positive quantity at each point of the line, passing smoothly through these four values."""
        along = self.points_mm[:, 1] / self.length_mm
        knots = [chance.between(0, 0.2), chance.between(0.3, 0.5), chance.between(0.6, 0.85), 1]
        values = loops.smooth(np.interp(along, knots, [heel, waist, ball, toe]), chance.between(8, 22) / STEP_MM)
        noise = chance.wobble(len(along), chance.scale(12, 60) / STEP_MM)
        values *= np.exp(chance.between(0, wobble) * noise)
        return values

    def bump(self, centre_share: float, half_length_mm: float, flatness: float = 2) -> Floats:
        """From 0 to 1 at each point of the line, peaking this share of the way round."""
        count = len(self.points_mm)
        away_mm = np.abs((np.arange(count) - (centre_share - 0.5) * count) % count - count / 2) * STEP_MM
        bump: Floats = np.exp(-np.minimum((away_mm / half_length_mm) ** flatness, 50))
        return bump


def random_outline(chance: Chance, length_mm: float) -> Outline:
    along = (1 - np.cos(np.linspace(0, np.pi, 400))) / 2
    # Children's soles are wider for their length.
    ball = np.interp(length_mm, [100, 230, 350], [0.215, 0.175, 0.165]) * chance.between(0.82, 1.17)
    heel = ball * chance.between(0.55, 0.86)
    waist = min(heel * chance.between(0.62, 1.2), ball * 0.92)
    heel_at, waist_at, ball_at = chance.between(0.1, 0.18), chance.between(0.33, 0.45), chance.between(0.62, 0.75)
    arch = chance.between(0.1, 0.8) * ((heel + ball) / 2 - waist) + chance.between(0, 0.015)
    knots = [0, heel_at, waist_at, ball_at, 1]
    half_width = _eased(along, knots, [heel, heel, waist, ball, ball])
    centre = _eased(along, knots, [0, 0, arch, 0, 0]) - chance.between(0, 0.06) * np.maximum(along - 0.4, 0) / 0.6
    centre -= chance.between(0, 0.06) * (np.maximum(along - ball_at, 0) / (1 - ball_at)) ** 2

    squareness = chance.scale(1.8, 3.6) if chance.maybe(0.4) else 2
    heel_cap = (1 - np.maximum(1 - along / heel_at, 0) ** squareness) ** (1 / squareness)
    toe_power, toe_taper = chance.scale(1.6, 4.5), chance.between(0.3, 0.9)
    toe_cap = (1 - (np.maximum(along - ball_at, 0) / (1 - ball_at)) ** toe_power).clip(0) ** toe_taper
    half_width *= heel_cap * toe_cap
    x = np.concatenate([centre + half_width, (centre - half_width)[-2:0:-1]])
    points = loops.resample(np.column_stack([x, np.concatenate([along, along[-2:0:-1]])]) * length_mm, STEP_MM)
    points = loops.resample(loops.smooth(points, chance.between(2.5, 7) / STEP_MM), STEP_MM)

    swell_mm = chance.between(0, 0.004) * length_mm * chance.wobble(len(points), chance.scale(12, 40) / STEP_MM)
    if chance.has("wavy-rim"):
        swell_mm += chance.between(0, 0.7) * chance.wobble(len(points), chance.between(5, 9) / STEP_MM)
    points = loops.smooth(points + loops.outward_normals(points) * swell_mm[:, None], 1.5 / STEP_MM)
    side: Side = "right" if chance.maybe(0.5) else "left"
    if side == "left":
        points = points[::-1] * (-1, 1)
    return Outline(loops.resample(points - (0, points[:, 1].min()), STEP_MM), side)


def _eased(at: Floats, knots: list[float], values: list[float]) -> Floats:
    whole, part = np.divmod(np.interp(at, knots, np.arange(len(knots))), 1)
    eased: Floats = whole + (1 - np.cos(np.pi * part)) / 2
    return np.interp(eased, np.arange(len(knots)), values)
