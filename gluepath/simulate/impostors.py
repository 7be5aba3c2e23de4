"""Things with a sole's outline that must not be glued: treads facing up, whole shoes and rimless blanks."""

import numpy as np

from gluepath.arrays import Floats
from gluepath.simulate.body import Body
from gluepath.simulate.chance import Chance
from gluepath.simulate.details import stripes
from gluepath.simulate.outline import STEP_MM, Place


def impostor_height_mm(chance: Chance, body: Body, place: Place) -> Floats:
    inside_mm = 4 - place.outside_mm
    z_mm = _shoe(chance, body, place, inside_mm) if chance.maybe(0.2) else _tread(chance, body, place, inside_mm)
    return np.where(inside_mm > 0, z_mm.clip(2), 0)


def _rounded_off(inside_mm: Floats, width_mm: float) -> Floats:
    """1 at the edge, falling to 0 at `width_mm` inside it."""
    fall: Floats = (1 - (inside_mm / width_mm).clip(0, 1)) ** 2
    return fall


def _tread(chance: Chance, body: Body, place: Place, inside_mm: Floats) -> Floats:
    along = place.y_mm / body.outline.length_mm
    z_mm = chance.between(12, 45) + chance.between(-15, 15) * (along - 0.5)
    z_mm -= chance.between(0, 20) * ((along - 0.65).clip(0) / 0.35) ** 2
    z_mm -= chance.between(0, 8) * (1 - along / 0.2).clip(0) ** 2
    if chance.maybe(0.4):
        z_mm -= chance.scale(2, 18) * (along > chance.between(0.22, 0.32)) * ((0.65 - along) / 0.4).clip(0)
    if chance.maybe(0.25):
        hollow = (place.x_mm / chance.between(8, 20)) ** 2 + ((along - chance.between(0.15, 0.4)) / 0.1) ** 2
        z_mm -= chance.scale(2, 12) * (1 - hollow).clip(0) ** chance.between(0.1, 1)
    if chance.maybe(0.3):
        z_mm += chance.scale(0.3, 3) * np.sin(
            (place.y_mm + chance.between(-0.5, 0.5) * place.x_mm) / chance.scale(1, 8)
        )
    if chance.maybe(0.3):
        z_mm -= chance.between(0, 1.5) * (1 - _rounded_off(inside_mm, 45))
    width_mm = chance.scale(1, 25)
    z_mm -= min(width_mm * chance.between(0, 1), 12) * _rounded_off(inside_mm, width_mm)
    if chance.maybe(0.12):
        return z_mm

    period_mm, angle_rad = chance.scale(3, 28), chance.between(-0.8, 0.8)
    gap_mm = period_mm * chance.between(0.12, 0.5)
    cut = stripes(chance, place, angle_rad, period_mm, gap_mm)
    for turn in range(1, chance.count(1, 3)):
        cut |= stripes(chance, place, angle_rad + turn * chance.between(0.9, 1.6), period_mm, gap_mm * 0.7)
    if chance.maybe(0.55):
        # A border as high as the tread, which is what most resembles a rim.
        border_mm = chance.between(3, 16)
        notched = chance.maybe(0.5) & (place.nearest * STEP_MM % period_mm < gap_mm)
        cut = np.where(inside_mm < border_mm, notched, cut | (inside_mm < border_mm + chance.between(0, 4)))
    return z_mm - cut * chance.scale(0.3, 6)


def _shoe(chance: Chance, body: Body, place: Place, inside_mm: Floats) -> Floats:
    along, size = place.y_mm / body.outline.length_mm, body.outline.length_mm / 270
    heights_mm = [chance.between(*span) * size for span in ((55, 120), (65, 125), (40, 60), (22, 40))]
    upper_mm = np.interp(along, [0, 0.45, 0.7, 1], heights_mm) - 20 * size
    z_mm = 20 * size + upper_mm * np.sqrt(1 - _rounded_off(inside_mm - chance.between(0, 6), chance.between(15, 45)))
    z_mm += 3 * stripes(chance, place, 0.3, 15, 5) * (np.abs(place.x_mm) < 18) * (np.abs(along - 0.55) < 0.15)
    opening = (inside_mm > chance.between(8, 20) * size) & (along < chance.between(0.3, 0.65))
    return np.where(opening, chance.between(12, 35) * size, z_mm)
