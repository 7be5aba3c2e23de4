"""Everything but the scan and the model that decides a result. It is logged, so that a job can be run again."""

import json
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from gluepath.cell.by_shape import ByShape
from gluepath.cell.calibration import Calibration
from gluepath.cell.config import Cell
from gluepath.cell.placement import in_robot_frame
from gluepath.errors import RefusedError
from gluepath.live.cutter import Cutout
from gluepath.live.session import plan_cutout
from gluepath.path.recipe import Recipe
from gluepath.planner import Planner
from gluepath.result import Result, SoleResult
from gluepath.scan.settings import ScannerSettings
from gluepath.serve.poses import MAX_POSES

_SECTIONS = {
    section.name: section.type
    for section in fields(Cell)
    if section.name not in ("calibration", "folder", "files", "service")
}


@dataclass(frozen=True)
class Setup:
    cell: Cell | None
    scanner: ScannerSettings
    recipe: Recipe

    def place(self, scanned: Result, stop_count: int | None = None) -> Result:
        return in_robot_frame(scanned, self.cell, stop_count) if self.cell else scanned

    def plan_cutout(self, cutout: Cutout, planner: Planner, stop_count: int | None) -> tuple[Result, Result]:
        """The result in the scan's frame, and as it is handed over. One thing on the belt is one sole."""
        scanned = plan_cutout(cutout, Planner(planner.finder, self.recipe))
        if len(scanned.soles) > 1:
            scanned = refused(scanned, "touching", "soles lie too close to be handed over one by one: lay them apart")
        final = self.place(scanned, stop_count)
        if (program := final.soles[0].program) and len(program.points_mm) > MAX_POSES:
            final = refused(final, "too_many_poses", f"the path has over {MAX_POSES} poses: coarsen the recipe")
        return scanned, final

    def to_text(self) -> str:
        cell = None
        if self.cell:
            cell = {name: getattr(self.cell, name) for name in _SECTIONS}
            if calibration := self.cell.calibration:
                cell["calibration"] = [calibration.scan_to_robot.tolist(), calibration.name]
        return json.dumps({"cell": cell, "scanner": self.scanner, "recipe": self.recipe}, default=asdict)

    @classmethod
    def from_text(cls, text: str) -> "Setup":
        content, cell = json.loads(text), None
        if saved := content["cell"]:
            sections = {name: _typed(kind, saved[name]) for name, kind in _SECTIONS.items() if name in saved}
            rows, name = saved.get("calibration", (None, None))
            cell = Cell(**sections, calibration=rows and Calibration(np.array(rows), name))
        recipe = _typed(ByShape if "examples" in content["recipe"] else Recipe, content["recipe"])
        return cls(cell, _typed(ScannerSettings, content["scanner"]), recipe)


def refused(result: Result, code: str, reason: str) -> Result:
    sole = SoleResult(refusal=RefusedError(code, reason), encoder_count=result.soles[0].encoder_count)
    return replace(result, soles=(sole,))


def _typed(kind: Any, value: object) -> Any:
    return TypeAdapter(kind).validate_python(value)
