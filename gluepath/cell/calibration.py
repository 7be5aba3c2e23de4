"""A scanner-to-robot transform, and its file."""

import json
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gluepath.arrays import Floats
from gluepath.errors import UsageError
from gluepath.path.rotations import rigid_from_rows
from gluepath.scan.settings import ScannerSettings

FORMAT = 1
SAME_AS_SCANNER = "same-as-scanner"
MAX_BYTES = 1_000_000


@dataclass(frozen=True)
class Calibration:
    scan_to_robot: Floats  # (4, 4), for a sole that the belt has not moved
    name: str

    @classmethod
    def of(cls, scan_to_robot: Floats) -> "Calibration":
        """Named after its numbers, so that a result can say which one it was made under."""
        numbers = json.dumps((np.round(scan_to_robot, 6) + 0.0).tolist())
        return cls(scan_to_robot, f"{zlib.crc32(numbers.encode()):08x}")

    def to_bytes(self, scanner: ScannerSettings, residuals_mm: dict[str, float]) -> bytes:
        content = {
            "format": FORMAT,
            "scan_to_robot": self.scan_to_robot.tolist(),
            "scanner": scanner_axes(scanner),
            "residuals_mm": {name: round(mm, 4) for name, mm in residuals_mm.items()},
        }
        return (json.dumps(content, indent=1) + "\n").encode()


def scanner_axes(scanner: ScannerSettings) -> dict[str, Any]:
    """The settings that decide which way a scan's axes point."""
    return {"mirror_x": scanner.mirror_x, "z_down": scanner.z_down, "travel_sign": scanner.travel_sign}


def check_axes(then: dict[str, Any], scanner: ScannerSettings, what: str, remedy: str) -> None:
    for key, now in scanner_axes(scanner).items():
        if then.get(key) != now:
            raise UsageError(f"{what} was made with another scanner.{key} than the cell file has; {remedy}")


def read_calibration(path: Path, scanner: ScannerSettings) -> Calibration:
    try:
        with path.open("rb") as file:
            content = json.loads(file.read(MAX_BYTES))
        if content["format"] != FORMAT:
            raise UsageError(f"{path} is not in format {FORMAT}, the only one that this gluepath reads; upgrade it")
        check_axes(content["scanner"], scanner, f"the calibration {path}", "calibrate again")
        return Calibration.of(rigid_from_rows(content["scan_to_robot"]))
    except OSError as error:
        raise UsageError(f"cannot read the calibration {path}: {error.strerror}") from error
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError) as error:
        raise UsageError(f"{path} is damaged or is not a calibration; write it with gluepath calibrate") from error
