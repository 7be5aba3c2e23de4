"""Lays scans on an endless belt, for the emulators and for sim://."""

from collections.abc import Iterable, Sequence

import numpy as np

from gluepath.arrays import Floats
from gluepath.scan.belt import find_belt
from gluepath.scan.heightmap import HeightMap
from gluepath_drivers.emulators.conveyor import Lap

EMPTY_MM = 100.0


def lay_out(height_maps: Sequence[HeightMap], max_points: int) -> Lap:
    """Each scan follows a stretch of empty belt. Heights and x stay as they are, and so do a lone scan's points."""
    boxes_mm = [_box_mm(height_map) for height_map in height_maps]
    left_mm, right_mm = min(box[0, 0] for box in boxes_mm), max(box[1, 0] for box in boxes_mm)
    pitch_mm = min(_pitch_mm(height_map)[0] for height_map in height_maps)
    pitch_mm *= np.ceil(((right_mm - left_mm) / pitch_mm + 1) / max_points - 1e-4)
    x_mm = left_mm + pitch_mm * np.arange(max(int((right_mm - left_mm) / pitch_mm + 1.01), 2))

    scans = [_on_columns(height_map, x_mm) for height_map in height_maps]
    z_mm: list[Floats] = []
    steps_mm: list[float] = []
    middles = []
    for (_, _, after_last), (scan, before_this, _) in zip(scans[-1:] + scans[:-1], scans, strict=True):
        step_mm = scan.steps_mm[1, 1]
        # The belt runs on from where one scan leaves it to where the next takes it up.
        start = np.where(np.isnan(after_last) | np.isnan(before_this), before_this, after_last)
        z_mm += [np.linspace(start, before_this, round(EMPTY_MM / step_mm)), scan.z_mm]
        middles.append(len(steps_mm) + len(z_mm[-2]) + len(scan.z_mm) // 2)
        steps_mm += [step_mm] * (len(z_mm[-2]) + len(scan.z_mm))
    return Lap(x_mm, np.concatenate(z_mm, dtype=np.float32), np.array(steps_mm), middles)


def _box_mm(height_map: HeightMap) -> Floats:
    corners_mm = height_map.to_mm(
        np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * (np.array(height_map.z_mm.shape) - 1.0)[::-1]
    )
    return np.array([corners_mm.min(axis=0), corners_mm.max(axis=0)])


def _pitch_mm(height_map: HeightMap) -> Floats:
    """Along x, then along y, or as near as a turned grid comes."""
    return height_map.pitch_mm[:: 1 if abs(height_map.steps_mm[0, 0]) >= abs(height_map.steps_mm[0, 1]) else -1]


def _on_columns(height_map: HeightMap, x_mm: Floats) -> tuple[HeightMap, Floats, Floats]:
    """The scan on these columns, and the belt's profile before and after it: NaN if the belt was cut away."""
    (_, first_mm), (_, last_mm) = _box_mm(height_map)
    steps_mm = np.diag([x_mm[1] - x_mm[0], _pitch_mm(height_map)[1]])
    shape = round((last_mm - first_mm) / steps_mm[1, 1]) + 1, len(x_mm)
    scan = height_map.regrid(np.array([x_mm[0], first_mm]), steps_mm, shape)
    belt = find_belt(height_map)
    before, after = (
        belt.z_mm(np.column_stack([x_mm, np.full_like(x_mm, y_mm)])) if belt else np.full_like(x_mm, np.nan)
        for y_mm in (first_mm, last_mm)
    )
    return scan, before, after


def simulated_scans(seeds: Iterable[int]) -> list[HeightMap]:
    from gluepath.simulate.scene import simulate_scan

    return [simulate_scan(seed, easy=True).height_map for seed in seeds]
