"""A simulated sole without its details: bed, wall, rim and outer side. The truth is read from this surface."""

from dataclasses import dataclass

import numpy as np

from gluepath import loops
from gluepath.arrays import Floats
from gluepath.simulate.bed import Bed, random_bed
from gluepath.simulate.chance import Chance
from gluepath.simulate.outline import STEP_MM, Outline, Place
from gluepath.sole.sections import wall_of
from gluepath.sole.shape import WALL_INSETS_MM


@dataclass(frozen=True)
class Wall:
    """Arrays hold a value for each point of the outline."""

    top_mm: Floats
    width_mm: Floats
    shoulder: Floats  # 1 meets the rim in a crease, 2 in a crest
    fillet: float  # 1 meets the bed in a crease; more runs out smoothly
    dish_share: float  # of the height, taken by a wide shallow slope at the foot
    dish_width_mm: float
    bead_mm: float  # the width over which a creased wall is rounded over into a crest
    bead_slope: float  # at its shoulder, as a share of the wall's: 1 is smooth, less is a dome on a sharp wall
    shelf: bool  # the dish is a flat step instead

    def rise(self, place: Place) -> Floats:
        """0 on the bed and 1 on the bond line."""
        inside_mm, shoulder = np.maximum(-place.outside_mm, 0), self.shoulder.take(place.nearest)
        rounded_mm = np.minimum(inside_mm, self.bead_mm)
        inside_mm = inside_mm - rounded_mm + self.bead_slope * rounded_mm**2 / (2 * self.bead_mm + 1e-9)
        steep = (1 - np.minimum(inside_mm / self.width_mm.take(place.nearest), 1) ** shoulder) ** self.fillet
        dish = (1 - np.minimum(inside_mm / self.dish_width_mm, 1) ** shoulder) ** 2.5
        if self.shelf:
            dish = (self.width_mm.take(place.nearest) + self.dish_width_mm / 4 - inside_mm).clip(0, 1)
        rise: Floats = steep + self.dish_share * (dish - steep)
        return rise


@dataclass(frozen=True)
class Rim:
    """From the bond line outward: a flat top, then a side that falls away to the sole's edge."""

    flat_mm: Floats
    slope: Floats
    side_width_mm: Floats
    side_drop_mm: Floats
    side_power: Floats  # 1 is a chamfer, 2 is round


@dataclass(frozen=True)
class Body:
    outline: Outline
    bed: Bed
    wall: Wall
    rim: Rim

    @property
    def edge_mm(self) -> Floats:
        """How far the sole's edge lies outside each point of the bond line."""
        return self.rim.flat_mm + self.rim.side_width_mm

    def height_mm(self, place: Place) -> Floats:
        """Above the belt; 0 beside the sole."""
        rim, at = self.rim, place.nearest
        top_mm, bed_mm = self.wall.top_mm.take(at), self.bed.height_mm(place.x_mm, place.y_mm)
        inner_mm = bed_mm + (top_mm - bed_mm) * self.wall.rise(place)
        flat_mm = rim.flat_mm.take(at)
        down_side = (place.outside_mm - flat_mm) / rim.side_width_mm.take(at)
        outer_mm = top_mm + rim.slope.take(at) * np.minimum(place.outside_mm, flat_mm + 3)
        outer_mm -= rim.side_drop_mm.take(at) * down_side.clip(0, 1) ** rim.side_power.take(at)
        return np.where(place.outside_mm < 0, inner_mm, np.where(down_side < 1, outer_mm, 0)).clip(0)

    def true_wall_mm(self) -> Floats:
        """`Sole.wall_mm` in the sole's own frame."""
        at = np.arange(0, len(self.outline.points_mm), round(0.8 / STEP_MM))
        inside_mm = WALL_INSETS_MM[-1] * np.linspace(0, 1, 120) ** 2.5
        normals = loops.outward_normals(self.outline.points_mm)[at, None]
        xy_mm = self.outline.points_mm[at, None] - normals * inside_mm[:, None]
        nearest, outside_mm = np.broadcast_arrays(at[:, None], -inside_mm)
        return wall_of(np.dstack([xy_mm, self.height_mm(Place(xy_mm[..., 0], xy_mm[..., 1], nearest, outside_mm))]))


