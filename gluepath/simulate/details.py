"""Moulded details, which change the surface but not the bond line or the glue line."""

import numpy as np

from gluepath.arrays import Bools, Floats
from gluepath.simulate.body import Body
from gluepath.simulate.chance import Chance
from gluepath.simulate.outline import STEP_MM, Place


def detailed_height_mm(chance: Chance, body: Body, place: Place) -> Floats:
    z_mm = body.height_mm(place)
    for feature, add in _DETAILS.items():
        if chance.has(feature):
            z_mm = add(chance, body, place, z_mm)
    return z_mm


def stripes(chance: Chance, place: Place, angle_rad: float, period_mm: float, gap_mm: float) -> Bools:
    """True on lines `gap_mm` wide that cross the sole."""
    across_mm: Floats = place.x_mm * np.sin(angle_rad).item() + place.y_mm * np.cos(angle_rad).item()
    if chance.maybe(0.25):
        across_mm = across_mm + chance.between(1, 4) * np.sin(place.x_mm / chance.between(3, 15))
    return (across_mm + chance.between(0, period_mm)) % period_mm < gap_mm


def _on_bed(chance: Chance, body: Body, place: Place) -> Bools:
    """A stretch of the bed, clear of the wall."""
    clear_mm = np.maximum(body.wall.width_mm * chance.between(0.6, 1) + chance.scale(1, 12), 3.5)
    start = chance.maybe(0.35) * chance.between(0, 0.6)
    along = place.y_mm / body.outline.length_mm
    inside: Bools = place.outside_mm < -clear_mm.take(place.nearest)
    return inside & (along > start) & (along < start + chance.between(0.25, 1.1))


def _pockets(chance: Chance, body: Body, place: Place, z_mm: Floats) -> Floats:
    period_mm, rib_mm = chance.scale(6, 22), chance.between(1, 3.5)
    angle_rad = chance.maybe(0.4) * chance.between(0, np.pi)
    if chance.maybe(0.25):
        radius_mm = np.hypot(place.x_mm % period_mm - period_mm / 2, place.y_mm % period_mm - period_mm / 2)
        ribs = radius_mm > (period_mm - rib_mm) * chance.between(0.2, 0.5)
    else:
        ribs = stripes(chance, place, angle_rad, period_mm, rib_mm)
        ribs |= stripes(chance, place, angle_rad + np.pi / 2, period_mm * chance.scale(0.7, 1.4), rib_mm)
    return np.where(_on_bed(chance, body, place) & ~ribs, np.maximum(z_mm - chance.scale(1.5, 20), 2), z_mm)


def _grooves(chance: Chance, body: Body, place: Place, z_mm: Floats) -> Floats:
    period_mm = chance.scale(4, 30)
    lines = stripes(chance, place, chance.between(-0.7, 0.7), period_mm, min(chance.scale(1, 6), period_mm / 2))
    if chance.maybe(0.25):
        lines = place.outside_mm % period_mm < chance.between(1, 2.5)
    depth_mm = chance.scale(0.4, 5) if chance.maybe(0.7) else -chance.scale(0.3, 2)
    return np.where(_on_bed(chance, body, place) & lines, np.maximum(z_mm - depth_mm, 0), z_mm)


def _inserts(chance: Chance, body: Body, place: Place, z_mm: Floats) -> Floats:
    length_mm = body.outline.length_mm
    for _ in range(chance.count(1, 3)):
        x = place.x_mm / (chance.between(0.03, 0.2) * length_mm)
        y = (place.y_mm / length_mm - chance.between(0.1, 0.8)) / chance.between(0.04, 0.3)
        shape = x**2 + y**2 < 1 if chance.maybe(0.6) else np.maximum(np.abs(x), np.abs(y)) < 1
        patch = shape & _on_bed(chance, body, place)
        z_mm = np.where(patch, np.maximum(z_mm + chance.sign() * chance.scale(0.5, 7), 0), z_mm)
    return z_mm


