"""Scans that come over HTTP. They are logged and kept like any job, but never join the queue: they are on no belt."""

import os
import shutil
import threading
import time
from argparse import Namespace
from base64 import b64encode
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from anyio import to_thread
from pydantic import BaseModel, ConfigDict, Field

from gluepath.cell.config import find_recipe
from gluepath.cell.schema import suggestion
from gluepath.cli.arguments import scanner_settings
from gluepath.cli.summary import messages
from gluepath.errors import UsageError
from gluepath.files import make_folder
from gluepath.output_names import OutputName
from gluepath.outputs import Renderer, check_suffix
from gluepath.path.recipe import DEFAULT_RECIPE, Recipe
from gluepath.scan.formats import READERS
from gluepath.serve.client import VERSION, SettingsError, digest_of_file
from gluepath.serve.core import Core
from gluepath.serve.kept import RESERVE_BYTES
from gluepath.serve.log import DiskError, Job, digest_of
from gluepath.serve.setup import Setup

_BLOCK_BYTES = 2_000_000
_Pitch = Annotated[float | None, Field(gt=0, allow_inf_nan=False)]


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str = Field(max_length=1000, description="What to call the scan. Its suffix gives the format")
    recipe: str | None = Field(None, max_length=1000, description="The name of one of the cell's recipes")
    recipe_yaml: str | None = Field(None, description="The content of a recipe file, which `recipe` then only names")
    output: list[Annotated[str, Field(max_length=1000)]] = Field(
        [], max_length=32, description="Names of files to render and send back, as for `gluepath run -o`"
    )
    key: str | None = Field(None, max_length=100, description="A retry with the same key starts no second job")
    cell_digest: str | None = Field(None, description="CRC-32, in hex, that the server's cell file must have")
    x_pitch_mm: _Pitch = None
    y_pitch_mm: _Pitch = None
    z_step_mm: _Pitch = None
    z_down: bool = False


class File(BaseModel):
    output: int = Field(description="Its place among the `output` parameters, from 0")
    sole: int = Field(description="What stands for {sole} in its name")
    base64: str


class Planned(BaseModel):
    version: int
    job: Job
    result: dict[str, Any]
    messages: list[str]
    files: list[File]


class Uploads:
    def __init__(self, core: Core) -> None:
        self._core, self._jobs = core, core.jobs
        self._folder = core.jobs.folder / "incoming"
        self._keys = threading.Lock()  # so that a retry cannot overtake its original
        make_folder(self._folder)
        for left in self._folder.glob("upload-*"):
            left.unlink()
        self._digests = {path: digest_of_file(path) for path in (core.cell.files if core.cell else ())}

    def setup(self, options: Options) -> Setup:
        """Raises SettingsError for whatever would stop a local run before it reads a scan."""
        cell = self._core.cell
        try:
            if options.cell_digest is not None:
                self._check_cell_file(options.cell_digest)
            for name in options.output:
                check_suffix(name)
                Renderer(cell).check(OutputName(Path(name)))
            return Setup(cell, scanner_settings(Namespace(**vars(options)), cell), self._recipe(options))
        except UsageError as error:
            raise SettingsError(str(error)) from error

    def new_file(self, name: str) -> Path:
        """The request has no say in it, but for a suffix from the table of readers."""
        suffix = Path(name).suffix.lower()
        return self._folder / f"upload-{os.urandom(8).hex()}{suffix if suffix in READERS else ''}"

    async def receive(self, body: AsyncIterator[bytes], path: Path) -> None:
        block: list[bytes] = []
        size = 0
        async for chunk in body:
            block.append(chunk)
            if (size := size + len(chunk)) >= _BLOCK_BYTES:
                await to_thread.run_sync(self._append, path, block)
                block, size = [], 0
        await to_thread.run_sync(self._append, path, block)

    def plan(self, path: Path, options: Options, setup: Setup) -> tuple[Planned, Callable[[], None] | None]:
        """The answer, and what can wait until it has been sent."""
        jobs, since = self._jobs, time.perf_counter()
        scanned, final = jobs.plan_file(path, options.name, setup)
        content, afterwards = final.to_json(), None
        renderer = Renderer(setup.cell)
        files = [
            File(output=place, sole=sole, base64=b64encode(rendered).decode())
            for place, name in enumerate(options.output)
            for sole, rendered in renderer.render(OutputName(Path(name)), scanned, final)
        ]
        with self._keys:
            if options.key is not None and (job := jobs.log.job_with_key(options.key)):
                if job.digest != digest_of(content):
                    raise UsageError(f"the key belongs to job {job.id}, which had another scan or other settings")
            else:
                job = jobs.describe(final, content, since, stop_count=None, key=options.key)
                jobs.enter(job, setup, content)
                jobs.count(job, since)
                afterwards = partial(jobs.keep, job, path, scanned, final)
        return Planned(version=VERSION, job=job, result=content, messages=messages(final), files=files), afterwards

    def _append(self, path: Path, block: list[bytes]) -> None:
        with self._jobs.watching("scans"):
            try:
                if shutil.disk_usage(self._folder).free < RESERVE_BYTES:
                    raise DiskError("the server's disk is nearly full, so it takes no scans: free some space")
                with path.open("ab") as file:
                    file.writelines(block)
            except OSError as error:
                raise DiskError(f"the server cannot store a scan ({error.strerror}): free some disk space") from error

    def _check_cell_file(self, digest: str) -> None:
        if digest != next(iter(self._digests.values()), None):
            raise UsageError("the server was not started with this cell file as it is now; restart it, or leave out -c")
        for path, then in self._digests.items():
            if digest_of_file(path) != then:
                raise UsageError(f"{path.name} has changed since the server started; restart it")

    def _recipe(self, options: Options) -> Recipe:
        core = self._core
        if options.recipe_yaml is not None:
            return self._sent_recipe(options.recipe_yaml, options.recipe or "recipe.yaml")
        named = {recipe.name: recipe for recipe in core.recipes} | {DEFAULT_RECIPE.name: DEFAULT_RECIPE}
        if options.recipe and options.recipe not in named:
            raise UsageError(f"unknown recipe {options.recipe!r}; {suggestion(options.recipe, list(named))}")
        return named[options.recipe] if options.recipe else core.recipes[0]

    def _sent_recipe(self, text: str, name: str) -> Recipe:
        path = self.new_file("").with_suffix(".yaml")
        try:
            self._append(path, [text.encode()])
            recipe = find_recipe(None, str(path))
        except UsageError as error:
            raise UsageError(str(error).replace(str(path), name)) from error
        finally:
            path.unlink(missing_ok=True)
        return replace(recipe, name=Path(name).stem) if recipe.name == path.stem else recipe
