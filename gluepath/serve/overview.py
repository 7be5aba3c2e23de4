"""The state of the whole cell, as GET /status gives it and the operator's page shows it."""

import time
from dataclasses import dataclass

from gluepath.serve.belt import ScannerHealth
from gluepath.serve.codes import Status
from gluepath.serve.core import Core
from gluepath.serve.jobs import Pace


@dataclass(frozen=True)
class InTransit:
    job: int | None  # None while it is being planned
    status: Status
    past_laser_mm: float


@dataclass(frozen=True)
class Overview:
    state: Status
    faults: list[str]
    no_handover: str | None  # why no robot is given paths
    model: str
    calibration: str | None
    recipes: list[str]  # numbered from 1
    selected_recipe: int
    scanner: ScannerHealth | None
    queue: list[InTransit]
    work_window_mm: float | None
    heard_s_ago: dict[str, float | None]  # from any client of each front
    pace: Pace
    kept_mb: float
    scan_budget_mb: float


def overview(core: Core) -> Overview:
    scanner, jobs = core.belt.health() if core.belt else None, core.jobs
    faults = [
        *([f"the scanner is lost ({scanner.fault})"] if scanner and scanner.fault else []),
        *jobs.faults.copy().values(),
    ]
    if core.state == Status.RESET_NEEDED:
        faults.append(
            f"the queue is void, because {core.transit.void_because}: clear the belt from laser to robot, then reset"
        )
    return Overview(
        state=core.state,
        faults=faults,
        no_handover=core.no_handover,
        model=jobs.planner.finder.name,
        calibration=core.cell.calibration.name if core.cell and core.cell.calibration else None,
        recipes=[recipe.name for recipe in core.recipes],
        selected_recipe=core.selected,
        scanner=scanner,
        queue=[
            InTransit(offer.job if offer else None, offer.status if offer else Status.BUSY, round(past_mm))
            for offer, past_mm in core.transit.waiting()
        ],
        work_window_mm=core.settings.work_window_mm,
        heard_s_ago={front: at and round(time.monotonic() - at, 1) for front, at in core.heard_at.items()},
        pace=jobs.pace(),
        kept_mb=round(jobs.kept.used_bytes / 1e6, 1),
        scan_budget_mb=core.settings.scan_budget_mb,
    )
