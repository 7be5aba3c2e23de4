"""The settings of one training run, and the folder beside the model in which it can be resumed."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from gluepath.errors import UsageError
from gluepath.files import make_folder, write_atomically


@dataclass(frozen=True)
class Course:
    """All that decides the weights."""

    preset: str
    start: str | None  # the model that is fine-tuned, or None to start from scratch
    labels: str | None  # a checksum of the labels
    hold_back: float
    scans: int  # simulated
    without: list[str]
    region_steps: int
    rim_steps: int
    seed: int

    def claim(self, model: Path) -> Path:
        """The work folder. Refuses to overwrite another model, or to resume a different course."""
        work = model.with_name(f"{model.name}.work")
        record, ours = work / "course.json", json.dumps(asdict(self)).encode()
        if record.exists() and record.read_bytes() != ours:
            raise UsageError(f"{work} holds a run with other settings or labels: choose another -o, or remove both")
        if not record.exists() and model.is_dir() and any(model.iterdir()):
            raise UsageError(f"{model} is not empty: choose another -o")
        make_folder(model)
        make_folder(work / "examples")
        write_atomically(record, ours)
        return work