def random_body(chance: Chance, outline: Outline) -> Body:
    bed = random_bed(chance, outline)
    height_mm = _wall_height_mm(chance, outline)
    wall = _random_wall(chance, outline, bed.height_mm(*outline.points_mm.T), height_mm)
    return Body(outline, bed, wall, _random_rim(chance, outline, bed, wall, height_mm))


def _wall_height_mm(chance: Chance, outline: Outline) -> Floats:
    if chance.maybe(0.2) and not chance.has("rounded-rim"):
        return outline.field(chance, *[chance.scale(0.9, 3.5)] * 4)
    usual_mm = chance.scale(3, 20) * min(outline.length_mm / 230, 1)
    varied = chance.between(0, 1) ** 0.5
    heel, waist, ball, toe = (chance.scale(*span) ** varied for span in ((1, 2.6), (0.8, 1.6), (0.5, 1), (0.6, 2)))
    height_mm = outline.field(chance, heel, waist, ball, toe, wobble=0.15) * usual_mm
    if chance.has("tabs"):
        for share in (0, 0.5, chance.between(0, 1), chance.between(0, 1)):
            half_length_mm = chance.scale(10, 40)
            rise_mm = chance.maybe(0.6) * chance.between(0.1, 0.5) * min(half_length_mm, 25)
            height_mm += rise_mm * outline.bump(share + chance.between(-0.02, 0.02), half_length_mm, chance.scale(2, 4))
    if chance.has("wavy-rim"):
        height_mm *= np.exp(chance.between(0, 0.13) * chance.wobble(len(height_mm), chance.between(6, 12) / STEP_MM))
    return 38 * np.tanh(height_mm / 38)


def _random_wall(chance: Chance, outline: Outline, foot_mm: Floats, height_mm: Floats) -> Wall:
    shoulder = np.ones(len(height_mm))
    fillet = 1 if chance.maybe(0.2) else chance.between(1, 3.5)
    # The slope just below the bond line is fillet / run.
    run = chance.scale(0.03, 0.3) if chance.maybe(0.3) else chance.scale(0.25, 1.3) * fillet**0.7
    if chance.has("rounded-rim"):
        shoulder *= chance.between(1.8, 2.3)
        fillet, run = chance.between(1.2, 4), chance.scale(0.6, 2.6)
        if chance.maybe(0.15):
            shoulder = 1 + (shoulder - 1) * (1 + np.tanh(2 * chance.wobble(len(shoulder), 50 / STEP_MM))) / 2
    elif chance.has("bare-edge") and chance.maybe(0.6):
        run = chance.scale(0.8, 5)
    usual_mm = float(np.median(height_mm))
    width_mm = run * usual_mm * (height_mm / usual_mm) ** chance.between(0, 1)
    width_mm *= outline.field(chance, *(chance.scale(0.75, 1.35) for _ in range(4)))
    widest_mm = 0.095 * outline.length_mm
    width_mm = widest_mm * np.tanh(np.maximum(width_mm, 0.1 + 2.5 * (shoulder - 1)) / widest_mm)
    dish_share = chance.between(0, 0.45) * chance.maybe(0.4 if usual_mm > 3 else 0.1)
    shelf = chance.has("shelf") and usual_mm > 5
    dish_share = chance.between(0.15, 0.5) if shelf else dish_share
    beaded = chance.has("beaded-rim") and not chance.has("rounded-rim") and usual_mm > 2.5
    if beaded:
        width_mm = np.maximum(width_mm, np.minimum(fillet * height_mm / chance.scale(1.5, 6), widest_mm))
    dish_width_mm, bead_mm = chance.between(0.6, 1.1) * widest_mm, beaded * chance.scale(1.2, 5)
    bead_slope = 1.0
    if beaded and chance.maybe(0.65):
        bead_mm, wall_slope = chance.between(1.2, 3.2), fillet * float(np.median(height_mm / width_mm))
        bead_slope = min(chance.between(0.45, 1.3) / wall_slope, 1)
    top_mm = foot_mm + height_mm
    return Wall(top_mm, width_mm, shoulder, fillet, dish_share, dish_width_mm, bead_mm, bead_slope, shelf)


