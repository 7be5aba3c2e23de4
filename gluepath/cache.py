"""Vectors that are slow to work out, kept between runs in the user's cache folder, which may be deleted at any time."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from gluepath.arrays import Floats
from gluepath.errors import UsageError
from gluepath.files import write_atomically


def cached(name: str, size: int, work_out: Callable[[], Floats]) -> Floats:
    """`size` float32 values. `name` is a relative path that must change with everything that they depend on."""
    home = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or os.path.expanduser("~/.cache")  # noqa: PTH111 (Path.home raises for a service account)
    path = Path(home, "gluepath", name)
    with suppress(OSError):
        if path.stat().st_size == 4 * size:
            return np.fromfile(path, "<f4")
    values = work_out().astype("<f4")
    # A cache that cannot be written only costs time.
    with suppress(OSError, UsageError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, values.tobytes())
    return values
