"""The HTTP front, and the operator's page."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, BackgroundTasks, FastAPI, HTTPException, Query, Request, Response
from fastapi import Path as PathParameter
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.requests import ClientDisconnect

from gluepath.errors import GluepathError
from gluepath.outputs import as_shown
from gluepath.report import picture
from gluepath.scan.cloud import Scan
from gluepath.scan.formats import cloud_bytes
from gluepath.serve.client import ERRORS, VERSION
from gluepath.serve.codes import Status
from gluepath.serve.core import Core
from gluepath.serve.jobs import Jobs
from gluepath.serve.kept import CUTOUT, read_cutout
from gluepath.serve.log import Job, digest_of
from gluepath.serve.overview import Overview, overview
from gluepath.serve.poses import Pose
from gluepath.serve.transit import Answer
from gluepath.serve.uploads import Options, Planned, Uploads

_PAGE = {
    "/": ("page.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
}
_BINARY = {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}
_MAX_ID = 2**62
_JobId = Annotated[int, PathParameter(ge=0, le=_MAX_ID)]


@dataclass(frozen=True)
class Handed:
    status: Status
    status_name: str
    request: int
    job: int
    recipe: int | None
    encoder_count: int | None
    poses: tuple[Pose, ...]


@dataclass(frozen=True)
class Listed:
    job: Job
    kept: bool
    drawn: bool


@dataclass(frozen=True)
class Logged(Listed):
    result: dict[str, Any]  # without its bond lines and surfaces
    poses: list[Pose]


@dataclass(frozen=True)
class RunAgain:
    same: bool
    result: dict[str, Any]


def make_app(core: Core, workers: int) -> FastAPI:
    """At most `workers` requests plan at once."""
    # FastAPI's own documentation pages load their scripts from the internet.
    app = FastAPI(title="gluepath", version=str(VERSION), docs_url=None, redoc_url=None)
    planning = CapacityLimiter(workers)
    for router in (_upload_routes(core, planning), _log_routes(core.jobs, planning), _handover_routes(core)):
        app.include_router(router)
    for path, (name, kind) in _PAGE.items():
        app.get(path, include_in_schema=False)(
            _constant((files("gluepath.serve") / "assets" / name).read_bytes(), kind)
        )

    @app.get("/status", tags=["cell"])
    async def status() -> Overview:
        """Faults, the scanner's health, the queue, rate and latency."""
        return overview(core)

    @app.exception_handler(GluepathError)
    async def failed(_: Request, error: GluepathError) -> Response:
        code = next((code for code, kind in ERRORS.items() if type(error) is kind), 503)
        return JSONResponse({"version": VERSION, "detail": str(error)}, code)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        detail = "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors())
        return JSONResponse({"version": VERSION, "detail": detail}, 400)

    @app.exception_handler(Exception)
    async def bug(_: Request, error: Exception) -> Response:
        return JSONResponse({"version": VERSION, "detail": f"the server met a bug: {type(error).__name__}"}, 500)

    return app


def _constant(content: bytes, kind: str) -> Callable[[], Any]:
    async def send() -> Response:
        return Response(content, media_type=kind)

    return send


def _upload_routes(core: Core, planning: CapacityLimiter) -> APIRouter:
    router, uploads = APIRouter(tags=["scans"]), Uploads(core)

    @router.post("/jobs", response_model=Planned, openapi_extra={"requestBody": {"required": True, **_BINARY}})
    async def plan(request: Request, options: Annotated[Options, Query()], later: BackgroundTasks) -> Any:
        """Plan the scan file that is the body. A refused sole is a result, not an error."""
        setup, path = await to_thread.run_sync(uploads.setup, options), uploads.new_file(options.name)
        try:
            await uploads.receive(request.stream(), path)
            planned, keep = await to_thread.run_sync(uploads.plan, path, options, setup, limiter=planning)
        except BaseException as error:
            path.unlink(missing_ok=True)
            if isinstance(error, ClientDisconnect):
                raise HTTPException(400, "the upload broke off") from None
            raise
        if keep:
            later.add_task(keep)
        later.add_task(path.unlink, missing_ok=True)
        return Response(planned.model_dump_json(), media_type="application/json")

    return router