def _texture(chance: Chance, body: Body, place: Place, z_mm: Floats) -> Floats:
    period_mm = chance.scale(1.5, 8)
    lines = stripes(chance, place, chance.between(0, np.pi), period_mm, period_mm / 2)
    if chance.maybe(0.5):
        lines &= stripes(chance, place, chance.between(0, np.pi), period_mm, period_mm / 2)
    return np.where(lines & (place.outside_mm < -chance.between(0, 6)), z_mm + chance.scale(0.08, 0.5), z_mm)


def _stitches(chance: Chance, body: Body, place: Place, z_mm: Floats) -> Floats:
    across = place.outside_mm / (body.rim.flat_mm.take(place.nearest) + 0.01)
    start = chance.between(0, 0.5)
    ripple = np.sin(place.nearest * (2 * np.pi * STEP_MM / chance.between(2, 7))) if chance.maybe(0.7) else -2
    band = (across > start) & (across < min(start + chance.between(0.25, 1.2), 1))
    return np.where(band, z_mm + chance.scale(0.08, 0.45) * ripple, z_mm)


def _slots(chance: Chance, body: Body, place: Place, z_mm: Floats) -> Floats:
    count = len(body.outline.points_mm)
    width_mm = chance.scale(1.5, 12)
    if chance.maybe(0.5):
        along = place.y_mm / body.outline.length_mm
        start = chance.between(0.1, 0.7)
        cut = stripes(chance, place, chance.between(-0.4, 0.4), width_mm + chance.between(10, 35), width_mm)
        cut &= (along > start) & (along < min(start + chance.between(0.1, 0.6), 0.9))
    else:
        notches = np.zeros(count, bool)
        spacing = chance.between(0.04, 0.15) * count + width_mm / STEP_MM
        for centre in chance.between(0, count) + spacing * np.arange(chance.count(2, int(count / spacing))):
            notches |= body.outline.bump(centre / count, width_mm / 2) > np.exp(-1)
        cut = notches.take(place.nearest)
    bed_mm = body.bed.height_mm(place.x_mm, place.y_mm)
    floor_mm: Floats = bed_mm + (body.wall.top_mm.take(place.nearest) - bed_mm) * chance.between(0, 0.7)
    if chance.maybe(0.6):
        floor_mm = bed_mm - chance.between(0, 4)
    if chance.maybe(0.15):
        floor_mm, cut = 0 * bed_mm, cut & (place.outside_mm > -chance.between(3, 12))
    return np.where(cut, np.minimum(z_mm, floor_mm.clip(0)), z_mm)


def _skirt(chance: Chance, body: Body, place: Place, z_mm: Floats, where: Bools) -> Floats:
    """A lower step round the sole's edge."""
    reach_mm = body.edge_mm.take(place.nearest) + chance.between(1.5, 9)
    top_mm = body.wall.top_mm.take(place.nearest)
    step_mm = top_mm * chance.between(0.25, 0.8) if chance.maybe(0.6) else top_mm - chance.scale(2, 14)
    return np.where(where & (place.outside_mm > 0) & (place.outside_mm < reach_mm), np.maximum(z_mm, step_mm), z_mm)


def _lugs(chance: Chance, body: Body, place: Place, z_mm: Floats) -> Floats:
    return _skirt(
        chance, body, place, z_mm, place.nearest * STEP_MM / chance.scale(8, 35) % 1 < chance.between(0.35, 0.75)
    )


def _ledge(chance: Chance, body: Body, place: Place, z_mm: Floats) -> Floats:
    stretches = chance.wobble(len(body.edge_mm), 30 / STEP_MM) > chance.between(-3, 0.5)
    return _skirt(chance, body, place, z_mm, stretches.take(place.nearest))


_DETAILS = {
    "texture": _texture,
    "inserts": _inserts,
    "grooves": _grooves,
    "pockets": _pockets,
    "stitches": _stitches,
    "ledge": _ledge,
    "lugs": _lugs,
    "slots": _slots,
}
