"""gluepath turns a line-laser scan of a shoe sole into the path on which a robot sprays cement."""

from importlib import import_module
from typing import TYPE_CHECKING

from gluepath.errors import GluepathError, InputError, RefusedError, ScannerError, UsageError

if TYPE_CHECKING:
    from gluepath.planner import Planner
    from gluepath.result import Pass, Result, SoleResult, Waypoint
    from gluepath.scan.cloud import Scan
    from gluepath.scan.formats import read_scan
    from gluepath.scan.settings import ScannerSettings

__all__ = [
    "GluepathError",
    "InputError",
    "Pass",
    "Planner",
    "RefusedError",
    "Result",
    "Scan",
    "ScannerError",
    "ScannerSettings",
    "SoleResult",
    "UsageError",
    "Waypoint",
    "read_scan",
]

_HOMES = {
    "Pass": "result",
    "Planner": "planner",
    "Result": "result",
    "Scan": "scan.cloud",
    "ScannerSettings": "scan.settings",
    "SoleResult": "result",
    "Waypoint": "result",
    "read_scan": "scan.formats",
}


def __getattr__(name: str) -> object:
    # Imported on first use, so that `gluepath --help` does not wait for NumPy.
    if name not in _HOMES:
        raise AttributeError(f"module 'gluepath' has no attribute {name!r}")
    return getattr(import_module(f"gluepath.{_HOMES[name]}"), name)
