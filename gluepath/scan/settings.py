"""What a scan does not say about itself."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ScannerSettings:
    """The `scanner` section of the cell file. None means unknown: nothing here is ever guessed."""

    # For height grids and images, which store no scale.
    x_pitch_mm: float | None = None
    y_pitch_mm: float | None = None
    z_step_mm: float | None = None
    # The sensor reports distance, which grows downward.
    z_down: bool = False
    mirror_x: bool = False
    # For profiles, live or recorded: y grows with the encoder count (1) or against it (-1).
    travel_sign: int = 1
    mm_per_tick: float | None = None
    # In place of an encoder: rows are placed by their time.
    belt_speed_mm_s: float | None = None
