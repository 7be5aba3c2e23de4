"""The soles on their way from scanner to robot, and the one request that is open on the first of them.

Every front goes through here, so they all see one queue. Nothing here waits for a disk, a planner or a client.
"""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from gluepath.live.cutter import Cutout
from gluepath.serve.codes import Status
from gluepath.serve.log import Fate
from gluepath.serve.poses import Pose

MAX_SOLES = 200
_REMEMBERED_REQUESTS = 100


@dataclass(frozen=True)
class Offer:
    """A job as a robot sees it. Only one that is DONE has poses."""

    job: int
    status: Status
    recipe: int
    encoder_count: int | None = None
    poses: tuple[Pose, ...] = ()


@dataclass(frozen=True)
class Answer:
    status: Status
    request: int = 0
    job: int = 0
    offer: Offer | None = None  # while the job is open

    @property
    def poses(self) -> tuple[Pose, ...]:
        return self.offer.poses if self.offer else ()


@dataclass(eq=False)
class Passenger:
    """A sole takes its place as it leaves the laser, before it is planned."""

    cutout: Cutout = field(repr=False)  # held in case the trigger asks for another recipe or brings a stop count
    recipe: int
    since: float  # the `perf_counter` time from which its planning has been waited for
    passed_at_mm: float
    replanned: bool = False
    stop_count: int | None = None
    offer: Offer | None = None  # None while it is being planned
    left: tuple[Fate, int | None] | None = None  # how it left the queue, and under which request


@dataclass(frozen=True)
class _Request:
    id: int
    recipe: int  # 0 is the one that was selected when the sole was scanned
    stop_count: int | None
    deadline: float


