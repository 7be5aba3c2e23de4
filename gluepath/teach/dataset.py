"""Reading a folder that `gluepath label` or `gluepath simulate` wrote."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely

from gluepath import loops
from gluepath.arrays import Floats, as_complex
from gluepath.errors import InputError
from gluepath.scan.formats import read_scan
from gluepath.scan.grid import to_height_map
from gluepath.scan.heightmap import HeightMap
from gluepath.teach.labelme import CHECKED, read_json, read_polygon
from gluepath.teach.labels import SCAN_SUFFIX, read_backing

_TRUTH_SUFFIX = ".truth.json"
_OFF_THE_SOLE_MM = 3.0
_MOST_UNSEEN_SHARE = 0.1


@dataclass(frozen=True)
class Labelled:
    name: str
    line: str  # "bond" or "glue"
    line_mm: Floats  # (N, 2), counter-clockwise
    glue_line_mm: Floats | None  # (N, 3) from a simulation, (N, 2) from a label of it, or not known
    load: Callable[[], HeightMap]


def read_folder(folder: Path) -> list[Labelled]:
    """Raises one `InputError` that names every bad label, so that they can be mended in one go."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    found, faults = [], []
    for file in sorted(folder.iterdir()):
        try:
            if file.name.lower().endswith(_TRUTH_SUFFIX):
                found.append(_simulated(file))
            elif file.suffix.lower() == ".json" and _is_label(file) and (labelled := _drawn(file)):
                found.append(labelled)
        except InputError as error:
            faults.append(str(error))
    if faults:
        raise InputError("\n".join(faults))
    if not found:
        raise InputError(f"{folder} holds no labels to use: gluepath label and gluepath simulate write them")
    for other in found:
        if other.line != found[0].line:
            raise InputError(f"{folder} mixes labels: {found[0].name} is a {found[0].line} line, {other.name} is not")
    return found


def _is_label(file: Path) -> bool:
    return not file.name.startswith(".") and any(file.with_suffix(suffix).exists() for suffix in (".png", SCAN_SUFFIX))


def _simulated(file: Path) -> Labelled:
    name = file.name[: -len(_TRUTH_SUFFIX)]
    match read_json(file):
        case {"format": 1, "bond_line_mm": [[_, _, _], *_] as bond, "glue_line_mm": [[_, _, _], *_] as glue}:
            scan = file.with_name(f"{name}.pcd")
        case _:
            raise InputError(f"{file} is not a truth file of format 1, as gluepath simulate writes")
    try:
        line_mm, glue_mm = loops.counter_clockwise(np.array(bond, float)[:, :2]), np.array(glue, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{file}: each point of a line must be three numbers") from error
    return Labelled(name, "bond", line_mm, glue_mm, lambda: to_height_map(read_scan(scan)))


def _drawn(file: Path) -> Labelled | None:
    polygon, backing = read_polygon(file), read_backing(scan := file.with_suffix(SCAN_SUFFIX))
    if polygon.picture_size != backing.picture_size:
        raise InputError(f"{file} was drawn on a resized or cropped picture, so its millimetres are lost")
    untouched = polygon.pixels.shape == backing.proposed_pixels.shape
    if untouched and np.allclose(polygon.pixels, backing.proposed_pixels) and not (backing.trusted or polygon.checked):
        print(f"{file} is left out: its sole was refused; correct the line, or tick '{CHECKED}'", file=sys.stderr)
        return None
    line_mm = loops.counter_clockwise(backing.to_mm(polygon.pixels))
    sole = shapely.Polygon(backing.outline_mm).buffer(0).buffer(20).buffer(_OFF_THE_SOLE_MM - 20)
    if _runs_off(line_mm, sole, backing.height_map):
        raise InputError(f"{file}: the polygon is misplaced: it runs off the sole")
    if loops.area_mm2(line_mm) < 0.25 * sole.area or _has_shortcut(line_mm):
        raise InputError(f"{file}: the polygon is misplaced or open: it does not go all the way round the sole")
    line_mm = loops.resample(line_mm, 0.8)
    glue_mm = line_mm if polygon.line == "glue" else None
    return Labelled(file.stem, polygon.line, line_mm, glue_mm, lambda: read_backing(scan).height_map)


def _runs_off(corners_mm: Floats, sole: shapely.Geometry, height_map: HeightMap) -> bool:
    """Rim that was not seen leaves a notch in the outline, and the line may cross that for a short way."""
    line_mm = loops.resample(corners_mm, 1.0)
    outside = ~shapely.contains_xy(sole, line_mm[:, 0], line_mm[:, 1])
    seen = np.isfinite(height_map.sample(line_mm))
    return bool((outside & seen).any() or outside.mean() > _MOST_UNSEEN_SHARE)


def _has_shortcut(corners_mm: Floats) -> bool:
    """A polygon that was left unfinished is closed by one long side, which leaves the line at a sharp angle."""
    sides = as_complex(np.roll(corners_mm, -1, axis=0) - corners_mm)
    sharp = np.abs(np.angle(sides / np.roll(sides, 1))) > np.radians(50)
    return bool(np.any((np.abs(sides) > 35) & sharp & np.roll(sharp, -1)))
