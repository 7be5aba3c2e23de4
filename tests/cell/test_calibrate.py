import json
from pathlib import Path

import numpy as np
import pytest
from path.shapes import cup, planned
from robot.cells import DEMO_FILE, random_move
from robot.readers import read_program

from gluepath.cell.config import load_cell
from gluepath.cell.markers import find_markers, read_points
from gluepath.cli.main import main
from gluepath.errors import InputError
from gluepath.outputs import Outputs
from gluepath.scan.heightmap import HeightMap

POSTS = np.array([[-80, 40, 12], [75, 60, 45], [-60, 190, 55], [85, 230, 10], [-10, 320, 30], [10, 120, 20]]) + 0.13
TRUE = random_move(np.random.default_rng(7))
CELL = """calibration: calibration.json
work_box: {{x_mm: [-9e3, 9e3], y_mm: [-9e3, 9e3], z_mm: [-9e3, 9e3]}}
scanner: {{mm_per_tick: 0.01, {scanner}}}
handover: {{{handover}}}
robot:{robot}"""


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def in_robot(points_mm, carried_mm=0):
    return np.add(points_mm, (0, carried_mm, 0)) @ TRUE[:3, :3].T + TRUE[:3, 3]


def scan_of(posts):
    """Posts 20 mm wide with a centre mark, on a noisy belt, with shadows, dropouts, spikes and a square block."""
    rng = np.random.default_rng(0)
    x, y = np.meshgrid(np.arange(-110, 110, 0.41), np.arange(0, 350, 0.53))
    z = np.where((abs(x - 60) < 10) & (abs(y - 320) < 10), 25.0, 0)
    for post_x, post_y, height in posts:
        z[(abs(x - post_x) < 10) & (y > post_y) & (y < post_y + 10 + height / 2)] = np.nan
        radius = np.hypot(x - post_x, y - post_y)
        z = np.where(radius < 10, height - 0.3 * (radius < 0.5), z)
    z += rng.normal(0, 0.03, z.shape) + 15 * (rng.random(z.shape) < 0.002)
    z[rng.random(z.shape) < 0.005] = np.nan
    return np.dstack([x, y, z]).astype(np.float32)


def write_cell(handover="kind: fixed", scanner=""):
    robot = DEMO_FILE.read_text().partition("\nrobot:")[2]
    Path("cell.yaml").write_text(CELL.format(handover=handover, scanner=scanner, robot=robot))


def calibrate(touched, *words, markers=None):
    np.savetxt("touched.csv", touched, "%.4f", ",", header="X,Y,Z", comments="")
    if markers is not None:
        np.savetxt("markers.txt", markers, "%.4f")
    source = ["--scan", "posts.npy"] if markers is None else ["--markers", "markers.txt"]
    return main(["calibrate", "touched.csv", *source, "-c", "cell.yaml", "-o", "calibration.json", *words])


COUNTS = ["--encoder-count", "2147480000", "--stop-count", str(2147480000 + 61000 - 2**32)]


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize(
    ("at_first", "words", "markers_mm", "later", "export_words", "sole_mm"),
    [
        ("kind: fixed", [], 0, None, [], 0),
        ("kind: indexed, distance_mm: -600", [], -600, "kind: indexed, distance_mm: -750", [], -750),
        ("kind: indexed, counted: true", COUNTS, -610, None, ["--encoder-count", "50", "--stop-count", "70050"], -700),
        (
            "kind: tracked, start_routine: a, stop_routine: b, meet_mm: -9",
            COUNTS,
            -610,
            None,
            ["--encoder-count", "9"],
            0,
        ),
    ],
)
def test_scan_calibrate_and_export_hit_the_true_targets(
    mirror, at_first, words, markers_mm, later, export_words, sole_mm
):
    np.save("posts.npy", scan_of(POSTS) * (-1 if mirror else 1, 1, 1))
    write_cell(at_first, f"mirror_x: {mirror}")
    touched = in_robot(POSTS, markers_mm)[[3, 0, 5, 1, 4, 2]] + np.random.default_rng(1).normal(0, 0.01, (6, 3))
    assert calibrate(touched, *words) == 0

    write_cell(later or at_first, f"mirror_x: {mirror}")
    result = planned(cup(spring=10))
    Outputs(["r.json"], [Path("sole.pcd")], load_cell(Path("cell.yaml"), with_calibration=False)).write(result)
    assert main(["export", "r.json", "-c", "cell.yaml", "-o", "GP.src", *export_words]) == 0
    poses = np.array(read_program(Path("GP.src")).poses)
    spots, targets = poses[:, :3, 3] + 15 * poses[:, :3, 2], in_robot(result.soles[0].passes[0].targets_mm, sole_mm)
    assert np.linalg.norm(spots - targets[:, None], axis=2).min(axis=1).max() < 0.1


