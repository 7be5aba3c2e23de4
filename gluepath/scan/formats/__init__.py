"""Scan files. The suffix picks the reader, which is imported only when it is met."""

import os
import time
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from gluepath.errors import InputError, UsageError
from gluepath.scan.cloud import Scan
from gluepath.scan.formats.limits import FormatError, MissingSettingError
from gluepath.scan.formats.writing import cloud_bytes
from gluepath.scan.settings import ScannerSettings

__all__ = ["READERS", "cloud_bytes", "read_scan"]

_HERE = "gluepath.scan.formats"
# Each is a function (path, settings) -> Scan that applies the settings itself.
READERS = {
    ".pcd": f"{_HERE}.pcd:read_pcd",
    ".ply": f"{_HERE}.ply:read_ply",
    **dict.fromkeys((".xyz", ".txt", ".asc", ".csv", ".tsv", ".pts"), f"{_HERE}.text:read_text"),
    ".npy": f"{_HERE}.npy:read_npy",
    **dict.fromkeys((".tif", ".tiff", ".png"), f"{_HERE}.image:read_image"),
    **dict.fromkeys((".stl", ".obj"), f"{_HERE}.mesh:read_mesh"),
    ".gprec": "gluepath.live.recording:read_recording",
}


def read_scan(path: str | os.PathLike[str], settings: ScannerSettings | None = None) -> Scan:
    """Read a scan as millimetres with z up. Raises InputError, or UsageError if a setting that it needs is missing."""
    start = time.perf_counter()
    file = Path(path)
    try:
        size = file.stat().st_size
        if not file.is_file():
            raise FormatError("this is not a file")
        if file.suffix.lower() not in READERS:
            raise FormatError(f"not a known kind of scan; the name must end in one of {' '.join(READERS)}")
        if size == 0:
            raise FormatError("the file is empty")
        module, function = READERS[file.suffix.lower()].split(":")
        scan: Scan = getattr(import_module(module), function)(file, settings or ScannerSettings())
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from error
    except FormatError as error:
        raise InputError(f"{file}: {error}") from error
    except MissingSettingError as error:
        raise UsageError(f"{file}: {error}") from error
    return replace(scan, source=os.fspath(path), read_ms=(time.perf_counter() - start) * 1e3)
