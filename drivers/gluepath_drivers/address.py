"""Scanner URLs: SCHEME://PLACE?OPTION=VALUE&..."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit

from gluepath_drivers.errors import SetupError


@dataclass(frozen=True)
class Address:
    url: str
    scheme: str
    place: str  # as typed, so that it can be a Windows path
    options: Mapping[str, str]

    @classmethod
    def parse(cls, url: str) -> "Address":
        scheme, separator, rest = url.partition("://")
        if not separator:
            raise SetupError(f"{url!r} is not a scanner URL, such as gocator://HOST or sim://")
        place, _, query = rest.partition("?")
        return cls(url, scheme.lower(), place, dict(parse_qsl(query, keep_blank_values=True)))

    def allow(self, options: Collection[str]) -> None:
        if unknown := self.options.keys() - set(options):
            raise SetupError(f"{self.url}: unknown option {min(unknown)!r}; there are {', '.join(sorted(options))}")

    def endpoint(self, default_port: int, option: str | None = None) -> tuple[str, int]:
        """The host and port of the URL, or of one of its options."""
        try:
            parts = urlsplit("//" + (self.options[option] if option else self.place))
            host, port = parts.hostname or "", default_port if parts.port is None else parts.port
            host.encode("idna")
        except ValueError as error:
            raise SetupError(f"{self.url}: not a valid HOST[:PORT]") from error
        if not host or not port:
            raise SetupError(f"{self.url}: give HOST[:PORT]; no address is assumed")
        return host, port

    def number(self, option: str, default: float, least: float = 1e-6, most: float = 2.0**32) -> float:
        if option not in self.options:
            return default
        try:
            value = float(self.options[option])
        except ValueError:
            value = math.nan
        if not least <= value <= most:
            raise SetupError(f"{self.url}: {option} must be a number from {least:g} to {most:g}")
        return value
