"""Scans with known lines, prepared as the planner would prepare them and kept on disk for training."""

import io
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from gluepath import loops
from gluepath.arrays import Floats
from gluepath.errors import RefusedError
from gluepath.files import write_atomically
from gluepath.scan.heightmap import HeightMap
from gluepath.simulate.scene import simulate_scan
from gluepath.sole.find import Part, find_parts
from gluepath.sole.raster import MAX_DISTANCE_MM, PIXEL_MM, rasterise
from gluepath.teach.grading import nearest_outline

_IMPOSTOR_EVERY = 12


@dataclass(frozen=True)
class Example:
    """Heights are above the belt. The large arrays stay on disk until they are used."""

    stem: Path
    origin_mm: Floats
    steps_mm: Floats
    wall_mm: Floats
    impostor: bool
    length_pixels: int
    scarce: bool = False  # one of a user's few scans, and so worth varying further

    @property
    def levelled(self) -> HeightMap:
        return HeightMap(np.load(self.stem.with_suffix(".heights.npy"), mmap_mode="r"), self.origin_mm, self.steps_mm)

    @property
    def raster(self) -> Floats:
        """(2, rows, columns), cropped to the part: heights, and signed distance to the bond line."""
        return np.asarray(np.load(self.stem.with_suffix(".raster.npy")))


def load_example(stem: Path) -> Example:
    with np.load(stem.with_suffix(".npz")) as saved:
        arrays = saved["origin_mm"], saved["steps_mm"], saved["wall_mm"]
        return Example(stem, *arrays, bool(saved["impostor"]), int(saved["length_pixels"]))


def prepare_simulated(folder: Path, without: frozenset[str], seed: int) -> Path | None:
    """Simulate and prepare one example, unless that was done before. None if its sole cannot be found in one piece."""
    stem = folder / str(seed)
    if stem.with_suffix(".npz").exists():
        return stem
    simulated = simulate_scan(seed, impostor=seed % _IMPOSTOR_EVERY == 0, without=without, margin_mm=12)
    wall_mm = simulated.sole.wall_mm
    if not (part := part_round(simulated.height_map, wall_mm[:, 0])):
        return None
    if part.belt:
        wall_mm[..., 2] -= part.belt.z_mm(wall_mm[..., :2])
    return prepare(stem, part, wall_mm, simulated.impostor)


def part_round(height_map: HeightMap, line_mm: Floats) -> Part | None:
    """The part that this line lies on, if it is large enough to hold it."""
    try:
        parts = find_parts(height_map)
    except RefusedError:
        return None
    part = parts[nearest_outline([part.outline_mm for part in parts], line_mm)]
    return part if loops.area_mm2(part.outline_mm) >= 0.8 * loops.area_mm2(line_mm) else None


def prepare(stem: Path, part: Part, wall_mm: Floats, impostor: bool = False) -> Path:
    """`wall_mm` is the truth in the heights of `part.levelled`; NaN where a label does not give it."""
    raster = rasterise(part.levelled, part.outline_mm)
    cells = raster.to_cells(part.outline_mm)
    (left, top), (right, bottom) = (cells.min(axis=0) - 6).clip(0).astype(int), (cells.max(axis=0) + 7).astype(int)
    raster = raster.view(slice(top, bottom), slice(left, right))
    _save(stem.with_suffix(".heights.npy"), part.levelled.z_mm)
    _save(stem.with_suffix(".raster.npy"), np.stack([raster.z_mm, _signed_distance_mm(raster, wall_mm[:, 0, :2])]))
    # Written last: it marks the example as complete.
    np.savez(
        content := io.BytesIO(),
        origin_mm=part.levelled.origin_mm,
        steps_mm=part.levelled.steps_mm,
        wall_mm=wall_mm.astype(np.float32),
        impostor=impostor,
        length_pixels=raster.z_mm.shape[1],
    )
    write_atomically(stem.with_suffix(".npz"), content.getvalue())
    return stem


def _save(path: Path, array: Floats) -> None:
    np.save(path, array.astype(np.float32))


def _signed_distance_mm(raster: HeightMap, line_mm: Floats) -> Floats:
    from scipy.spatial import KDTree

    cells = raster.to_cells(loops.resample(line_mm, 0.25))
    corners = [np.rint(cells * 16).astype(np.int32)]
    blank = np.zeros(raster.z_mm.shape, np.uint8)
    distance_mm = (2.0 * cv2.fillPoly(blank.copy(), corners, 1, shift=4) - 1) * MAX_DISTANCE_MM
    near = cv2.polylines(blank, corners, True, 1, int(2 * MAX_DISTANCE_MM / PIXEL_MM) + 3, shift=4) > 0
    pixels = np.argwhere(near)[:, ::-1]
    nearest = KDTree(cells).query(pixels)[1]
    inward_mm = PIXEL_MM * np.sum((cells[nearest] - pixels) * loops.outward_normals(cells)[nearest], axis=1)
    distance_mm[near] = inward_mm.clip(-MAX_DISTANCE_MM, MAX_DISTANCE_MM)
    return distance_mm
