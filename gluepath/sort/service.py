"""Pairing over HTTP. The shoes are held in memory only."""

import tempfile
import threading
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import FastAPI, HTTPException, Request, params
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from gluepath.errors import GluepathError, InputError, RefusedError
from gluepath.scan.formats import READERS
from gluepath.sole.descriptor import Form
from gluepath.sort.items import VIEWS
from gluepath.sort.looks import Looker, Shoe
from gluepath.sort.pairing import Pairer

MAX_SHOES = 5000

Name = Annotated[str, params.Path(pattern=r"^[\w.-]{1,100}$")]
_FILE = {"requestBody": {"required": True, "content": {"application/octet-stream": {"schema": {"format": "binary"}}}}}


class Rack:
    """The shoes that wait to be paired. Safe to call from several threads."""

    def __init__(self, pairer: Pairer) -> None:
        self._pairer = pairer
        self._looker = Looker(pairer.matcher.backbone, cache=False)
        self._items: dict[str, Shoe | Form] = {}
        self._changing = threading.Lock()
        self._measuring = threading.Lock()  # one at a time, which bounds the memory

    def add_photo(self, name: str, view: int, data: bytes) -> None:
        with self._measuring:
            self._put(name, self._pairer.matcher.known(self._looker.seen({view: (data, name)})))

    def add_scan(self, name: str, suffix: str, data: bytes) -> None:
        with self._measuring, tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"scan{suffix}")
            path.write_bytes(data)
            try:
                self._put(name, self._pairer.gauge.read(path))
            except RefusedError:
                raise
            except GluepathError as error:
                raise InputError(str(error).replace(str(path), name)) from error

    def _put(self, name: str, item: Shoe | Form) -> None:
        with self._changing:
            old = self._items.get(name)
            if old is None and len(self._items) >= MAX_SHOES:
                raise HTTPException(409, f"{MAX_SHOES:,} shoes are waiting, which is the limit: remove some")
            self._items[name] = old | item if isinstance(old, dict) and isinstance(item, dict) else item

    def remove(self, name: str) -> None:
        with self._changing:
            if self._items.pop(name, None) is None:
                raise HTTPException(404, f"there is no shoe named {name}")

    def pairs(self) -> dict[str, Any]:
        with self._measuring:
            with self._changing:
                items = dict(self._items)
            return self._pairer.pair(items)


def pairing_app(pairer: Pairer) -> FastAPI:
    # The interactive pages would load scripts from the internet.
    app, rack = FastAPI(title="gluepath pair", docs_url=None, redoc_url=None), Rack(pairer)

    @app.exception_handler(GluepathError)
    def refused(_: Request, error: GluepathError) -> JSONResponse:
        code = error.code if isinstance(error, RefusedError) else "unreadable"
        return JSONResponse({"code": code, "detail": str(error)}, 422)

    @app.put("/shoes/{name}", status_code=204, openapi_extra=_FILE)
    async def add_photo(name: Name, request: Request, view: Literal["vamp", "sole", "heel"] = "vamp") -> None:
        """Add a shoe's photo, or replace the one from that view."""
        await run_in_threadpool(rack.add_photo, name, VIEWS.index(view), await request.body())

    @app.put("/shoes/{name}/scan.{suffix}", status_code=204, openapi_extra=_FILE)
    async def add_scan(name: Name, suffix: str, request: Request) -> None:
        """Add a scanned sole, or replace it. The suffix says what kind of file the body is."""
        if f".{suffix}" not in READERS:
            raise HTTPException(422, f"the suffix must be one of {' '.join(READERS)}")
        await run_in_threadpool(rack.add_scan, name, f".{suffix}", await request.body())

    @app.delete("/shoes/{name}", status_code=204)
    def remove(name: Name) -> None:
        """Remove a shoe with all its views, or a sole."""
        rack.remove(name)

    @app.get("/pairs")
    def pairs() -> dict[str, Any]:
        """The pairs among all that have been added and not removed."""
        return rack.pairs()

    return app
