"""Label folders. Each sole has a picture, a LabelMe polygon, and a `.scan.npz` that ties both to millimetres."""

import io
import zipfile
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from gluepath import loops
from gluepath.arrays import Floats, Image
from gluepath.errors import InputError, UsageError
from gluepath.files import write_atomically
from gluepath.report import relief
from gluepath.result import SoleResult
from gluepath.scan.heightmap import HeightMap
from gluepath.teach.labelme import Polygon

FORMAT = 1
SCAN_SUFFIX = ".scan.npz"
PIXEL_MM = 0.2


@dataclass(frozen=True)
class Backing:
    """What lies behind a label's picture."""

    height_map: HeightMap  # the whole scan
    outline_mm: Floats  # of the sole in the picture
    pixel_to_mm: Floats  # (3, 2): LabelMe's [x, y, 1] @ this is the scan's x, y
    picture_size: tuple[int, int]
    proposed_pixels: Floats
    trusted: bool  # whether the proposal came from an accepted sole

    def to_mm(self, pixels: Floats) -> Floats:
        line_mm: Floats = pixels @ self.pixel_to_mm[:2] + self.pixel_to_mm[2]
        return line_mm

    def to_bytes(self) -> bytes:
        arrays = vars(self) | vars(self.height_map) | {"format": FORMAT}
        del arrays["height_map"]
        np.savez_compressed(content := io.BytesIO(), allow_pickle=False, **arrays)
        return content.getvalue()


def read_backing(file: Path) -> Backing:
    try:
        with np.load(file) as saved:
            if saved["format"] != FORMAT:
                raise InputError(f"{file} has label format {saved['format']}; this version reads format {FORMAT}")
            height_map = HeightMap(saved["z_mm"], saved["origin_mm"], saved["steps_mm"])
            width, height = saved["picture_size"].tolist()
            return Backing(
                height_map,
                saved["outline_mm"],
                saved["pixel_to_mm"],
                (width, height),
                saved["proposed_pixels"],
                bool(saved["trusted"]),
            )
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"cannot read {file}, which ties the label to its scan: run gluepath label again") from error


def picture_of(height_map: HeightMap, outline_mm: Floats) -> tuple[Image, HeightMap]:
    """The sole lying lengthwise, shaded, and the grid of the picture's pixels."""
    centre_mm, axes, size_mm = relief.framed(outline_mm, 12)
    grid = relief.fitted(height_map, centre_mm, axes, size_mm, min(int(size_mm.max() / PIXEL_MM), 4000))
    return relief.shaded(grid, relief.height_range_mm(grid.z_mm)), grid


def write_label(stem: Path, height_map: HeightMap, found: SoleResult, line_mm: Floats, line: str) -> bool:
    """Returns False, having changed no label, if this sole has one already."""
    label, picture, scan = (stem.with_name(stem.name + suffix) for suffix in (".json", ".png", SCAN_SUFFIX))
    if label.exists() and scan.exists():
        if not np.array_equal(read_backing(scan).height_map.z_mm, height_map.z_mm, equal_nan=True):
            raise UsageError(f"{label} belongs to another scan of the same name: rename this one")
        return False
    if not label.exists() and not scan.exists() and picture.exists():
        raise UsageError(f"{picture} exists, and is not a label's picture: choose another -o")
    assert found.trace.outline_mm is not None
    image, grid = picture_of(height_map, found.trace.outline_mm)
    pixels = (grid.to_cells(loops.resample(line_mm[:, :2], 0.5)) + 0.5).astype(np.float32)
    # Few enough corners to drag, and still within 0.1 mm of the line.
    corners = cv2.approxPolyDP(pixels, 0.1 / grid.pitch_mm[0], closed=True)[:, 0].astype(float).round(2)
    pixel_to_mm = np.vstack([grid.steps_mm, grid.to_mm(np.full(2, -0.5))])
    size = image.shape[1], image.shape[0]
    backing = Backing(height_map, found.trace.outline_mm, pixel_to_mm, size, corners, found.status == "ok")
    write_atomically(scan, backing.to_bytes())
    write_atomically(picture, relief.png_bytes(image))
    if label.exists():
        return False
    write_atomically(label, Polygon(line, corners, size).to_bytes(picture.name))
    return True


def proposed_line_mm(found: SoleResult, glue_from_wall: bool) -> Floats | None:
    """The line as far as the planner got, or failing that the outline. None if there was no part at all."""
    if found.sole:
        return found.sole.glue_line_mm if glue_from_wall else found.sole.bond_line_mm
    if found.trace.line_mm is not None or found.trace.outline_mm is None:
        return found.trace.line_mm
    return loops.smooth(found.trace.outline_mm, 3)
