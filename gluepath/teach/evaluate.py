"""Grading a planner on labelled scans."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gluepath.arrays import Floats
from gluepath.errors import RefusedError
from gluepath.planner import Planner
from gluepath.report import canvas, relief, subject
from gluepath.teach.dataset import Labelled
from gluepath.teach.grading import dice_percent, hausdorff_mm, nearest_outline
from gluepath.teach.labels import picture_of

FORMAT = 1
FIGURES = {"dice_percent": "Dice %", "hausdorff_mm": "Hausdorff mm", "path_mm": "path mm", "plan_ms": "ms"}


@dataclass(frozen=True)
class Mark:
    """A refused sole is still marked on its line, if one was found."""

    labelled: Labelled
    code: str | None
    line_mm: Floats | None
    figures: dict[str, float]  # those of FIGURES that could be measured

    def to_json(self) -> dict[str, Any]:
        return {"name": self.labelled.name, "code": self.code} | _rounded(self.figures)


def mark_all(planner: Planner, scans: Iterable[Labelled]) -> list[Mark]:
    """Worst first."""
    marks = [_mark(planner, labelled) for labelled in scans]
    return sorted(marks, key=lambda mark: -mark.figures.get("hausdorff_mm", np.inf))


def _mark(planner: Planner, labelled: Labelled) -> Mark:
    try:
        result = planner.plan(labelled.load())
    except RefusedError as refusal:
        return Mark(labelled, refusal.code, None, {})
    outlines_mm = [sole.trace.outline_mm for sole in result.soles if sole.trace.outline_mm is not None]
    found = result.soles[nearest_outline(outlines_mm, labelled.line_mm) if outlines_mm else 0]
    figures, line_mm = {"plan_ms": result.timings_ms["plan"]}, found.trace.line_mm
    if found.sole and labelled.line == "glue" and not planner.finder.finds_glue_line:
        line_mm = found.sole.glue_line_mm
    if line_mm is not None:
        lines_mm = line_mm[:, :2], labelled.line_mm
        figures |= {"dice_percent": dice_percent(*lines_mm), "hausdorff_mm": hausdorff_mm(*lines_mm)}
    if found.passes and (glue_mm := labelled.glue_line_mm) is not None:
        figures["path_mm"] = hausdorff_mm(found.passes[0].targets_mm[:, : glue_mm.shape[1]], glue_mm)
    return Mark(labelled, found.code, line_mm, figures)


def means(marks: list[Mark]) -> dict[str, float]:
    measured = {key: [mark.figures[key] for mark in marks if key in mark.figures] for key in FIGURES}
    return {key: float(np.mean(values)) for key, values in measured.items() if values}


def to_json(model: str, marks: list[Mark]) -> dict[str, Any]:
    accepted = [mark for mark in marks if not mark.code]
    return {
        "format": FORMAT,
        "model": model,
        "count": len(marks),
        "refused": len(marks) - len(accepted),
        "accepted": _rounded(means(accepted)),
        "all": _rounded(means(marks)),
        "scans": [mark.to_json() for mark in marks],
    }


def table(rows: Iterable[tuple[str, dict[str, float], str]]) -> str:
    """From each row's name, figures and remark."""
    lines = [f"{'':28}" + "".join(f"{title:>14}" for title in FIGURES.values())]
    for name, figures, remark in rows:
        cells = "".join(f"{figures[key]:14.2f}" if key in figures else f"{'-':>14}" for key in FIGURES)
        lines.append(f"{name:28}{cells}  {remark}".rstrip())
    return "\n".join(lines)


def overlay_png(mark: Mark) -> bytes:
    image, grid = picture_of(mark.labelled.load(), mark.labelled.line_mm)
    canvas.line(image, grid.to_cells(mark.labelled.line_mm), subject.START, closed=True)
    x = canvas.text(image, "label", (12, 20), 20, subject.START)
    if mark.line_mm is not None:
        canvas.line(image, grid.to_cells(mark.line_mm[:, :2]), subject.BOND_LINE, closed=True)
        x = canvas.text(image, f"found, {mark.figures['hausdorff_mm']:.2f} mm off", (x + 24, 20), 20, subject.BOND_LINE)
    canvas.text(image, mark.labelled.name + (f", refused: {mark.code}" if mark.code else ""), (x + 24, 20), 20)
    return relief.png_bytes(image)


def _rounded(figures: dict[str, float]) -> dict[str, float | None]:
    return {key: round(figures[key], 3) if key in figures else None for key in FIGURES}
