"""What every scanner delivers."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

MAX_POINTS = 16_384
COUNTER_SPAN = 2**32


@dataclass(frozen=True)
class Profiles:
    """N >= 1 profiles of W points, in the scanner's own x and z."""

    x_mm: Array  # float32: (W,) if all profiles share it, else (N, W)
    z_mm: Array  # (N, W) float32; NaN where there was no return
    frame: Array  # (N,) int64: goes up by one with each profile measured, and may wrap at 2**32
    encoder: Array | None = None  # (N,) int64, as the scanner counts
    time_s: Array | None = None  # (N,) float64, by the scanner's clock
    encoder_span: int = COUNTER_SPAN  # the encoder count wraps after this many ticks

    def __len__(self) -> int:
        return len(self.frame)

    def __getitem__(self, rows: slice | Array) -> "Profiles":
        return replace(self, **{name: values[rows] for name, values in self.per_profile().items()})

    @property
    def valid(self) -> Array:
        return np.isfinite(self.z_mm)

    def per_profile(self) -> dict[str, Any]:
        """The fields that have a row for each profile."""
        x_mm = self.x_mm if self.x_mm.ndim == 2 else None
        fields = {"x_mm": x_mm, "z_mm": self.z_mm, "frame": self.frame, "encoder": self.encoder, "time_s": self.time_s}
        return {name: values for name, values in fields.items() if values is not None}


def merged(batches: Iterable[Profiles]) -> list[Profiles]:
    """The same profiles in as few batches as their layouts allow."""
    result = []
    for _, alike in groupby(batches, _layout):
        first, *others = group = list(alike)
        if others:
            fields: dict[str, Any] = {
                name: np.concatenate([getattr(one, name) for one in group]) for name in first.per_profile()
            }
            first = replace(first, **fields)
        result.append(first)
    return result


def wrapped(difference: Any, span: int = COUNTER_SPAN) -> Any:
    """The shortest signed way between two readings of a counter that wraps."""
    return (difference + span // 2) % span - span // 2


def scaled(counts: Array, mm_per_count: float, offset_mm: float, invalid: Array) -> Array:
    """Raw counts as float32 millimetres, NaN where `invalid`."""
    mm: Array = counts * np.float32(mm_per_count)
    mm = mm.astype(np.float32, copy=False)
    if offset_mm:
        mm += np.float32(offset_mm)
    np.copyto(mm, np.nan, where=invalid)
    return mm


def _layout(batch: Profiles) -> object:
    shared_x = batch.x_mm.tobytes() if batch.x_mm.ndim == 1 else None
    return batch.z_mm.shape[1], shared_x, batch.encoder is None, batch.time_s is None, batch.encoder_span
