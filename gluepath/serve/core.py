"""The job core that the fronts share: each sole off the belt becomes a logged job that waits for the robot."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

from gluepath.cell.config import Cell, find_recipe
from gluepath.errors import RefusedError
from gluepath.live.cutter import Cutout
from gluepath.path.recipe import Recipe
from gluepath.planner import Planner
from gluepath.result import Result
from gluepath.scan.settings import ScannerSettings
from gluepath.serve.belt import Belt
from gluepath.serve.codes import Status
from gluepath.serve.jobs import Jobs
from gluepath.serve.log import DiskError, Fate
from gluepath.serve.poses import poses_of
from gluepath.serve.settings import ServiceSettings
from gluepath.serve.setup import Setup
from gluepath.serve.transit import Answer, Offer, Passenger, Transit

logger = logging.getLogger(__name__)
MAX_BACKLOG = 32  # soles that wait to be planned; after these, profiles wait


class Core:
    """`no_handover` says why no robot may be given a path, if that is so. Recipes are numbered from 1."""

    def __init__(
        self, jobs: Jobs, cell: Cell | None, settings: ServiceSettings, scanner: str | None, no_handover: str | None
    ) -> None:
        self.jobs, self.cell, self.settings, self.no_handover = jobs, cell, settings, no_handover
        self.scanner_settings = cell.scanner if cell else ScannerSettings()
        self.recipes = _recipes(cell)
        Planner(jobs.planner.finder, self.recipes[0])  # reads the example scans, if any, so that a bad one stops us now
        self.counted = bool(cell and cell.handover and cell.handover.counted)
        self.heard_at: dict[str, float | None] = {}  # by each front for PLCs and robots
        # A restart must not change what is sprayed, unless the cell file's own choice has been changed.
        self._choice = f"recipe in place of {self.recipes[0].name}"
        names, chosen = [recipe.name for recipe in self.recipes], jobs.log.chosen(self._choice)
        self.selected = names.index(chosen) + 1 if chosen in names else 1

        self._clerk, self._planning = ThreadPoolExecutor(1, "clerk"), ThreadPoolExecutor(1, "planning")
        self._backlog = threading.Semaphore(MAX_BACKLOG)
        self.transit = Transit(settings.work_window_mm or 0, settings.trigger_timeout_s, self._settle, self._plan_later)
        self._source = scanner or ""
        self.belt = Belt(scanner, self.scanner_settings, self.transit, self.passed) if scanner else None

    def close(self) -> None:
        if self.belt:
            self.belt.stop()
        self._planning.shutdown(cancel_futures=True)
        self._clerk.shutdown()
        self.jobs.log.close()

    @property
    def state(self) -> Status:
        """OK, or the fault that most needs attention."""
        state = Status.NO_HANDOVER if self.no_handover else self.transit.state
        return Status.DISK_FAULT if state == Status.OK and self.jobs.faults else state

    def trigger(self, request: int, recipe: int = 0, stop_count: int | None = None) -> Answer:
        if not 0 < request < 2**32:
            return Answer(Status.BAD_COMMAND)
        if not 0 <= recipe <= len(self.recipes):
            return Answer(Status.UNKNOWN_RECIPE, request)
        if self.counted and stop_count is None:
            return Answer(Status.STOP_COUNT_NEEDED, request)
        return self._offered(self.transit.trigger(request, recipe, stop_count if self.counted else None))

    def answer(self, request: int) -> Answer:
        return self._offered(self.transit.answer(request))

    def answer_for_job(self, job: int) -> Answer:
        return self._offered(self.transit.answer_for_job(job))

    def acknowledge(self, job: int) -> Answer:
        return self._offered(self.transit.acknowledge(job))

    def reset(self) -> Answer:
        return Answer(Status.NO_HANDOVER) if self.no_handover else self.transit.reset()

    def select(self, recipe: int) -> Answer:
        """For the soles that pass the laser from now on."""
        if not 1 <= recipe <= len(self.recipes):
            return Answer(Status.UNKNOWN_RECIPE)
        if recipe != self.selected:
            self.selected = recipe
            self._write_later(lambda: self.jobs.log.choose(self._choice, self.recipes[recipe - 1].name))
        return Answer(Status.OK)

    def _offered(self, answer: Answer) -> Answer:
        return Answer(Status.NO_HANDOVER, answer.request) if self.no_handover else answer

    def passed(self, cutout: Cutout, since: float, belt_mm: float) -> None:
        self._backlog.acquire()
        sole = Passenger(cutout, self.selected, since, belt_mm)
        if self.no_handover:
            self._plan_later(sole)
        else:
            self.transit.add(sole)

    def _plan_later(self, sole: Passenger) -> None:
        def attempt(fresh: bool) -> None:
            try:
                self._run(sole, fresh)
            except Exception:
                logger.exception("a sole could not be given a job")
                self.transit.void("a sole could not be given a job")
            if fresh:
                self._backlog.release()

        with suppress(RuntimeError):  # the service is stopping
            self._planning.submit(attempt, not sole.replanned)

    def _run(self, passenger: Passenger, fresh: bool) -> None:
        cutout, recipe, stop_count, since = passenger.cutout, passenger.recipe, passenger.stop_count, passenger.since
        setup = Setup(self.cell, self.scanner_settings, self.recipes[recipe - 1])
        scanned, final = self._plan(cutout, setup, stop_count)
        sole = final.soles[0]
        if sole.code == "empty_belt":
            self._offer(passenger, None)
            return
        poses = poses_of(sole.program, self.cell.csv_angles) if sole.program and self.cell else ()
        content = final.to_json()
        job = self.jobs.describe(
            final, content, since, stop_count=stop_count, fate=None if self.no_handover else "queued"
        )
        # Without poses the hand-over lacked an encoder count, and nothing was checked.
        status = Status.of(sole.code) if poses or sole.refusal else Status.NO_HANDOVER
        count = sole.encoder_count
        if count is not None and self.cell and self.cell.handover:
            count = self.cell.handover.wrapped(count)
        try:
            self.jobs.enter(job, setup, content, poses)
        except DiskError:
            self._offer(passenger, Offer(job.id, Status.DISK_FAULT, recipe, count))
            return
        self._offer(passenger, Offer(job.id, status, recipe, count, poses))
        if fresh:
            self.jobs.count(job, since)
        self.jobs.keep(job, cutout, scanned, final)

    def _offer(self, sole: Passenger, offer: Offer | None) -> None:
        if not self.no_handover:
            self.transit.planned(sole, offer)

    def _plan(self, cutout: Cutout, setup: Setup, stop_count: int | None) -> tuple[Result, Result]:
        try:
            scanned, final = setup.plan_cutout(cutout, self.jobs.planner, stop_count)
        except Exception as error:
            # The sole is still on the belt, so it must keep its place, and its scan will show what went wrong.
            logger.exception("planning failed")
            refusal = RefusedError("internal_error", f"planning failed, which is a bug in gluepath: {error!r}")
            scanned, final = setup.plan_cutout(replace(cutout, refusal=refusal), self.jobs.planner, stop_count)
        return replace(scanned, source=self._source), replace(final, source=self._source)

    def _settle(self, job: int, fate: Fate, request: int | None) -> None:
        self._write_later(lambda: self.jobs.log.settle(job, fate, request))

    def _write_later(self, write: Callable[[], None]) -> None:
        def attempt() -> None:
            # The next job's own entry shows the fault.
            with suppress(DiskError):
                write()

        with suppress(RuntimeError):  # the service is stopping
            self._clerk.submit(attempt)


def _recipes(cell: Cell | None) -> list[Recipe]:
    """The cell's own choice first, then its named recipes in the file's order."""
    others = [name for name in cell.recipes if name != cell.recipe] if cell else []
    return [find_recipe(cell, name) for name in (None, *others)]
