"""Writes results to the files that `-o` names. No failure leaves a stale or partial waypoint file."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from gluepath.errors import GluepathError, UsageError
from gluepath.files import write_atomically
from gluepath.output_names import MAX_SOLES, OutputName, check_distinct, old_files, real

if TYPE_CHECKING:
    from gluepath.cell.config import Cell
    from gluepath.result import Result, SoleResult

PICTURES = {".png": "picture", ".html": "page", ".ply": "cloud"}
PROGRAMS = {".src": "kuka", ".mod": "abb", ".modx": "abb", ".ls": "fanuc", ".script": "ur", ".jbi": "yaskawa"}
WAYPOINTS = (".csv", *PROGRAMS)
SUFFIXES = (".json", *WAYPOINTS, *PICTURES)
LIVE_SCAN = "live"  # what {scan} stands for under a scanner


class OutputFiles:
    """Where the outputs go. Checks the names at once, and raises UsageError before any file is touched.

    `inputs` are the scans, or empty for a live scanner.
    """

    def __init__(self, patterns: Sequence[str], inputs: Sequence[Path], protected: Sequence[Path] = ()) -> None:
        for pattern in patterns:
            check_suffix(pattern)
        scans = [path.stem for path in inputs] or [LIVE_SCAN]
        with _as_usage_error():
            per_scan = [[OutputName.of(pattern, scan) for pattern in dict.fromkeys(patterns)] for scan in scans]
            self._all = [name for names in per_scan for name in names]
            check_distinct(self._all, [*inputs, *protected])
        self._names = dict(zip(scans, per_scan, strict=True))

    def clear(self) -> None:
        """Remove what earlier runs left, the waypoint files first."""
        with _as_usage_error():
            for path in sorted(old_files(self._all), key=lambda path: path.suffix.lower() not in WAYPOINTS):
                real(path).unlink(missing_ok=True)

    def names_for(self, source: str) -> list[OutputName]:
        """Waypoint files go last: whoever waits for one finds the rest in place."""
        names = self._names[Path(source).stem] if len(self._names) > 1 else next(iter(self._names.values()))
        return sorted(names, key=lambda name: name.suffix in WAYPOINTS)

    def save(self, files: dict[Path, bytes]) -> None:
        """All or none."""
        try:
            for path, content in files.items():
                write_atomically(real(path), content)
        except BaseException:
            for path in files:
                with suppress(OSError):
                    real(path).unlink()
            raise


class Outputs(OutputFiles):
    """`stop_count` is the encoder count at which the belt stopped, for a counted hand-over."""

    def __init__(
        self,
        patterns: Sequence[str],
        inputs: Sequence[Path],
        cell: "Cell | None",
        *,
        protected: Sequence[Path] = (),
        stop_count: int | None = None,
    ) -> None:
        super().__init__(patterns, inputs, [*protected, *(cell.files if cell else ())])
        self._cell, self._stop_count, self._renderer = cell, stop_count, Renderer(cell)
        if cell and cell.calibration and cell.handover and not inputs:
            cell.handover.check_live()
        for name in self._all:
            self._renderer.check(name, stop_count)

    def write(self, result: "Result") -> "Result":
        """Takes a result in the scan's frame; returns it as saved: checked, and in the robot's frame if calibrated."""
        final = result
        if self._cell:
            from gluepath.cell.placement import in_robot_frame

            final = in_robot_frame(result, self._cell, self._stop_count)
        render, names = self._renderer.render, self.names_for(result.source)
        self.save({name.for_sole(sole): content for name in names for sole, content in render(name, result, final)})
        return final


class Renderer:
    """What goes into each output. It touches no file."""

    def __init__(self, cell: "Cell | None") -> None:
        self._cell = cell

    def check(self, name: OutputName, stop_count: int | None = None) -> None:
        """Raises UsageError if this cell cannot give such a file."""
        cell = self._cell
        if name.suffix in PROGRAMS:
            if not (cell and cell.calibration):
                raise UsageError(
                    f"{name.path} is a robot program, which needs a cell file (-c) with a calibration, or with "
                    "'calibration: same-as-scanner' if the robot's user frame is the scanner's"
                )
            from gluepath.robot.brands import check_writable

            handover = cell.handover
            tracked = handover and handover.kind == "tracked"
            routines = (handover.start_routine, handover.stop_routine) if handover and tracked else None
            check_writable(PROGRAMS[name.suffix], name.for_sole(1), cell.robot, routines)
        counted = cell and cell.calibration and cell.handover and cell.handover.counted
        if counted and name.suffix in WAYPOINTS and stop_count is None:
            raise UsageError(
                f"the hand-over is counted, so {name.path} cannot be written until the belt has stopped: "
                "save a .json, then use gluepath export --stop-count"
            )

    def render(self, name: OutputName, scanned: "Result", final: "Result") -> Iterator[tuple[int, bytes]]:
        """The content of each file, with the number that stands for {sole} in its name."""
        result = as_shown(scanned, final) if name.suffix in PICTURES else final
        count = len(result.soles)
        if name.per_sole and count > MAX_SOLES:
            raise UsageError(f"{result.source} holds {count} soles, more than the limit of {MAX_SOLES}")
        if name.suffix in WAYPOINTS:
            for number, sole in enumerate(result.soles, 1):
                if sole.refusal:
                    continue
                if self._cell and self._cell.calibration and not sole.program:
                    raise UsageError(f"cannot write {name.path}: {result.notes[-1]}")
                if count > 1 and not name.per_sole:
                    raise UsageError(f"{result.source} holds {count} soles, so -o {name.path} needs {{sole}} in it")
                yield number, self._waypoint_file(name.for_sole(number), sole)
            return
        parts = [replace(result, soles=(sole,)) for sole in result.soles] if name.per_sole else [result]
        for number, part in enumerate(parts, 1):
            if name.suffix in PICTURES:
                yield number, import_module(f"gluepath.report.{PICTURES[name.suffix]}").render(part)
            else:
                yield number, (json.dumps(part.to_json()) + "\n").encode()

    def _waypoint_file(self, path: Path, sole: "SoleResult") -> bytes:
        if path.suffix.lower() not in PROGRAMS:
            from gluepath.cell.table import to_csv

            return to_csv(sole, self._cell)
        from gluepath.robot.brands import render

        assert self._cell and sole.program
        return render(PROGRAMS[path.suffix.lower()], path, sole.program, self._cell.robot)


def check_suffix(pattern: str) -> None:
    if Path(pattern).suffix.lower() not in SUFFIXES:
        raise UsageError(f"-o {pattern}: the name must end in one of {' '.join(SUFFIXES)}")


def as_shown(scanned: "Result", final: "Result") -> "Result":
    """For pictures: in the scan's frame, where the heights are, but with the refusals of the cell's checks."""
    soles = (now if now.refusal else was for was, now in zip(scanned.soles, final.soles, strict=True))
    return replace(scanned, soles=tuple(soles))


@contextmanager
def clearing_on_failure(patterns: Sequence[str], inputs: Sequence[Path]) -> Iterator[None]:
    """For loading settings: a cell file that was edited badly between two soles must not leave the first one's path."""
    try:
        yield
    except GluepathError:
        with suppress(UsageError, OSError):
            scans = [path.stem for path in inputs] or [LIVE_SCAN]
            names = [OutputName.of(pattern, scan) for scan in scans for pattern in patterns]
            check_distinct(names, inputs)
            for path in old_files([name for name in names if name.suffix in WAYPOINTS]):
                real(path).unlink()
        raise


@contextmanager
def _as_usage_error() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(f"cannot use {error.filename}: {error.strerror}") from error
