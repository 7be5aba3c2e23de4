import locale
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from path.shapes import cup, planned, random_cup
from robodk import robomath
from robot.cells import DEMO, cell_with, placed, random_move, rigid
from robot.readers import READERS, read_program
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from gluepath.cell.config import find_recipe
from gluepath.cell.handover import Handover
from gluepath.cell.table import to_csv
from gluepath.errors import UsageError
from gluepath.outputs import PROGRAMS, Outputs
from gluepath.robot.brands import render

BRANDS = pytest.mark.parametrize("suffix", READERS)
TRACKED = replace(DEMO, handover=Handover("tracked", start_routine="BeltOn", stop_routine="BeltOff"))


def write(path, cell=DEMO, result=None):
    Outputs([str(path)], [Path("scan.pcd")], cell).write(result or planned(cup()))
    return path


def assert_same_poses(poses, points_mm, turns):
    assert np.linalg.norm(poses[:, :3, 3] - points_mm, axis=1).max() < 0.01
    assert np.degrees((Rotation.from_matrix(poses[:, :3, :3]).inv() * turns).magnitude()).max() < 0.01


def test_every_brand_reads_back_as_planned_for_random_soles_and_calibrations():
    rng = np.random.default_rng(4)
    for k in range(200):
        # Most robots stand level, which puts a downward nozzle on the seam.
        move = random_move(rng) if k % 2 else rigid(Rotation.from_euler("z", 90 * (k // 2), degrees=True), (400, 0, 0))
        result = planned(random_cup(rng), recipe=find_recipe(DEMO, "default" if k % 10 else "rim-and-fill"))
        program = placed(result, cell_with(move)).program
        passes = result.soles[0].passes
        tips = np.vstack([each.tips_mm for each in passes]) @ move[:3, :3].T + move[:3, 3]
        angles = np.vstack([each.angles_deg for each in passes])
        turns = Rotation.from_matrix(move[:3, :3]) * Rotation.from_euler("xyz", angles, degrees=True)
        for suffix, reader in READERS.items():
            read = reader(render(PROGRAMS[suffix], Path("GP"), program, DEMO.robot))
            poses = np.array(read.poses)
            assert_same_poses(poses, program.points_mm, Rotation.from_matrix(program.turns))
            assert_same_poses(poses[cKDTree(poses[:, :3, 3]).query(tips)[1]], tips, turns)
            np.testing.assert_allclose(read.speeds_mm_s, program.speeds_mm_s, atol=0.5 if suffix == ".ls" else 0.05)
            assert read.gun_on == program.gun_on.tolist()
            assert [blend == 0 for blend in read.blends_mm] == (program.blends_mm == 0).tolist()
            blends, lengths = np.nan_to_num(read.blends_mm), np.linalg.norm(np.diff(poses[:, :3, 3], axis=0), axis=1)
            assert (blends[1:] + blends[:-1] < lengths).all()


@BRANDS
def test_a_program_starts_and_ends_at_the_start_pose_with_the_gun_off(tmp_path, suffix):
    read = read_program(write(tmp_path / f"glue_7{suffix.upper()}"))
    start = "HOME" if suffix == ".jbi" else pytest.approx([0, -90, 90, 0, 45, 0], abs=1e-3)
    assert read.homes == [(0, start), (len(read.poses), start)]
    assert read.gun is False
    assert "GLUE_7" in read.name.upper()


@pytest.mark.parametrize("cell", [DEMO, TRACKED])
def test_rapid_passes_an_independent_checker(tmp_path, cell):
    path = write(tmp_path / "main.mod", cell, planned(cup(), encoder_count=-5))
    command = [sys.executable, "-m", "rapidchecker", str(path)]
    assert subprocess.run(command, capture_output=True).returncode == 0
    path.write_bytes(path.read_bytes().replace(b"ConfL\\Off;", b"ConfL\\Off"))
    assert subprocess.run(command, capture_output=True).returncode != 0


@BRANDS
def test_the_locale_changes_no_number(tmp_path, suffix, monkeypatch):
    plain = write(tmp_path / f"GP{suffix}").read_bytes()
    # Few machines have a comma locale installed, so its conventions are put where Python's formatting looks.
    monkeypatch.setattr(locale, "_override_localeconv", {"decimal_point": ",", "thousands_sep": "."})
    assert locale.str(1.5) == "1,5"
    assert write(tmp_path / f"GP{suffix}").read_bytes() == plain


@BRANDS
@pytest.mark.parametrize("name", ["main", "x();HALT", "2 söhle", "end", "n" * 60])
def test_no_file_name_breaks_a_program(tmp_path, suffix, name):
    refused = suffix in (".src", ".ls", ".jbi") and (name != "end" or suffix == ".src")
    if refused:
        with pytest.raises(UsageError, match="such as GLUE"):
            write(tmp_path / f"{name}{suffix}")
    else:
        assert read_program(write(tmp_path / f"{name}{suffix}")).name.lower() != "main"


@BRANDS
def test_no_free_text_reaches_a_program(tmp_path, suffix):
    result = planned(cup(), source='"\nHALT')
    (sole,) = result.soles
    result = replace(result, recipe="\nHALT", soles=(replace(sole, passes=(replace(sole.passes[0], name="\nHALT"),)),))
    assert b"HALT" not in write(tmp_path / f"GP{suffix}", result=result).read_bytes()


@BRANDS
def test_tracking_wraps_the_moves_or_is_refused(tmp_path, suffix):
    path, result = tmp_path / f"GP{suffix}", planned(cup(), encoder_count=2**32 + 77)
    if suffix in (".ls", ".jbi"):
        with pytest.raises(UsageError, match="cannot track"):
            write(path, TRACKED, result)
    else:
        read = read_program(write(path, TRACKED, result))
        assert read.calls == [(0, "BeltOn", 77), (len(read.poses), "BeltOff", None)]


@BRANDS
@pytest.mark.parametrize("heading_deg", [0, 90])
def test_a_nozzle_along_tool_x_survives_gimbal_lock(tmp_path, suffix, heading_deg):
    result = planned(cup(wall=0.001, slope_deg=1e-6))
    cell = cell_with(nozzle_axis="x", heading_deg=heading_deg)
    poses = np.array(read_program(write(tmp_path / f"GP{suffix}", cell, result)).poses)
    np.testing.assert_allclose(poses[:, :3, 0] - [0, 0, -1], 0, atol=1e-4)
    np.testing.assert_allclose(poses[:, :3, 1] - ([-1, 0, 0] if heading_deg else [0, -1, 0]), 0, atol=1e-4)


@pytest.mark.parametrize(
    ("convention", "header", "decode"),
    [
        ("gluepath", "A,B,C", robomath.xyzrpw_2_pose),
        ("kuka", "KUKA_A,KUKA_B,KUKA_C", robomath.KUKA_2_Pose),
        ("fanuc", "FANUC_W,FANUC_P,FANUC_R", robomath.Fanuc_2_Pose),
        ("yaskawa", "YASKAWA_RX,YASKAWA_RY,YASKAWA_RZ", robomath.Motoman_2_Pose),
        ("ur", "UR_RX,UR_RY,UR_RZ", robomath.UR_2_Pose),
        ("abb", "ABB_Q1,ABB_Q2,ABB_Q3,ABB_Q4", lambda v: robomath.transl(v[:3]) * robomath.quaternion_2_pose(v[3:])),
    ],
)
def test_csv_names_its_convention_and_does_not_jump(convention, header, decode):
    cell = replace(cell_with(rigid(Rotation.from_euler("z", 180, degrees=True), (9, 8, 7))), csv_angles=convention)
    sole = placed(planned(cup()), cell)
    first, *lines = to_csv(sole, cell).decode().splitlines()
    rows = np.loadtxt(lines, delimiter=",")
    assert first == f"X,Y,Z,{header}"
    turns = Rotation.from_euler("xyz", sole.passes[0].angles_deg, degrees=True)
    assert_same_poses(np.array([decode(row).rows for row in rows.tolist()], float), sole.passes[0].tips_mm, turns)
    assert abs(np.diff(rows[:, 3:], axis=0)).max() < (0.8 if convention in ("abb", "ur") else 45)
