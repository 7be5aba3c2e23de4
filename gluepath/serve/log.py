"""The job log. A job is on the disk before anyone is told of it."""

import hashlib
import json
import sqlite3
import threading
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from typing import Any, Literal, TypeAlias

from gluepath.errors import ScannerError, UsageError
from gluepath.serve.poses import Pose

FORMAT = 1
Fate: TypeAlias = Literal["queued", "acknowledged", "expired", "void", "replaced"]

_TABLES = f"""
BEGIN;
CREATE TABLE setups (id INTEGER PRIMARY KEY, content TEXT NOT NULL UNIQUE);
CREATE TABLE jobs (
    id INTEGER PRIMARY KEY, time TEXT NOT NULL, source TEXT NOT NULL, model TEXT NOT NULL, recipe TEXT NOT NULL,
    calibration TEXT, status TEXT NOT NULL, code TEXT, reason TEXT, side TEXT, length_mm REAL, encoder_count INTEGER,
    stop_count INTEGER, latency_ms REAL NOT NULL, digest TEXT NOT NULL, fate TEXT, request INTEGER, key TEXT,
    setup INTEGER NOT NULL REFERENCES setups, result BLOB NOT NULL
);
CREATE UNIQUE INDEX keys ON jobs (key) WHERE key IS NOT NULL;
CREATE INDEX refusals ON jobs (id) WHERE status = 'refused';
CREATE INDEX queued ON jobs (id) WHERE fate = 'queued';
CREATE TABLE choices (name TEXT PRIMARY KEY, value TEXT NOT NULL);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class DiskError(ScannerError):
    """The log or a scan could not be written."""


@dataclass(frozen=True)
class Job:
    """One planning of one scan. Side, length and refusal are those of its first refused sole, or else its first."""

    id: int
    time: str  # UTC, ISO 8601
    source: str
    model: str
    recipe: str
    calibration: str | None
    status: Literal["ok", "refused"]
    code: str | None
    reason: str | None
    side: str | None
    length_mm: float | None
    encoder_count: int | None
    stop_count: int | None
    latency_ms: float
    digest: str  # of the whole result
    fate: Fate | None = None  # None if it was never offered to a robot
    request: int | None = None  # that took it from the queue
    key: str | None = None  # that an upload came with


_COLUMNS = ", ".join(column.name for column in fields(Job))


def digest_of(result: dict[str, Any]) -> str:
    """Equal for results that differ only in their timings."""
    return hashlib.sha256(json.dumps(result | {"timings_ms": None}).encode()).hexdigest()[:32]


class JobLog:
    """Safe to call from several threads. Reading never holds up writing."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "jobs.sqlite"
        self._lock = threading.Lock()
        try:
            # A lock that ends with the process, however that ends, and that leaves the log open to readers.
            self._claim = sqlite3.connect(folder / "lock", timeout=1, check_same_thread=False)
            self._claim.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            cause = "another gluepath serve is using it" if error.sqlite_errorname == "SQLITE_BUSY" else error
            raise UsageError(f"cannot use the folder {folder}: {cause}; choose one with --data") from error
        try:
            self._writer = sqlite3.connect(self.path, timeout=1, check_same_thread=False)
            found = self._writer.execute("PRAGMA user_version").fetchone()[0]
            if found not in (0, FORMAT):
                raise UsageError(f"{self.path} is in format {found}, and this gluepath reads only format {FORMAT}")
            self._writer.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;" + _TABLES * (not found))
            with self._writer:
                self._writer.execute("UPDATE jobs SET fate = 'void' WHERE fate = 'queued'")
            self.last_id: int = self._writer.execute("SELECT coalesce(max(id), 0) FROM jobs").fetchone()[0]
        except sqlite3.Error as error:
            raise UsageError(f"cannot open the job log {self.path}: {error}") from error

    def close(self) -> None:
        with self._lock:
            self._writer.close()
            self._claim.close()

    def add(self, job: Job, setup: str, result: dict[str, Any], poses: tuple[Pose, ...]) -> None:
        """The bond line and the surface are most of a result, and are left out: the digest vouches for them."""
        soles = [{key: sole[key] for key in sole if key not in ("bond_line", "surface")} for sole in result["soles"]]
        packed = zlib.compress(json.dumps({"result": result | {"soles": soles}, "poses": poses}).encode())
        with self._writing() as database:
            database.execute("INSERT OR IGNORE INTO setups (content) VALUES (?)", [setup])
            database.execute(
                f"INSERT INTO jobs ({_COLUMNS}, result, setup) "
                f"SELECT {'?, ' * len(fields(Job))} ?, id FROM setups WHERE content = ?",
                [*astuple(job), packed, setup],
            )

    def settle(self, job_id: int, fate: Fate, request: int | None) -> None:
        with self._writing() as database:
            database.execute("UPDATE jobs SET fate = ?, request = ? WHERE id = ?", [fate, request, job_id])

    def choose(self, name: str, value: str) -> None:
        with self._writing() as database:
            database.execute("REPLACE INTO choices VALUES (?, ?)", [name, value])

    def chosen(self, name: str) -> str | None:
        return next((value for (value,) in self._read("SELECT value FROM choices WHERE name = ?", name)), None)

    def latest(self, limit: int, before: int, only_refused: bool) -> list[Job]:
        which = "status = 'refused' AND " * only_refused
        return self._jobs(f"{which}id < ? ORDER BY id DESC LIMIT ?", before, limit)

    def job(self, job_id: int) -> Job | None:
        return next(iter(self._jobs("id = ?", job_id)), None)

    def job_with_key(self, key: str) -> Job | None:
        return next(iter(self._jobs("key = ?", key)), None)

    def outcome(self, job: Job) -> dict[str, Any]:
        """The job's `result` and `poses`."""
        return dict(json.loads(zlib.decompress(self._read("SELECT result FROM jobs WHERE id = ?", job.id)[0][0])))

    def setup(self, job: Job) -> str:
        return str(
            self._read("SELECT content FROM jobs JOIN setups ON setup = setups.id WHERE jobs.id = ?", job.id)[0][0]
        )

    def _jobs(self, where: str, *values: object) -> list[Job]:
        return [Job(*row) for row in self._read(f"SELECT {_COLUMNS} FROM jobs WHERE {where}", *values)]

    def _read(self, query: str, *values: object) -> list[Any]:
        try:
            with closing(sqlite3.connect(self.path)) as reader:
                return reader.execute(query, values).fetchall()
        except sqlite3.Error as error:
            raise DiskError(f"the job log cannot be read: {error}") from error

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._writer:
                yield self._writer
        except sqlite3.Error as error:
            raise DiskError(f"the job log cannot be written ({error}): free some disk space") from error
