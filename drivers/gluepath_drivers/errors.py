"""Every failure of a driver or an emulator that is not a bug."""


class DriverError(Exception):
    """The message is one line that names the cause and, where there is one, the remedy."""


class SetupError(DriverError):
    """A URL or a setting that cannot work."""


class LinkError(DriverError):
    """A scanner that refused, failed or fell silent."""
