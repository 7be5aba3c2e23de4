"""Scans of what goes wrong on a line, and of several soles at once, made by editing simulated scans."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gluepath import loops
from gluepath.arrays import Floats
from gluepath.scan.heightmap import HeightMap
from gluepath.simulate.scene import SimulatedScan
from gluepath.sole.shape import Sole


def side_by_side(soles: Sequence[Sole], gap_mm: float, stagger_mm: float = 0, belt: bool = True) -> HeightMap:
    """Each sole `gap_mm` to the right of the one before and `stagger_mm` ahead. In a negative gap it lies on top."""
    shifts_mm, outlines_mm = [np.zeros(2)], [soles[0].outline_mm]
    for sole in soles[1:]:
        shift_mm = outlines_mm[-1].mean(axis=0) - sole.outline_mm.mean(axis=0) + (0, stagger_mm)
        apart_mm = outlines_mm[-1][:, None] - (sole.outline_mm + shift_mm)
        shift_mm[0] += apart_mm[np.abs(apart_mm[..., 1]) < 1, 0].max() + gap_mm
        shifts_mm.append(shift_mm)
        outlines_mm.append(sole.outline_mm + shift_mm)
    low_mm, high_mm = np.vstack(outlines_mm).min(axis=0) - 25, np.vstack(outlines_mm).max(axis=0) + 25
    steps_mm = np.eye(2) / 2
    columns, rows = (2 * (high_mm - low_mm)).astype(int)
    z_mm = np.zeros((rows, columns), np.float32)
    for sole, shift_mm in zip(soles, shifts_mm, strict=True):
        own_mm = sole.surface.regrid(low_mm - shift_mm, steps_mm, (rows, columns)).z_mm
        own_mm += 5 - np.nanmin(own_mm)
        covered = np.isfinite(own_mm)
        lift_mm = z_mm[covered].max() if gap_mm < -2 else 0
        z_mm[covered] = own_mm[covered] + lift_mm
    if not belt:
        z_mm[z_mm == 0] = np.nan
    z_mm += np.random.default_rng(0).normal(0, 0.03, (rows, columns))
    return HeightMap(z_mm, low_mm, steps_mm)


def without_belt(simulated: SimulatedScan) -> SimulatedScan:
    z_mm = np.where(np.isnan(simulated.sole.surface.z_mm), np.float32(np.nan), simulated.height_map.z_mm)
    return replace(simulated, height_map=replace(simulated.height_map, z_mm=z_mm))


def cut_short(simulated: SimulatedScan, edge: int, depth_mm: float) -> HeightMap:
    """The scan ends `depth_mm` inside the bond line, at its left, near, right or far `edge` (0 to 3)."""
    height_map, axis = simulated.height_map, edge % 2
    cells = height_map.to_cells(simulated.sole.bond_line_mm[:, :2])[:, axis]
    depth = depth_mm / height_map.pitch_mm[axis]
    kept = slice(int(cells.min() + depth), None) if edge < 2 else slice(int(cells.max() - depth))
    return height_map.view(kept, slice(None)) if axis else height_map.view(slice(None), kept)


def with_rim_hidden(simulated: SimulatedScan, share: float, length_mm: float) -> HeightMap:
    """No return from `length_mm` of the rim, `share` of the way round from the heel, nor from 10 mm either side."""
    line_mm = loops.resample(simulated.sole.bond_line_mm[:, :2], 0.5)
    line_mm = np.roll(line_mm, int(length_mm - share * len(line_mm)), axis=0)
    hidden = _nearest(simulated.height_map, line_mm, line_mm[int(length_mm)], length_mm / 2 + 10) < 2 * length_mm
    return replace(simulated.height_map, z_mm=np.where(hidden, np.float32(np.nan), simulated.height_map.z_mm))


def with_object_on_rim(simulated: SimulatedScan, share: float, radius_mm: float) -> HeightMap:
    """A disc lies on the rim, `share` of the way round from the heel."""
    line_mm, height_map = simulated.sole.bond_line_mm, simulated.height_map
    centre_mm = line_mm[int(share * len(line_mm))]
    under = np.linalg.norm(line_mm[:, :2] - centre_mm[:2], axis=1) < radius_mm
    disc = np.linalg.norm(_cell_centres_mm(height_map) - centre_mm[:2], axis=2) < radius_mm
    return replace(height_map, z_mm=np.where(disc, np.float32(line_mm[under, 2].max() + 4), height_map.z_mm))


def _cell_centres_mm(height_map: HeightMap) -> Floats:
    return replace(height_map, z_mm=np.zeros_like(height_map.z_mm)).to_points()[..., :2]


def _nearest(height_map: HeightMap, line_mm: Floats, centre_mm: Floats, radius_mm: float) -> Floats:
    """For cells within `radius_mm` of a centre and 10 mm of the line, the index of the line's nearest point."""
    from scipy.spatial import KDTree

    xy_mm = _cell_centres_mm(height_map)
    near = np.linalg.norm(xy_mm - centre_mm, axis=2) < radius_mm
    index = np.full(near.shape, np.inf)
    index[near] = KDTree(line_mm).query(xy_mm[near], distance_upper_bound=10)[1]
    return index
