"""Heights in rows and columns, from files that store no scale. A row is one profile."""

import numpy as np

from gluepath.arrays import Floats, Image
from gluepath.scan.cloud import Scan
from gluepath.scan.formats.conventions import oriented_scan
from gluepath.scan.formats.limits import FormatError, MissingSettingError
from gluepath.scan.settings import ScannerSettings

# Keyence writes -999.9999. Rounded, or in a float32, it is still below this.
NO_RETURN_BELOW_MM = -999.99


def required_mm(settings: ScannerSettings, *names: str) -> list[float]:
    """The settings with these names, or an error that lists all that are missing."""
    values = {name: getattr(settings, name) for name in names}
    if missing := [name for name, value in values.items() if value is None]:
        options = " and ".join(f"--{name.removesuffix('_mm').replace('_', '-')}" for name in missing)
        keys = " and ".join(f"scanner.{name}" for name in missing)
        raise MissingSettingError(
            f"the file does not store its scale: give {options} in mm, or {keys} in the cell file"
        )
    for name, value in values.items():
        if not 0 < value < 1000:
            raise MissingSettingError(f"{name} must be above 0 and below 1000, not {value}")
    return list(values.values())


def grid_scan(values: Image, settings: ScannerSettings, zero_count: int = 0) -> Scan:
    """Floats are mm. Whole numbers are steps up from `zero_count`, and the least that the type holds is no return."""
    if values.dtype.kind == "f":
        x_pitch_mm, y_pitch_mm = required_mm(settings, "x_pitch_mm", "y_pitch_mm")
        z_mm = np.where(values < NO_RETURN_BELOW_MM, np.nan, values)
    elif values.dtype.kind in "iu" and values.itemsize > 1:
        x_pitch_mm, y_pitch_mm, z_step_mm = required_mm(settings, "x_pitch_mm", "y_pitch_mm", "z_step_mm")
        z_mm = (values.astype(np.float32) - zero_count) * z_step_mm
        z_mm[values == np.iinfo(values.dtype).min] = np.nan
    else:
        raise FormatError(f"heights must be 16-bit or wider, not {values.dtype}")
    rows, columns = values.shape
    y_mm = np.arange(rows)[:, None] * y_pitch_mm * settings.travel_sign
    return oriented_scan(grid_points(np.arange(columns) * x_pitch_mm, y_mm, z_mm), settings)


def grid_points(x_mm: Floats, y_mm: Floats, z_mm: Floats) -> Floats:
    """(rows, columns, 3) float32 from parts that broadcast to the shape of `z_mm`."""
    points_mm = np.empty((*z_mm.shape, 3), np.float32)
    with np.errstate(over="ignore", invalid="ignore"):
        points_mm[..., 2] = z_mm
        unseen = np.float32(0) * points_mm[..., 2]  # NaN where z is NaN or infinite, else 0
        for axis, part in enumerate((x_mm, y_mm, z_mm)):
            np.add(part, unseen, out=points_mm[..., axis])
    return points_mm
