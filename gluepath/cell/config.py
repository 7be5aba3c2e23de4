"""Loads the cell file and recipes."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np

from gluepath.cell.by_shape import BY_SHAPE, ByShape, Example
from gluepath.cell.calibration import SAME_AS_SCANNER, Calibration, read_calibration
from gluepath.cell.handover import Handover
from gluepath.errors import UsageError
from gluepath.extras import need
from gluepath.path.recipe import DEFAULT_RECIPE, Recipe
from gluepath.ranges import check_range
from gluepath.robot.settings import Arm, Nozzle, Robot, WorkBox
from gluepath.scan.settings import ScannerSettings
from gluepath.serve.settings import ServiceSettings


@dataclass(frozen=True)
class _Sections:
    scanner: ScannerSettings = field(default_factory=ScannerSettings)
    recipe: str = DEFAULT_RECIPE.name
    recipes: dict[str, str] = field(default_factory=dict)  # name to file
    examples: dict[str, tuple[str, ...]] = field(default_factory=dict)  # a recipe's name to scans of its styles
    handover: Handover | None = None
    work_box: WorkBox | None = None
    nozzle: Nozzle = field(default_factory=Nozzle)
    robot: Robot = field(default_factory=Robot)
    arm: Arm | None = None
    csv_angles: Literal["gluepath", "kuka", "abb", "fanuc", "ur", "yaskawa"] = "gluepath"
    service: ServiceSettings = field(default_factory=ServiceSettings)

    def __post_init__(self) -> None:
        for key in ("x_pitch_mm", "y_pitch_mm", "z_step_mm", "mm_per_tick", "belt_speed_mm_s"):
            check_range(f"scanner.{key}", getattr(self.scanner, key), 1e-9, 1e4)
        if self.scanner.travel_sign not in (1, -1):
            raise UsageError(f"scanner.travel_sign must be 1 or -1, not {self.scanner.travel_sign}")
        for name in {DEFAULT_RECIPE.name, BY_SHAPE} & self.recipes.keys():
            raise UsageError(f"recipes cannot redefine '{name}'; give yours another name")
        if self.examples and self.recipe not in (DEFAULT_RECIPE.name, BY_SHAPE):
            raise UsageError("examples choose the recipe by shape, so leave out the key recipe")
        for name, scans in self.examples.items():
            if name not in (DEFAULT_RECIPE.name, *self.recipes) or not scans:
                raise UsageError(f"examples of {name!r} need at least one scan, and a recipe of that name in recipes")
        if self.handover and self.handover.counted and self.scanner.mm_per_tick is None:
            raise UsageError("handover is counted, which needs scanner.mm_per_tick")
        if self.arm and not (self.arm.start_joints_deg or self.robot.start_joints_deg):
            raise UsageError("arm needs robot.start_joints_deg, which decides the arm's configuration")


@dataclass(frozen=True)
class _CellFile(_Sections):
    calibration: str | None = None


@dataclass(frozen=True)
class Cell(_Sections):
    calibration: Calibration | None = None
    folder: Path = Path()  # the files that the cell file names are relative to this
    files: tuple[Path, ...] = ()  # the cell file and those it names: no output may replace them

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.calibration and not self.handover:
            raise UsageError("a calibrated cell must say how the sole is handed over: add handover.kind")
        if self.calibration and not self.work_box:
            raise UsageError("a calibrated cell must say where the nozzle may go: add work_box")
        if self.calibration and self.arm:
            need("arm", "checking the arm", "py_opw_kinematics")


def load_cell(path: Path, *, with_calibration: bool = True) -> Cell:
    """Raises UsageError, naming the line, for any fault. Calibrating starts from a cell without its calibration."""
    from gluepath.cell.schema import read_yaml

    read = read_yaml(path, _CellFile)
    files = [path, *(path.parent / name for name in (read.recipe, *read.recipes.values()) if _names_a_file(name))]
    files += [path.parent / scan for scans in read.examples.values() for scan in scans]
    calibration = None
    if with_calibration and read.calibration == SAME_AS_SCANNER:
        calibration = Calibration(np.eye(4), SAME_AS_SCANNER)
    elif with_calibration and read.calibration:
        files.append(path.parent / read.calibration)
        calibration = read_calibration(files[-1], read.scanner)
    sections = {key: value for key, value in vars(read).items() if key != "calibration"}
    try:
        return Cell(**sections, calibration=calibration, folder=path.parent, files=tuple(files))
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from error


def find_recipe(cell: Cell | None, name_or_file: str | None) -> Recipe:
    """`default`, a name from the cell's `recipes`, or a YAML file. None asks for the cell's own choice."""
    if cell and cell.examples and (name_or_file or BY_SHAPE) == BY_SHAPE:
        recipes = {name: find_recipe(cell, name) for name in cell.examples}
        scans = [(name, (cell.folder / scan).absolute()) for name in recipes for scan in cell.examples[name]]
        return ByShape(examples=tuple(Example(str(scan), recipes[name]) for name, scan in scans), scanner=cell.scanner)
    named = cell.recipes if cell else {}
    wanted = name_or_file or (cell.recipe if cell else DEFAULT_RECIPE.name)
    if wanted == DEFAULT_RECIPE.name:
        return DEFAULT_RECIPE
    from gluepath.cell.schema import read_yaml, suggestion

    if cell and wanted in named:
        return replace(read_yaml(cell.folder / named[wanted], Recipe), name=wanted)
    path = cell.folder / wanted if cell and not name_or_file else Path(wanted)
    if not _names_a_file(wanted) and not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a long name)
        raise UsageError(f"unknown recipe {wanted!r}; {suggestion(wanted, [DEFAULT_RECIPE.name, *named])}")
    recipe = read_yaml(path, Recipe)
    return replace(recipe, name=recipe.name or path.stem)


def _names_a_file(name: str) -> bool:
    return name.lower().endswith((".yaml", ".yml", ".json"))
