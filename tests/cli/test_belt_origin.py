from pathlib import Path

import pytest

from gluepath.cell.config import load_cell
from gluepath.cell.placement import in_robot_frame
from gluepath.cli.main import main
from gluepath.live.cutter import Cutout
from gluepath.live.session import plan_cutout
from gluepath.live.whole import as_scan
from gluepath.saved import result_from_json

CELL = Path(__file__).parents[2] / "configs/demo-cell.yaml"


@pytest.mark.parametrize("count", [None, 1234])
@pytest.mark.parametrize("recorded", [False, True])
def test_profiles_placed_by_time_never_reach_a_robot(planner, ordinary, recorded, count):
    if recorded:
        result = planner.plan(as_scan(ordinary.height_map, count))
    else:
        result = plan_cutout(Cutout(ordinary.height_map, count, None), planner)
    placed = in_robot_frame(result_from_json(result.to_json()), load_cell(CELL))
    assert placed.soles[0].encoder_count == count
    assert (placed.soles[0].program is None) == (count is None)


def test_z_down_cannot_turn_over_a_calibrated_frame(capsys):
    assert main(["run", "scan.pcd", "-c", str(CELL), "--z-down"]) == 2
    assert "scanner.z_down" in capsys.readouterr().err