def _random_rim(chance: Chance, outline: Outline, bed: Bed, wall: Wall, height_mm: Floats) -> Rim:
    size = min(outline.length_mm / 240, 1)
    roundness = (wall.shoulder - 1).clip(0, 1)
    usual_flat_mm = size * (chance.between(3, 12) if np.median(height_mm) < 3.5 else chance.scale(1, 10))
    flat_mm = usual_flat_mm * outline.field(chance, *(chance.scale(0.75, 1.35) for _ in range(4)))
    side_width_mm = outline.field(chance, *[chance.scale(0.2, 2.5)] * 4)
    drop_mm = np.minimum(side_width_mm * chance.scale(0.6, 6), wall.top_mm)
    if chance.has("bare-edge"):
        flat_mm *= 0
        side_width_mm *= 0.2
    if chance.has("flare"):
        side_width_mm = size * chance.scale(1.5, 9) * outline.field(chance, chance.scale(1, 3), 0.8, 1, 0.7, wobble=0.3)
        for _ in range(chance.count(1, 5) if chance.has("pods") else 0):
            share = chance.between(0, 1) * chance.maybe(0.7)
            side_width_mm += (
                size * chance.between(3, 18) * outline.bump(share, chance.between(12, 50), chance.scale(2, 5))
            )
        side_width_mm = 32 * np.tanh(side_width_mm / 32)
        drop_mm = np.minimum(wall.top_mm * chance.between(0.45, 1), side_width_mm * 8)
    power = np.full(len(flat_mm), 1.0 if chance.maybe(0.3) else chance.between(1, 2.8))

    if chance.has("rounded-rim"):
        # The crest bends about as sharply outside as inside, and is seen some way past its top.
        radius_mm = wall.width_mm**2 / (2 * wall.fillet * height_mm * (1 - wall.dish_share)) * chance.scale(0.5, 1.8)
        radius_mm = radius_mm.clip(0.6, 14)
        wanted_mm = side_width_mm + outline.field(chance, *[chance.between(1.5, 6)] * 4)
        round_drop_mm = np.minimum(wanted_mm**2 / (2 * radius_mm), 0.95 * wall.top_mm)
        side_width_mm += roundness * (np.sqrt(2 * radius_mm * round_drop_mm) - side_width_mm)
        drop_mm += roundness * (round_drop_mm - drop_mm)
        power += roundness * (chance.between(1.8, 2.3) - power)

    if wall.bead_mm:
        # A low dome, cut short by an upright side.
        roundness, power = roundness + 1, np.full(len(flat_mm), chance.between(1.4, 2.6))
        side_width_mm = chance.scale(1.8, 7) * outline.field(chance, 1, 1, 1, 1, wobble=0.3)
        drop_mm = side_width_mm * chance.scale(0.2, 1.2) * outline.field(chance, 1, 1, 1, 1, wobble=0.6)
        drop_mm = np.minimum(drop_mm, 0.9 * wall.top_mm)

    beyond_mm = outline.points_mm + loops.outward_normals(outline.points_mm)
    slope = (bed.height_mm(*beyond_mm.T) - bed.height_mm(*outline.points_mm.T)) * chance.maybe(0.8)
    slope += chance.maybe(0.3) * chance.between(-0.3, 0.17)
    # A rim that rises as steeply as its wall would have no crease.
    slope = np.minimum(slope, 0.3 * wall.fillet * height_mm * (1 - wall.dish_share) / wall.width_mm)
    return Rim(flat_mm * (1 - roundness), slope * (1 - roundness) * (flat_mm > 0), side_width_mm, drop_mm, power)
