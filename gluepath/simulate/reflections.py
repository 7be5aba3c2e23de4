"""False heights and gaps that a shiny or dark sole causes near its own walls and grooves."""

import cv2
import numpy as np

from gluepath.arrays import Floats
from gluepath.simulate.body import Body
from gluepath.simulate.chance import Chance
from gluepath.simulate.outline import STEP_MM, Place


def with_reflections(chance: Chance, body: Body, place: Place, z_mm: Floats, pitch_mm: Floats) -> Floats:
    for feature, add in _EFFECTS.items():
        if chance.has(feature):
            z_mm = add(chance, body, place, z_mm, pitch_mm).astype(np.float32)
    return z_mm


def _stretch(chance: Chance, body: Body, place: Place, half_length_mm: float, flatness: float = 4) -> Floats:
    """From 0 to 1 round some point of the rim; often heel or toe, whose walls face the camera."""
    share = chance.between(0, 1) if chance.maybe(0.5) else chance.count(0, 1) / 2 + chance.between(-0.04, 0.04)
    return body.outline.bump(share, half_length_mm, flatness).astype(np.float32).take(place.nearest)


def _false_ridges(chance: Chance, body: Body, place: Place, z_mm: Floats, pitch_mm: Floats) -> Floats:
    """Grooves and pin holes whose second reflection reads as a ridge or a stud."""
    ridges = np.zeros(z_mm.shape, np.float32)
    on_bed = np.argwhere(place.outside_mm[::4, ::4] < -5)[:, ::-1] * 4
    height_mm = chance.scale(2, 11)
    for _ in range(chance.count(3, 25)):
        start = on_bed[chance.count(0, len(on_bed) - 1)]
        run_mm = chance.rng.normal(size=2) * (chance.between(5, 40) if chance.maybe(0.4) else 1)
        thickness = max(int(chance.between(1.5, 6) / pitch_mm.mean()), 1)
        end = (start + run_mm / pitch_mm).astype(int)
        cv2.line(ridges, start.tolist(), end.tolist(), height_mm * chance.between(0.5, 1), thickness)
    sigma_x, sigma_y = chance.between(0.3, 1.5) / pitch_mm
    soft = cv2.GaussianBlur(ridges, (0, 0), sigmaX=sigma_x, sigmaY=sigma_y)
    if chance.maybe(0.6):
        soft = np.roll(soft, chance.sign() * int(1.5 / pitch_mm[1]), axis=0) * (ridges > 0)
    return np.where(place.outside_mm < -chance.between(3, 8), z_mm + soft, z_mm)


def _ghosts(chance: Chance, body: Body, place: Place, z_mm: Floats, pitch_mm: Floats) -> Floats:
    """A wall's mirror image, which climbs inward from the wall and may top the rim; and scraps beside the sole."""
    noise = chance.blotches(z_mm.shape, pitch_mm, chance.scale(0.7, 2.5))
    for _ in range(chance.count(1, 3)):
        strength = _stretch(chance, body, place, chance.between(8, 50), chance.scale(2, 6))
        start_mm = chance.between(2, 8) if chance.maybe(0.7) else chance.between(8, 14)
        depth_mm = -place.outside_mm - start_mm + chance.between(0, 0.5) * noise
        ghost = (depth_mm > 0) & (depth_mm < chance.between(2, 15) * strength)
        rise_mm = chance.between(0, 4.5) * depth_mm + chance.maybe(0.4) * chance.between(0, 12) * strength
        z_mm = np.where(ghost, z_mm + rise_mm + chance.between(0.2, 2.5) * noise, z_mm)
    for _ in range(chance.count(0, 4)):
        beyond_mm = place.outside_mm - body.edge_mm.take(place.nearest) - chance.between(0, 6) + noise / 2
        scrap = (beyond_mm > 0) & (
            beyond_mm < chance.between(1, 7) * _stretch(chance, body, place, chance.scale(4, 30))
        )
        scrap_mm = body.wall.top_mm.take(place.nearest) * chance.between(0.2, 1.15) + chance.between(0, 2) * noise
        z_mm = np.where(scrap, scrap_mm, z_mm)
    return z_mm


def _ragged_walls(chance: Chance, body: Body, place: Place, z_mm: Floats, pitch_mm: Floats) -> Floats:
    noise = chance.blotches(z_mm.shape, pitch_mm, chance.scale(0.6, 2.5))
    noise = np.where(np.abs(noise) > chance.between(0, 1.5), noise, 0)
    if chance.maybe(0.5):
        noise = np.abs(noise)
    for _ in range(chance.count(1, 5)):
        middle_mm, half_width_mm = chance.between(-9, 4), chance.between(1, 4)
        band = np.abs(place.outside_mm - middle_mm) < half_width_mm
        height_mm = chance.scale(0.4, 4) * np.minimum(0.3 + np.abs(place.outside_mm) / 4, 1)
        z_mm = z_mm + (band & (z_mm > 0)) * height_mm * noise * _stretch(chance, body, place, chance.scale(4, 50))
    for _ in range(chance.count(0, 2)):
        # Glints on the rim itself.
        glint = (np.abs(place.outside_mm - chance.between(-2, 2)) < chance.between(0.5, 2)) & (z_mm > 0)
        z_mm = z_mm + glint * chance.scale(1, 5) * np.abs(noise) * _stretch(chance, body, place, chance.scale(2, 12))
    if chance.maybe(0.6):
        # The laser's speckle moves the whole cross-section a little, differently in each profile.
        shift_mm = chance.scale(0.03, 0.25) * chance.wobble(len(body.edge_mm), chance.scale(0.5, 3) / STEP_MM)
        z_mm = z_mm + (z_mm > 0) * shift_mm.take(place.nearest) * np.sin(place.outside_mm / chance.between(0.7, 2))
    return z_mm


def with_rim_gaps(chance: Chance, body: Body, place: Place, z_mm: Floats) -> Floats:
    """Stretches of rim, up to 26 mm long, that return no light at all."""
    for _ in range(chance.count(1, 3) if chance.has("rim-gaps") else 0):
        gap = _stretch(chance, body, place, chance.between(2, 13)) > np.exp(-1)
        gap &= (place.outside_mm > -chance.scale(2, 25)) & (place.outside_mm < chance.scale(2, 25))
        z_mm = np.where(gap, np.float32(np.nan), z_mm)
    return z_mm


_EFFECTS = {"false-ridges": _false_ridges, "ghosts": _ghosts, "ragged-walls": _ragged_walls}