class Transit:
    """`settle` is told what became of each job; `plan` must lead to `planned`. Neither may block."""

    def __init__(
        self,
        window_mm: float,
        timeout_s: float,
        settle: Callable[[int, Fate, int | None], object],
        plan: Callable[[Passenger], object],
    ) -> None:
        self._window_mm, self._timeout_s, self._settle, self._plan = window_mm, timeout_s, settle, plan
        self._lock = threading.RLock()
        self._soles: deque[Passenger] = deque()
        self._open: _Request | None = None
        self._closed: dict[int, Answer] = {}
        # Soles that passed unseen would take the paths of those behind them, so someone must vouch for the belt.
        self.void_because: str | None = "the service has started"
        self._watching = False
        self._belt_mm = self._reset_at_mm = 0.0

    @property
    def state(self) -> Status:
        if not self._watching:
            return Status.SCANNER_LOST
        return Status.RESET_NEEDED if self.void_because else Status.OK

    def waiting(self) -> list[tuple[Offer | None, float]]:
        """Each job in belt order, with how far past the laser its sole is."""
        with self._lock:
            return [(sole.offer, self._belt_mm - sole.passed_at_mm) for sole in self._soles]

    def add(self, sole: Passenger) -> None:
        with self._lock:
            self._check_timeout()
            if len(self._soles) == MAX_SOLES:
                self.void(f"more than {MAX_SOLES} soles were in transit")
            # A sole may be cut out late, when the belt has gone on or a reset has come.
            if self.void_because or sole.passed_at_mm <= self._reset_at_mm:
                sole.left = "void", None
            else:
                if self._open and not self._soles:
                    sole.recipe, sole.stop_count = self._open.recipe or sole.recipe, self._open.stop_count
                self._soles.append(sole)
                self.advance(self._belt_mm)
            self._plan(sole)

    def planned(self, sole: Passenger, offer: Offer | None) -> None:
        """None: it was only a seam or a scrap."""
        with self._lock:
            sole.offer = offer
            if offer and sole.left:
                self._settle(offer.job, *sole.left)
            elif not offer and not sole.left:
                self._soles.remove(sole)
            self._match_request()

    def advance(self, belt_mm: float) -> None:
        """The scanner sends, and the belt has come this far."""
        with self._lock:
            self._watching, self._belt_mm = True, belt_mm
            while self._soles and belt_mm - self._soles[0].passed_at_mm > self._window_mm:
                self._drop_first("expired", Status.EXPIRED)

    def lose_sight(self) -> None:
        with self._lock:
            self._watching = False
            self.void("the scanner was lost")

    def void(self, because: str) -> None:
        with self._lock:
            self.void_because = self.void_because or because
            self._empty()

    def reset(self) -> Answer:
        """The client vouches that there is no sole between laser and robot."""
        with self._lock:
            if self._watching:
                self._empty()
                self.void_because, self._reset_at_mm = None, self._belt_mm
            return Answer(self.state)

    def trigger(self, request: int, recipe: int, stop_count: int | None) -> Answer:
        """Asks for the first sole in the queue, or the next to come. Asking again changes nothing."""
        with self._lock:
            answer, was = self.answer(request), self._open
            if was and was.id == request and (was.recipe, was.stop_count) != (recipe, stop_count):
                return Answer(Status.BAD_COMMAND, request)  # no retry, and the open job's path would be the wrong one
            if answer.status != Status.NOT_OPEN:
                return answer
            if (earlier := self.answer(0)).offer:
                # Whether its sole has been glued or still waits, only the client knows.
                return Answer(Status.UNACKNOWLEDGED, request, earlier.job)
            self._close(Status.TIMED_OUT)
            self._open = _Request(request, recipe, stop_count, time.monotonic() + self._timeout_s)
            self._match_request()
            return self.answer(request)

    def answer(self, request: int) -> Answer:
        """Request 0 stands for whichever is open."""
        with self._lock:
            self._check_timeout()
            if self.state != Status.OK:
                return Answer(self.state, request)
            if not self._open or request not in (0, self._open.id):
                return self._closed.get(request, Answer(Status.NOT_OPEN, request))
            if not self._soles or not (offer := self._soles[0].offer):
                return Answer(Status.BUSY, self._open.id)
            return Answer(offer.status, self._open.id, offer.job, offer)

    def answer_for_job(self, job: int) -> Answer:
        with self._lock:
            answer = self.answer(0)
            if self.state != Status.OK or (job and answer.job == job):
                return Answer(answer.status, answer.request, job, answer.offer)
            closed = (answer for answer in self._closed.values() if job and answer.job == job)
            return next(closed, Answer(Status.NOT_OPEN, job=job))

    def acknowledge(self, job: int) -> Answer:
        """Takes the open job out of the queue. Acknowledging it again changes nothing."""
        with self._lock:
            if self.answer_for_job(job).offer:
                self._drop_first("acknowledged", Status.ACKNOWLEDGED)
            answer = self.answer_for_job(job)
            return Answer(Status.OK, answer.request, job) if answer.status == Status.ACKNOWLEDGED else answer

    def _match_request(self) -> None:
        """A path belongs to one job, so a sole that is planned again gets a new one."""
        if self._open and self._soles and (offer := (sole := self._soles[0]).offer):
            wanted = self._open.recipe or sole.recipe, self._open.stop_count
            if wanted != (sole.recipe, sole.stop_count):
                self._settle(offer.job, "replaced", None)
                (sole.recipe, sole.stop_count), sole.offer = wanted, None
                sole.since, sole.replanned = time.perf_counter(), True
                self._plan(sole)

    def _check_timeout(self) -> None:
        if self._open and not self._soles and time.monotonic() > self._open.deadline:
            self._close(Status.TIMED_OUT)

    def _drop_first(self, fate: Fate, status: Status) -> None:
        sole = self._soles.popleft()
        sole.left = fate, self._open.id if self._open else None
        if sole.offer:
            self._settle(sole.offer.job, *sole.left)
        self._close(status, sole.offer.job if sole.offer else 0)

    def _close(self, status: Status, job: int = 0) -> None:
        if self._open:
            self._closed[self._open.id] = Answer(status, self._open.id, job)
            self._open = None
        if len(self._closed) > _REMEMBERED_REQUESTS:
            del self._closed[next(iter(self._closed))]

    def _empty(self) -> None:
        while self._soles:
            self._drop_first("void", Status.NOT_OPEN)
        self._open = None
        self._closed.clear()