def test_posts_are_found_on_a_tilted_belt_and_other_things_are_not():
    x, y, z = np.moveaxis(scan_of([*POSTS, (-105, 300, 20)]), 2, 0)
    found = find_markers(HeightMap(z + 0.05 * x + 600, np.array([-110.0, 0]), np.diag([0.41, 0.53])))
    expected = POSTS + np.outer(0.05 * POSTS[:, 0] + 600, (0, 0, 1))
    assert y.max() > 340
    np.testing.assert_allclose(found, expected[POSTS[:, 1].argsort()], atol=0.05)


def slipped(points):
    points[2] += (3, 0, 0)
    return points


@pytest.mark.parametrize("scanned", [False, True])
@pytest.mark.parametrize(
    ("posts", "touch", "message"),
    [
        (POSTS[:3], in_robot, "too few"),
        (POSTS, lambda posts: in_robot(posts[:5]), "6 markers but 5"),
        (POSTS * (1, 1, 0) + 20 * np.eye(3)[2], in_robot, "coplanar"),
        (POSTS, lambda posts: in_robot(posts * (-1, 1, 1)), "scanner.mirror_x (or scanner.travel_sign"),
        (POSTS, lambda posts: in_robot(posts) / 1000, "metres"),
        (POSTS, lambda posts: in_robot(posts * 1.02), "1.02 times"),
        (POSTS, lambda posts: in_robot(posts * (1, 1.25, 1)), "belt_speed_mm_s) by 1.2"),
        (POSTS, lambda posts: in_robot(posts * (-1, 0.5, 1)), "scanner.mm_per_tick"),
        (POSTS, lambda posts: slipped(in_robot(posts)), "without marker 3"),
        (POSTS, lambda posts: in_robot(posts + np.outer(posts[:, 0], (0, 0.04, 0))), "square to the belt"),
    ],
)
def test_a_bad_fit_is_refused_with_its_cause_and_the_old_calibration_stays(scanned, posts, touch, message, capsys):
    write_cell()
    Path("calibration.json").write_text("old")
    np.save("posts.npy", scan_of(posts) if scanned else 0)
    assert calibrate(touch(posts), markers=None if scanned else posts) == 4
    assert message in capsys.readouterr().err
    assert Path("calibration.json").read_text() == "old"


def test_a_symmetric_pattern_is_refused(capsys):
    posts = np.array([[-70, 50, 10], [70, 50, 10], [-70, 250, 10], [70, 250, 10], [0, 110, 50]])
    write_cell()
    np.save("posts.npy", scan_of(posts))
    assert calibrate(in_robot(posts)) == 4
    assert "uneven" in capsys.readouterr().err


def test_the_setting_that_the_refusal_names_mends_listed_markers_too(capsys):
    write_cell(scanner="mirror_x: true")
    assert calibrate(in_robot(POSTS), markers=POSTS * (-1, 1, 1)) == 0
    assert "largest residual 0.000 mm" in capsys.readouterr().out
    np.testing.assert_allclose(json.loads(Path("calibration.json").read_text())["scan_to_robot"], TRUE, atol=1e-3)


def test_named_markers_are_paired_by_name():
    for name, points, order in (("m.csv", POSTS, range(6)), ("t.csv", in_robot(POSTS), [4, 2, 0, 1, 5, 3])):
        Path(name).write_text("".join("post {},{:.3f},{:.3f},{:.3f}\n".format("ABCDEF"[k], *points[k]) for k in order))
    assert main(["calibrate", "t.csv", "--markers", "m.csv"]) == 0


@pytest.mark.parametrize(
    "text",
    [
        "1.5 2 3\n4 5 6\n",
        "Touched points\n\nName;X [mm];Y [mm];Z [mm];A;B;C\nP1;1,5;2;3;0;0;180\nP2;4;5;6;0;0;180\n",
        "name,x,y,z\na,1.5,2,3\nb,4,5,6\nTotal,5.5,7,9\n",
        "z,robot_y,X\n3,2,1.5\n6,5,4\n",
        "1\t1.5\t2\t3\n2\t4\t5\t6\n",
    ],
)
def test_points_as_people_save_them(text):
    Path("p.csv").write_text(text)
    assert read_points(Path("p.csv")).points_mm.tolist() == [[1.5, 2, 3], [4, 5, 6]]


@pytest.mark.parametrize("text", ["1,2,3,4,5,6\n7,8,9,1,2,3\n", "x,y,z\n1,2,3\n4,,6\n7,8,9\n", "x,y,x\n1,2,3\n"])
def test_doubtful_points_are_an_error(text):
    Path("p.csv").write_text(text)
    with pytest.raises(InputError):
        read_points(Path("p.csv"))
