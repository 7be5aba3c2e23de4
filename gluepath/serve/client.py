"""Sends a scan to a running service. It starts for every sole, so it imports only the standard library."""

import json
import os
import zlib
from collections.abc import Mapping
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

from gluepath.errors import GluepathError, InputError, ScannerError, UsageError

VERSION = 1
MAX_QUERY_BYTES = 30_000


class SettingsError(UsageError):
    """The server refuses the settings, whatever the scan."""


# What the HTTP status of an answer with a `detail` means. Any other is the server's fault.
ERRORS: dict[int, type[GluepathError]] = {400: SettingsError, 409: UsageError, 422: InputError, 500: GluepathError}


class Client:
    def __init__(self, url: str, timeout_s: float) -> None:
        self._url, self._timeout_s = url, min(timeout_s, 1e6)
        try:
            parts = urlsplit(url)
            self._host, self._port = (parts.hostname or "").encode("idna").decode(), parts.port or 80
            if parts.scheme != "http" or not self._host or parts.path.strip("/") or parts.query or " " in url:
                raise ValueError
        except ValueError as error:
            raise UsageError(f"--server needs a URL such as http://127.0.0.1:8750, not {url!r}") from error

    def plan(self, scan: Path, options: Mapping[str, object]) -> dict[str, Any]:
        """The answer to POST /jobs. Raises what a local run would, or ScannerError."""
        query = urlencode({"name": scan, **options}, doseq=True, errors="surrogateescape")
        if len(query) > MAX_QUERY_BYTES:
            raise SettingsError("the recipe file is too long to send; name it in the server's cell file")
        try:
            if scan.stat() and not scan.is_file():
                raise InputError(f"{scan}: this is not a file")
            file = scan.open("rb")
        except OSError as error:
            raise InputError(f"cannot read {scan}: {error.strerror}") from error
        try:
            with file, closing(HTTPConnection(self._host, self._port, self._timeout_s, blocksize=1 << 20)) as link:
                link.connect()
                headers = {
                    "Content-Type": "application/octet-stream",
                    "Content-Length": str(os.fstat(file.fileno()).st_size),
                }
                # A server that refuses early may hang up before it has heard the rest.
                with suppress(BrokenPipeError, ConnectionResetError):
                    link.request("POST", f"/jobs?{query}", file, headers)
                response = link.getresponse()
                answer = dict(json.loads(response.read()))
        except OSError as error:
            cause = error.strerror or error
            raise ScannerError(f"no answer from {self._url} ({cause}); is gluepath serve running there?") from error
        except (HTTPException, ValueError, TypeError) as error:
            raise ScannerError(f"{self._url} broke off, or is not a gluepath service") from error
        if answer.get("version") != VERSION:
            raise ScannerError(f"{self._url}: {answer.get('detail', 'this is not a gluepath service of this version')}")
        if response.status != 200:
            raise ERRORS.get(response.status, ScannerError)(answer["detail"])
        return answer


def digest_of_file(path: Path) -> str:
    return f"{zlib.crc32(read_settings(path)):08x}"


def read_settings(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(2_000_000)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error
