"""The floor of a simulated sole: its thickness, heel, toe spring and footbed."""

from dataclasses import dataclass

import numpy as np

from gluepath.arrays import Floats
from gluepath.simulate.chance import Chance
from gluepath.simulate.outline import Outline


@dataclass(frozen=True)
class Bed:
    spine_y_mm: Floats
    spine_z_mm: Floats
    cross_slope: float
    mounds: Floats  # (K, 5): x, y, radius in x, radius in y, height

    def height_mm(self, x_mm: Floats, y_mm: Floats) -> Floats:
        z_mm = np.interp(y_mm, self.spine_y_mm, self.spine_z_mm).astype(np.float32) + self.cross_slope * x_mm
        for x, y, radius_x, radius_y, height in self.mounds.tolist():
            z_mm += height * np.exp(-np.minimum(((x_mm - x) / radius_x) ** 2 + ((y_mm - y) / radius_y) ** 2, 30))
        return z_mm


def random_bed(chance: Chance, outline: Outline) -> Bed:
    size = outline.length_mm / 270
    along = np.linspace(-0.4, 1.4, 900)
    lift_mm = size * (chance.between(20, 85) if chance.has("wedge") else chance.between(0, 22))
    seat_at, ball_at = chance.between(0.02, 0.25), chance.between(0.58, 0.72)
    ramp = np.clip((along - seat_at) / (ball_at - seat_at), 0, 1)
    seat_tilt = chance.between(0, 0.3) if chance.maybe(0.4) else 0
    heel = (1 - seat_tilt) * (1 + np.cos(np.pi * ramp)) / 2 + seat_tilt * np.maximum(1 - along / ball_at, 0) ** 1.3
    spring_at = chance.between(0.62, 0.82)
    spring = (np.clip(along - spring_at, 0, 1.12 - spring_at) / (1 - spring_at)) ** chance.between(1.6, 2.4)
    rocker = chance.maybe(0.15) * chance.between(0, 8) * np.clip(1 - along / 0.2, 0, 1.5) ** 2
    spine_z_mm = chance.scale(3, 24) + lift_mm * heel + size * (chance.between(0, 22) * spring + rocker)

    mounds = []
    for _ in range(chance.count(2, 4) if chance.has("footbed") else 0):
        x_mm, y_mm = outline.points_mm[chance.count(0, len(outline.points_mm) - 1)]
        radii = chance.between(10, 30) * size, chance.between(10, 50) * size
        mounds.append([x_mm * chance.between(0, 0.8), y_mm, *radii, chance.between(-0.1, 0.25) * min(radii)])
    cross_slope = chance.between(-0.05, 0.05) * chance.maybe(0.3)
    return Bed(along * outline.length_mm, spine_z_mm, cross_slope, np.reshape(mounds, (-1, 5)))
