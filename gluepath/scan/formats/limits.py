"""What every reader checks before it allocates."""

MAX_POINTS = 100_000_000


class FormatError(Exception):
    """What is wrong with a file. `read_scan` adds the file's name."""


class MissingSettingError(Exception):
    """What the user must supply before a file can be read. `read_scan` adds the file's name."""


def check_point_count(count: int) -> None:
    if count > MAX_POINTS:
        raise FormatError(f"{count:,} points are more than the limit of {MAX_POINTS:,}")
    if count == 0:
        raise FormatError("the file holds no points")


def check_complete(promised: int, held: int, what: str) -> None:
    if held < promised:
        raise FormatError(f"the file is truncated: its header promises {promised:,} {what} but it holds {held:,}")
