"""Settings that check their own numbers, whether they come from a file or from Python."""

from dataclasses import MISSING, dataclass, field, fields
from typing import Any

from gluepath.errors import UsageError


def within(low: float, high: float, default: object = MISSING) -> Any:
    """A field of a `Checked` dataclass: a number, or a tuple of numbers, from `low` to `high`."""
    return field(default=default, metadata={"range": (low, high)})


def check_range(name: str, value: float | None, low: float, high: float) -> None:
    if value is not None and not low <= value <= high:
        raise UsageError(f"{name} must be from {low:g} to {high:g}, not {value}")


@dataclass(frozen=True)
class Checked:
    def __post_init__(self) -> None:
        for setting in fields(self):
            if "range" in setting.metadata:
                value = getattr(self, setting.name)
                for number in value if isinstance(value, tuple) else (value,):
                    check_range(setting.name, number, *setting.metadata["range"])
