"""A simulated sole on a belt under a scanner, with its truth."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gluepath import loops
from gluepath.arrays import Floats
from gluepath.scan.cloud import Scan
from gluepath.scan.heightmap import HeightMap
from gluepath.simulate import reflections, scanner
from gluepath.simulate.bed import Bed
from gluepath.simulate.body import Body, random_body
from gluepath.simulate.chance import FEATURES, Chance
from gluepath.simulate.details import detailed_height_mm
from gluepath.simulate.impostors import impostor_height_mm
from gluepath.simulate.outline import Place, random_outline
from gluepath.sole.shape import Side, Sole

_EASY = frozenset({"rounded-rim", "flare", "pockets", "grooves", "shadows", "spikes", "height-steps"})


@dataclass(frozen=True)
class SimulatedScan:
    height_map: HeightMap  # as measured
    sole: Sole  # the truth; for an impostor, that of the sole whose outline it has
    features: frozenset[str]
    impostor: bool

    @property
    def scan(self) -> Scan:
        return Scan(self.height_map.to_points(), "simulated")

    def truth(self) -> dict[str, Any]:
        """The content of a `.truth.json` file."""
        return {
            "format": 1,
            "side": self.sole.side,
            "length_mm": round(self.sole.length_mm, 1),
            "features": sorted(self.features),
            "bond_line_mm": self.sole.bond_line_mm.round(3).tolist(),
            "glue_line_mm": self.sole.glue_line_mm.round(3).tolist(),
        }


def simulate_scan(
    seed: int,
    easy: bool = False,
    *,
    impostor: bool = False,
    without: frozenset[str] = frozenset(),
    pitch_mm: tuple[float, float] | None = None,
    margin_mm: float = 20,
    field_mm: tuple[float, float] = (0, 0),
    bond_length_mm: float | None = None,
    side: Side | None = None,
    take: int | None = None,
) -> SimulatedScan:
    """One scan, the same for the same arguments. `easy` is an ordinary adult sole on a belt, cleanly scanned.

    `without` names `FEATURES` to leave out; `margin_mm` is how much belt is seen round the sole, or more if that is
    needed to fill `field_mm`. `bond_length_mm` and `side` give the seed's style in another size or for the other foot.
    Each `take` lays the sole down at another yaw, of any angle, and scans it afresh.
    """
    chance = Chance(seed, without | (frozenset(FEATURES) - _EASY if easy else frozenset()))
    usual = easy or chance.maybe(0.7)
    body = random_body(chance, random_outline(chance, chance.between(215, 300) if usual else chance.between(105, 350)))
    if bond_length_mm:
        body = _graded(body, bond_length_mm / body.outline.length_mm)
    yaw_rad = chance.between(-0.35, 0.35) + np.pi * chance.count(0, 1)
    if chance.maybe(0.25) and not easy:
        yaw_rad = chance.between(0, 2 * np.pi)
    take_rng = None if take is None else np.random.default_rng([seed, take, 1])
    if take_rng:
        yaw_rad = take_rng.uniform(0, 2 * np.pi)
    turn = np.array([[np.cos(yaw_rad), np.sin(yaw_rad)], [-np.sin(yaw_rad), np.cos(yaw_rad)]])
    side = side or body.outline.side
    hand = 1 if side == body.outline.side else -1
    turn[0] *= hand
    outline_mm = (body.outline.points_mm + loops.outward_normals(body.outline.points_mm) * body.edge_mm[:, None])[::5]
    margins_mm = np.maximum((field_mm - np.ptp(outline_mm @ turn, axis=0)) / 2, margin_mm)
    low_mm, high_mm = (outline_mm @ turn).min(axis=0) - margins_mm, (outline_mm @ turn).max(axis=0) + margins_mm

    random_pitch_mm = _random_pitch_mm(chance, easy)
    pitch = np.array(pitch_mm or random_pitch_mm)
    x_mm, y_mm = np.meshgrid(*(np.arange(*span, dtype=np.float32) for span in zip(low_mm, high_mm, pitch, strict=True)))
    (xx, xy), (yx, yy) = turn.tolist()
    place = body.outline.locate(xx * x_mm + xy * y_mm, yx * x_mm + yy * y_mm)
    true_mm = (impostor_height_mm if impostor else detailed_height_mm)(chance, body, place).astype(np.float32)

    chance.rng = take_rng or chance.rng
    shift_mm = np.array([chance.between(-15, 15) - (low_mm[0] + high_mm[0]) / 2, chance.between(0, 400) - low_mm[1]])
    belt = np.array([*chance.rng.normal(0, 0.012, 2), chance.between(-20, 20)])
    belt_mm = (belt[0] * x_mm + belt[1] * y_mm + belt[2]).astype(np.float32)
    measured = HeightMap(_measured(chance, body, place, true_mm, pitch) + belt_mm, low_mm + shift_mm, np.diag(pitch))

    wall_mm = body.true_wall_mm()
    wall_mm[..., :2] = wall_mm[..., :2] @ turn
    wall_mm[..., 2] += wall_mm[..., :2] @ belt[:2] + belt[2]
    wall_mm[..., :2] += shift_mm
    surface = replace(measured, z_mm=np.where(true_mm > 0, true_mm + belt_mm, np.float32(np.nan)))
    length_mm = float(np.ptp(outline_mm[:, 1]))
    sole = Sole(wall_mm[::hand], (outline_mm @ turn + shift_mm)[::hand], surface, side, length_mm)
    return SimulatedScan(measured, sole, chance.features, impostor)


def true_sole(seed: int) -> Sole:
    """A random sole as a perfect scanner would measure it, on a coarse grid."""
    return simulate_scan(seed, pitch_mm=(1.0, 1.0), margin_mm=10).sole


def _graded(body: Body, scale: float) -> Body:
    """Another size: the plan and the bed are scaled; the wall, the rim and moulded details keep their measures."""
    outline = replace(body.outline, points_mm=body.outline.points_mm * scale)
    bed = Bed(body.bed.spine_y_mm * scale, body.bed.spine_z_mm * scale, body.bed.cross_slope, body.bed.mounds * scale)
    top_mm = body.wall.top_mm + (scale - 1) * body.bed.height_mm(*body.outline.points_mm.T)
    return Body(outline, bed, replace(body.wall, top_mm=top_mm), body.rim)


def _random_pitch_mm(chance: Chance, easy: bool) -> tuple[float, float]:
    if easy:
        return chance.between(0.35, 0.5), chance.between(0.4, 0.6)
    across_mm = chance.scale(0.1, 0.22) if chance.maybe(0.04) else chance.scale(0.22, 0.7)
    along_mm = float(np.clip(across_mm * chance.scale(0.9, 2.4), 0.2, 1))
    return (along_mm, across_mm) if chance.maybe(0.12) else (across_mm, along_mm)


def _measured(chance: Chance, body: Body, place: Place, true_mm: Floats, pitch_mm: Floats) -> Floats:
    """Heights above the belt as the scanner reports them."""
    z_mm = reflections.with_reflections(chance, body, place, true_mm, pitch_mm)
    belt = z_mm == 0
    z_mm = z_mm + belt * chance.scale(0.01, 0.2) * chance.blotches(z_mm.shape, pitch_mm, chance.scale(2, 40))
    z_mm = reflections.with_rim_gaps(chance, body, place, scanner.measure(chance, z_mm.astype(np.float32), pitch_mm))
    if chance.has("no-belt"):
        lowest_bed_mm = float(np.percentile(true_mm[place.outside_mm < -5], 5))
        z_mm[belt | (z_mm < lowest_bed_mm * chance.between(0, 0.7))] = np.nan
    return z_mm
