"""Moving the line onto the measured rim, where the scan leaves no doubt about its top."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gluepath import loops
from gluepath.arrays import Floats
from gluepath.scan.heightmap import HeightMap
from gluepath.sole.sections import wall_of

_STEP_MM = 0.3
_OUTWARD_MM = np.arange(-5, 15) * _STEP_MM
_ON_LINE = 5
_ROUNDED_SHARE = 0.3
_SOLID_SAMPLES = 7  # 2 mm across the line
_SOLID_STATIONS = 9  # 11 mm along it
_MOST_LIFT_MM = 3.5


def onto_crest(levelled: HeightMap, wall_mm: Floats) -> Floats:
    """`wall_mm` as it is, unless the line is on a crest for much of the way round and falls short of it elsewhere.

    A dome on a steep wall has a shoulder that looks like the crease of a flat rim. The rest of the sole says which
    it is, and the network makes too little of that.
    """
    bond_mm, normals = wall_mm[:, 0], loops.outward_normals(wall_mm[:, 0])
    above_mm = levelled.sample_lines(bond_mm[:, :2], normals, _OUTWARD_MM) - bond_mm[:, 2:]
    seen = np.abs(above_mm) < 4
    share = loops.smooth(seen.astype(float), 2.5)
    above_mm = np.where(share > 0.5, loops.smooth(np.where(seen, above_mm, 0), 2.5) / np.maximum(share, 0.5), -4)
    top_mm = above_mm.max(axis=1)
    nearness = np.exp((above_mm - top_mm[:, None]) / 0.15)
    crest_mm = nearness @ _OUTWARD_MM / nearness.sum(axis=1)
    beyond = np.minimum(np.rint(crest_mm / _STEP_MM).astype(int) + _ON_LINE + 5, len(_OUTWARD_MM) - 1)
    fall_mm = top_mm - above_mm[np.arange(len(beyond)), beyond]
    domed = (fall_mm > 0.15) & (fall_mm < 1.5)
    on_crest = domed & (np.abs(crest_mm) < 0.6) & (top_mm - above_mm[:, _ON_LINE - 2] < 0.5)
    if on_crest.mean() < _ROUNDED_SHARE:
        return wall_mm
    at_shoulder = above_mm[:, _ON_LINE] - above_mm[:, 0] > 1.2
    short = domed & at_shoulder & (crest_mm > 0) & (crest_mm < 2.5)
    pull = short * np.clip((top_mm - above_mm[:, _ON_LINE] - 0.08) / 0.2, 0, 1)
    moves_mm = loops.smooth(pull[:, None] * np.column_stack([normals * crest_mm[:, None], top_mm.clip(0, 1)]), 3)
    return wall_of(np.concatenate([(bond_mm + moves_mm)[:, None], wall_mm], axis=1))


def out_of_solid(levelled: HeightMap, wall_mm: Floats) -> Floats:
    """`wall_mm`, lifted wherever the line runs under a surface that is too wide and too long to be a glint.

    The network takes a short, steep-sided tab on the rim for stray light, and would aim the nozzle into it.
    """
    bond_mm, outward_mm = wall_mm[:, 0], np.arange(1 - _SOLID_SAMPLES, _SOLID_SAMPLES) * _STEP_MM
    above_mm = levelled.sample_lines(bond_mm[:, :2], loops.outward_normals(bond_mm), outward_mm) - bond_mm[:, 2:]
    windows_mm = sliding_window_view(above_mm, _SOLID_SAMPLES, axis=1)
    seen = np.isfinite(windows_mm).mean(axis=2) > 0.5
    wide_mm = np.where(seen, np.fmin.reduce(windows_mm, axis=2), 0).max(axis=1)
    lift_mm = np.median([loops.ahead(wide_mm, k - _SOLID_STATIONS // 2) for k in range(_SOLID_STATIONS)], axis=0)
    return wall_mm + loops.smooth(lift_mm.clip(0, _MOST_LIFT_MM), 1.5)[:, None, None] * (0, 0, 1)
