from dataclasses import replace

import numpy as np
import pytest
from path.shapes import BED_MM, cup, one_pass, planned, with_block
from robot.cells import ANYWHERE, CONFIGS, DEMO, cell_with, placed, rigid
from scipy.spatial.transform import Rotation

from gluepath.cell.calibration import Calibration
from gluepath.cell.config import load_cell
from gluepath.errors import RefusedError
from gluepath.path.envelope import envelope, from_json, nearest_cells, to_json
from gluepath.robot.clearance import check_clearance
from gluepath.robot.reach import start_pose
from gluepath.robot.settings import Nozzle
from gluepath.scan.heightmap import HeightMap
from gluepath.simulate.scene import simulate_scan

ARM_CELL = replace(load_cell(CONFIGS / "cell-with-arm.yaml"), work_box=ANYWHERE)


def test_the_approach_too_must_be_inside_the_work_box():
    result = planned(cup())
    top_mm = result.soles[0].passes[0].tips_mm[:, 2].max()
    refused = placed(result, replace(DEMO, work_box=replace(DEMO.work_box, z_mm=(0, top_mm + 5))))
    assert (refused.code, refused.passes, refused.program) == ("outside_work_box", (), None)


def test_the_work_box_is_in_the_robots_frame():
    cell = replace(DEMO, calibration=Calibration.of(rigid(Rotation.identity(), (490, 0, 0))))
    assert placed(planned(cup()), cell).code == "outside_work_box"


@pytest.mark.parametrize(("width", "length", "code"), [(4, 4, "nozzle_collision"), (8, 1, None)])
def test_a_post_in_the_way_refuses_but_a_streak_of_stray_light_does_not(width, length, code):
    sole = placed(planned(with_block(cup(), 28, 240, width, length, BED_MM + 35)), DEMO)
    assert sole.code == code
    assert not code or np.hypot(*np.subtract(sole.refusal.at_mm, (28, 240))) < 4


def test_a_long_thin_fin_is_not_taken_for_stray_light():
    assert placed(planned(with_block(cup(), 28, 240, 1, 20, BED_MM + 35)), DEMO).code == "nozzle_collision"


def test_a_wide_nozzle_hits_the_far_wall_of_a_narrow_sole():
    result = planned(cup(width=50, wall=25, slope_deg=88), recipe=one_pass(kind="wall", depth_mm=20, max_tilt_deg=60))
    assert placed(result, DEMO).code == "nozzle_collision"
    assert placed(planned(cup(width=50, wall=25, slope_deg=88)), DEMO).code is None
    assert placed(planned(cup(width=50)), replace(DEMO, nozzle=Nozzle(tip_radius_mm=12))).code == "nozzle_collision"


def test_clearance_agrees_with_points_on_the_cone():
    """It finds every real collision along a move, and raises none where there are 8 mm to spare."""
    rng, nozzle, verdicts = np.random.default_rng(5), Nozzle(2, 15, 30, 0), set()
    solid = envelope(with_block(cup(wall=20, slope_deg=88), 10, 220, 5, 5, BED_MM + 30))
    back, share, turn = np.mgrid[0:30:31j, 0:1:5j, 0 : 2 * np.pi : 24j].reshape(3, -1)
    radius = share * (2 + back * np.tan(np.radians(15)))
    cone = np.column_stack([radius * np.cos(turn), radius * np.sin(turn), -back])
    for _ in range(60):
        tips = rng.uniform((-30, 200, 25), (40, 240, 60), (2, 3))
        tilt = Rotation.from_euler("xy", [180 + rng.uniform(-50, 50), rng.uniform(-50, 50)], degrees=True).as_matrix()
        swept = (np.linspace(*tips, 60)[:, None] + cone @ tilt.T).reshape(-1, 3)
        column, row = nearest_cells(solid, swept).T
        hits = (swept[:, 2] < solid.z_mm[row, column]).any()
        try:
            check_clearance(tips, np.array([tilt, tilt]), 0, solid, nozzle)
            assert not hits
        except RefusedError as refusal:
            top = solid.sample(np.array([refusal.at_mm]))[0]
            offsets = swept - [*refusal.at_mm, top]
            assert np.linalg.norm(np.maximum(offsets, [-np.inf, -np.inf, 0]), axis=1).min() < 8
        verdicts.add(hits)
    assert verdicts == {True, False}


def test_the_envelope_is_nowhere_below_a_clean_sole_and_survives_saving():
    sole = simulate_scan(3, easy=True).sole
    solid = envelope(sole)
    seen = np.argwhere(np.isfinite(sole.surface.z_mm))
    column, row = nearest_cells(solid, sole.surface.to_mm(seen[:, ::-1].astype(float))).T
    assert np.mean(solid.z_mm[row, column] >= sole.surface.z_mm[tuple(seen.T)]) > 0.999
    np.testing.assert_array_equal(from_json(to_json(solid)).z_mm, solid.z_mm)


def test_an_unseen_rim_is_still_solid():
    sole = cup()
    blind = HeightMap(
        np.where(sole.surface.z_mm > BED_MM, np.nan, sole.surface.z_mm), sole.surface.origin_mm, np.eye(2)
    )
    assert np.nanmax(envelope(replace(sole, surface=blind)).z_mm) == BED_MM + 10


def arm_code(start=None, **arm):
    robot = replace(ARM_CELL.robot, start_joints_deg=start or ARM_CELL.robot.start_joints_deg)
    return placed(planned(cup()), replace(ARM_CELL, robot=robot, arm=replace(ARM_CELL.arm, **arm))).code


def test_the_arm_model_puts_a_stretched_arm_where_its_lengths_say():
    pose = start_pose(replace(ARM_CELL.arm, frame_in_base=(100, 0, 0, 0, 0, 0)), (0, -90, 90, 0, 90, 0))
    np.testing.assert_allclose(pose[:3, 3], [25 + 420 - 100, 0, 400 + 455 + 35 - 80 - 150], atol=1e-6)
    np.testing.assert_allclose(pose[:3, 2], [0, 0, -1], atol=1e-9)


def test_the_arm_checks():
    limits = ARM_CELL.arm.highest_deg
    assert arm_code() is None
    assert arm_code(frame_in_base=(1100, -180, 100, 0, 0, 0)) == "out_of_reach"
    assert arm_code(highest_deg=(5, *limits[1:])) == "joint_limit"
    assert arm_code(start=(0, -90, 90, 0, 0, 0)) == "configuration_flip"
    # With the forearm this steep, a nozzle that leans all round drags joint 4 round with it.
    assert arm_code(frame_in_base=(450, -180, 100, 0, 0, 0)) == "joint_limit"


def test_a_start_pose_beside_and_below_the_sole_is_refused():
    free = {"lowest_deg": (-720,) * 6, "highest_deg": (720,) * 6}
    cell = replace(ARM_CELL, arm=replace(ARM_CELL.arm, frame_in_base=(470, -180, 650, 0, 0, 0), **free))
    assert placed(planned(cup()), cell).code == "nozzle_collision"


def test_the_tool_point_and_the_tip_are_both_in_the_box():
    cell = replace(cell_with(tool_point_mm=15), work_box=replace(DEMO.work_box, z_mm=(BED_MM + 12, 500)))
    assert placed(planned(cup()), cell).code == "outside_work_box"
