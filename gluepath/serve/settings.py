"""The `service` section of the cell file."""

from dataclasses import dataclass

from gluepath.errors import UsageError
from gluepath.ranges import Checked, within


@dataclass(frozen=True)
class ServiceSettings(Checked):
    scanner: str | None = None  # a URL
    # Each is a port on loopback, or HOST:PORT.
    http: str = "8750"
    modbus: str | None = None
    line: str | None = None
    allowed_clients: tuple[str, ...] = ()
    host_names: tuple[str, ...] = ()
    # How far the belt may carry a sole past the laser before its path is withdrawn.
    work_window_mm: float | None = within(50, 1e5, None)
    trigger_timeout_s: float = within(0.1, 1e6, 60.0)
    data: str | None = None  # the folder of the job log and the kept scans
    scan_budget_mb: float = within(0, 1e8, 2000.0)
    max_upload_mb: float = within(1, 4000, 256.0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.modbus or self.line) and self.work_window_mm is None:
            raise UsageError("modbus and line need work_window_mm: how far past the laser a sole can still be glued")