def _log_routes(jobs: Jobs, planning: CapacityLimiter) -> APIRouter:
    router = APIRouter(prefix="/jobs", tags=["log"])

    def find(job_id: int) -> Job:
        if not (job := jobs.log.job(job_id)):
            raise HTTPException(404, f"there is no job {job_id}")
        return job

    def kept(job_id: int, which: Callable[[Job], Path | None]) -> tuple[Job, Path]:
        if not (path := which(job := find(job_id))) or not path.exists():
            raise HTTPException(404, f"job {job_id} is no longer kept")
        return job, path

    def listed(job: Job) -> Listed:
        return Listed(job, bool(jobs.kept.scan(job)), bool(jobs.kept.sketch(job)))

    @router.get("")
    def latest(
        limit: Annotated[int, Query(ge=1, le=1000)] = 20,
        before: Annotated[int, Query(ge=0, le=_MAX_ID, description="A job id")] = _MAX_ID,
        only_refused: bool = False,
    ) -> list[Listed]:
        """The newest first."""
        return [listed(job) for job in jobs.log.latest(limit, before, only_refused)]

    @router.get("/{job_id}")
    def logged(job_id: _JobId) -> Logged:
        """The record of a job. A robot reads its path from /queue, never from here."""
        job = find(job_id)
        outcome = jobs.log.outcome(job)
        return Logged(**vars(listed(job)), result=outcome["result"], poses=list(map(Pose._make, outcome["poses"])))

    @router.post("/{job_id}/rerun")
    async def rerun(job_id: _JobId) -> RunAgain:
        """Plan a kept scan again, under the recipe and cell settings of its time. No new job comes of it."""

        def run() -> RunAgain:
            job, _ = kept(job_id, jobs.kept.scan)
            content = jobs.run_again(job)[1].to_json()
            return RunAgain(digest_of(content) == job.digest, content)

        return await to_thread.run_sync(run, limiter=planning)

    @router.get("/{job_id}/picture.png", response_class=Response)
    async def full_picture(job_id: _JobId) -> Response:
        """The picture that `gluepath run -o FILE.png` draws, made by running the job again."""

        def draw() -> bytes:
            return picture.render(as_shown(*jobs.run_again(kept(job_id, jobs.kept.scan)[0])))

        return Response(await to_thread.run_sync(draw, limiter=planning), media_type="image/png")

    @router.get("/{job_id}/sketch.svg", response_class=Response)
    def sketch(job_id: _JobId) -> Response:
        """A small drawing, made when the job ran."""
        return Response(kept(job_id, jobs.kept.sketch)[1].read_bytes(), media_type="image/svg+xml")

    @router.get("/{job_id}/scan", response_class=Response, responses={200: _BINARY})
    def scan(job_id: _JobId) -> Response:
        """An upload as it came, or a sole from the belt as a PCD file."""
        _, path = kept(job_id, jobs.kept.scan)
        if path.suffix != CUTOUT:
            suffix, content = path.suffix, path.read_bytes()
        elif heights := read_cutout(path).height_map:
            suffix, content = ".pcd", cloud_bytes(Scan(heights.to_points()), ".pcd")
        else:
            raise HTTPException(404, f"job {job_id} has no points")
        headers = {"Content-Disposition": f'attachment; filename="job-{job_id}{suffix}"'}
        return Response(content, headers=headers, media_type="application/octet-stream")

    return router


def _handover_routes(core: Core) -> APIRouter:
    router = APIRouter(prefix="/queue", tags=["hand-over"])

    def handed(answer: Answer) -> Handed:
        recipe, count = (answer.offer.recipe, answer.offer.encoder_count) if answer.offer else (None, None)
        return Handed(answer.status, answer.status.name, answer.request, answer.job, recipe, count, answer.poses)

    @router.post("/trigger")
    async def trigger(request: int, recipe: int = 0, stop_count: int | None = None) -> Handed:
        """Ask for the first sole in the queue, or the next to come. Repeat it until the status is no longer BUSY."""
        return handed(core.trigger(request, recipe, stop_count))

    @router.get("/answer")
    async def answer(request: int = 0) -> Handed:
        """How a request stands. 0 is whichever is open."""
        return handed(core.answer(request))

    @router.post("/acknowledge")
    async def acknowledge(job: int) -> Handed:
        """Take the open job out of the queue."""
        return handed(core.acknowledge(job))

    @router.post("/reset")
    async def reset() -> Handed:
        """Vouch that there is no sole between laser and robot, and start with an empty queue."""
        return handed(core.reset())

    @router.post("/recipe")
    async def select(recipe: int) -> Handed:
        """Select the recipe for the soles that pass the laser from now on."""
        return handed(core.select(recipe))

    return router
