"""Scans kept within a disk budget, each with a small picture. The folder is its own index."""

import io
import json
import re
import shutil
import threading
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from gluepath.errors import InputError, RefusedError, UsageError
from gluepath.files import make_folder, write_atomically
from gluepath.live.cutter import Cutout
from gluepath.scan.heightmap import HeightMap
from gluepath.serve.log import DiskError, Job

FORMAT = 1
CUTOUT = ".npz"
SKETCH = ".svg"
# Scans never take the last of the disk from the log.
RESERVE_BYTES = 200_000_000
# When the budget is spent, accepted soles give way to refused ones down to this share of it.
_ACCEPTED_SHARE = 0.25


@dataclass
class _Kept:
    files: dict[str, Path]  # by suffix
    size: int = 0


class KeptScans:
    def __init__(self, folder: Path, budget_bytes: float) -> None:
        self._folder, self.budget_bytes = folder, budget_bytes
        self._lock = threading.Lock()
        self._jobs: dict[bool, dict[int, _Kept]] = {False: {}, True: {}}  # by whether refused; oldest first
        self._bytes = {False: 0, True: 0}
        make_folder(folder)
        for partial in folder.glob(".*.partial"):
            partial.unlink()
        named = (re.fullmatch(r"(\d+)-(ok|refused)\.\w+", path.name) for path in folder.iterdir())
        for job_id, status, name in sorted((int(match[1]), match[2], match[0]) for match in named if match):
            self._note(job_id, status == "refused", folder / name)

    @property
    def used_bytes(self) -> int:
        return sum(self._bytes.values())

    @property
    def last_id(self) -> int:
        return max([0, *self._jobs[False], *self._jobs[True]])

    def keep(self, job: Job, suffix: str, content: bytes | Path) -> None:
        """A file is moved here. Raises DiskError."""
        path = self._folder / f"{job.id}-{job.status}{suffix}"
        try:
            size = content.stat().st_size if isinstance(content, Path) else len(content)
            # Or one huge scan would push out all the others.
            if size > self.budget_bytes * _ACCEPTED_SHARE:
                return
            with self._lock:
                self._make_room(size)
                if shutil.disk_usage(self._folder).free < RESERVE_BYTES + size:
                    raise DiskError("the disk is nearly full, so scans are no longer kept: free some space")
                if isinstance(content, Path):
                    content.replace(path)
                else:
                    write_atomically(path, content)
                self._note(job.id, job.status == "refused", path)
        except (OSError, UsageError) as error:
            raise DiskError(f"scans cannot be kept ({error}): free some disk space") from error

    def scan(self, job: Job) -> Path | None:
        return next((path for suffix, path in self._files(job).items() if suffix != SKETCH), None)

    def sketch(self, job: Job) -> Path | None:
        return self._files(job).get(SKETCH)

    def _files(self, job: Job) -> dict[str, Path]:
        kept = self._jobs[job.status == "refused"].get(job.id)
        return dict(kept.files) if kept else {}

    def _note(self, job_id: int, refused: bool, path: Path) -> None:
        kept, size = self._jobs[refused].setdefault(job_id, _Kept({})), path.stat().st_size
        kept.files[path.suffix] = path
        kept.size += size
        self._bytes[refused] += size

    def _make_room(self, size: int) -> None:
        while self.used_bytes + size > self.budget_bytes:
            refused = self._bytes[False] <= self.budget_bytes * _ACCEPTED_SHARE
            oldest = next(iter(self._jobs[refused]))
            for path in self._jobs[refused][oldest].files.values():
                path.unlink(missing_ok=True)
            self._bytes[refused] -= self._jobs[refused].pop(oldest).size


def cutout_bytes(cutout: Cutout) -> bytes:
    """Exact, which a point cloud is not: it would have to be put on a grid again."""
    refusal = cutout.refusal and [cutout.refusal.code, cutout.refusal.reason]
    facts = json.dumps({"format": FORMAT, "encoder_count": cutout.encoder_count, "refusal": refusal})
    file = io.BytesIO()
    np.savez(file, facts=facts, **(vars(cutout.height_map) if cutout.height_map else {}))
    return file.getvalue()


def read_cutout(path: Path) -> Cutout:
    try:
        with np.load(path) as arrays:
            facts = json.loads(str(arrays["facts"]))
            if facts["format"] != FORMAT:
                raise InputError(f"the kept scan is in format {facts['format']}, which this gluepath cannot read")
            heights = HeightMap(arrays["z_mm"], arrays["origin_mm"], arrays["steps_mm"]) if "z_mm" in arrays else None
    except (OSError, ValueError, KeyError, EOFError, BadZipFile) as error:
        raise InputError("the kept scan is damaged or gone") from error
    return Cutout(heights, facts["encoder_count"], facts["refusal"] and RefusedError(*facts["refusal"]))
