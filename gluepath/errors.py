"""Every failure that is not a bug, with the exit status that reports it."""


class GluepathError(Exception):
    """The message is one line that names the cause and, where there is one, the remedy."""

    exit_status = 1


class UsageError(GluepathError):
    """Bad arguments or settings."""

    exit_status = 2


class InputError(GluepathError):
    """A file that cannot be read as what it should be."""

    exit_status = 3


class RefusedError(GluepathError):
    """A sole that cannot be glued with confidence. `code` is stable; `at_mm` is the x, y of the trouble, if local."""

    exit_status = 4

    def __init__(self, code: str, reason: str, at_mm: tuple[float, float] | None = None) -> None:
        super().__init__(reason)
        self.code = code
        self.reason = reason
        self.at_mm = at_mm


class ScannerError(GluepathError):
    """A scanner or server that failed or fell silent."""

    exit_status = 5
