from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from gluepath.cell.calibration import Calibration
from gluepath.cell.config import load_cell
from gluepath.cell.placement import in_robot_frame
from gluepath.robot.settings import WorkBox

CONFIGS = Path(__file__).parents[2] / "configs"
DEMO_FILE = CONFIGS / "demo-cell.yaml"
DEMO = load_cell(DEMO_FILE)
ANYWHERE = WorkBox((-9e3, 9e3), (-9e3, 9e3), (-9e3, 9e3))


def rigid(turn, shift):
    move = np.eye(4)
    move[:3, :3], move[:3, 3] = turn.as_matrix(), shift
    return move


def random_move(rng):
    return rigid(Rotation.random(rng=rng), rng.uniform(-1500, 1500, 3))


def cell_with(move=None, **robot):
    cell = replace(DEMO, robot=replace(DEMO.robot, **robot))
    return cell if move is None else replace(cell, calibration=Calibration.of(move), work_box=ANYWHERE)


def placed(result, cell):
    (sole,) = in_robot_frame(result, cell).soles
    return sole
