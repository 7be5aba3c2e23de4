"""Reading a wall off cross-sections, for lines whose wall no network has measured."""

import numpy as np

from gluepath import loops
from gluepath.arrays import Floats
from gluepath.scan.heightmap import HeightMap
from gluepath.sole.shape import WALL_INSETS_MM

_INWARD_MM = np.arange(0, 20, 0.25)


def wall_of(sections_mm: Floats) -> Floats:
    """`Sole.wall_mm` from (N, M, 3) cross-sections that start on the line and run inward."""
    reach_mm = np.maximum.accumulate(np.linalg.norm(sections_mm - sections_mm[:, :1], axis=2), axis=1)
    after = (reach_mm[:, :, None] < WALL_INSETS_MM).sum(axis=1).clip(1, reach_mm.shape[1] - 1)
    row = np.arange(len(reach_mm))[:, None]
    share = (WALL_INSETS_MM - reach_mm[row, after - 1]) / (reach_mm[row, after] - reach_mm[row, after - 1] + 1e-12)
    start_mm, end_mm = sections_mm[row, after - 1], sections_mm[row, after]
    wall_mm: Floats = start_mm + share[..., None] * (end_mm - start_mm)
    return wall_mm


def surface_wall_mm(levelled: HeightMap, line_mm: Floats, known_mm: Floats | None = None) -> Floats:
    """`Sole.wall_mm` for a counter-clockwise line in plan, from the measured heights.

    `known_mm` is a measured wall with a section through each point of the line. Where it reaches it is used instead,
    since it is bridged across slots and shadows.
    """
    inward = -loops.outward_normals(loops.smooth(line_mm, 1))
    z_mm = _carried_outward(levelled.sample_lines(line_mm, inward, _INWARD_MM))
    seen = np.flatnonzero(np.isfinite(z_mm[:, 0]))
    if not len(seen):
        seen, z_mm = np.zeros(1, int), np.zeros_like(z_mm)
    z_mm = steadied(
        np.column_stack([np.interp(range(len(z_mm)), seen, ring[seen], period=len(z_mm)) for ring in z_mm.T])
    )
    if known_mm is not None:
        depths_mm = np.maximum.accumulate(np.sum((known_mm[..., :2] - line_mm[:, None]) * inward[:, None], axis=2), 1)
        for section_mm, depth_mm, wall_mm in zip(z_mm, depths_mm, known_mm, strict=True):
            known = np.interp(_INWARD_MM, depth_mm, wall_mm[:, 2], left=np.nan, right=np.nan)
            np.copyto(section_mm, known, where=np.isfinite(known))
        z_mm = loops.smooth(z_mm, 1.5)
    return wall_of(np.dstack([line_mm[:, None] + inward[:, None] * _INWARD_MM[:, None], z_mm]))


def steadied(values_mm: Floats) -> Floats:
    """Per-point values (N, ...): a running median of 15 points round the loop, then smoothed."""
    wrapped = values_mm[np.arange(-7, len(values_mm) + 7) % len(values_mm)]
    return loops.smooth(np.median(np.lib.stride_tricks.sliding_window_view(wrapped, 15, axis=0), axis=-1), 1.5)


def _carried_outward(z_mm: Floats) -> Floats:
    """What a wall hides from the camera is bed, so a gap takes the height at its inner end if it has one."""
    for _ in range(2):
        z_mm = z_mm[:, ::-1]
        last_seen = np.maximum.accumulate(np.isfinite(z_mm) * np.arange(z_mm.shape[1]), axis=1)
        z_mm = np.take_along_axis(z_mm, last_seen, axis=1)
    return z_mm
