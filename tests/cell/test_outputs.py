import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from path.shapes import cup, moved_sole, planned
from robot.cells import DEMO

from gluepath import outputs
from gluepath.cell.config import Cell, find_recipe
from gluepath.cell.handover import Handover
from gluepath.errors import RefusedError, UsageError
from gluepath.outputs import Outputs
from gluepath.result import SoleResult

SCAN = [Path("scan.pcd")]
GOOD = planned(cup())
REFUSED = SoleResult(refusal=RefusedError("empty_belt", "nothing there"))


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def files():
    return sorted(path.name for path in Path().iterdir())


def test_csv_and_json_hold_the_same_waypoints():
    assert Outputs(["a.CSV", "a.json"], SCAN, None).write(GOOD) is GOOD
    saved = json.loads(Path("a.json").read_text())
    rows = [[point[key] for key in "xyzabc"] for point in saved["soles"][0]["passes"][0]["waypoints"]]
    assert saved["frame"] == "scanner"
    assert Path("a.CSV").read_text().startswith("X,Y,Z,A,B,C\n")
    np.testing.assert_allclose(np.loadtxt("a.CSV", delimiter=",", skiprows=1), rows, atol=2e-4)


def test_csv_tells_passes_apart_and_gives_the_count_to_track():
    cell = replace(DEMO, handover=Handover("tracked"))
    Outputs(["a.csv"], [], cell).write(planned(cup(), recipe=find_recipe(DEMO, "rim-and-fill"), encoder_count=31))
    lines = Path("a.csv").read_text().splitlines()
    assert lines[0] == "X,Y,Z,A,B,C,Pass,Closed,EncoderCount"
    assert [lines[k].split(",", 6)[6] for k in (1, 44, 45)] == ["1,1,31", "1,1,31", "2,0,31"]


@pytest.mark.parametrize(
    ("patterns", "scans", "cell", "message"),
    [
        (["a.txt"], SCAN, None, "must end in"),
        (["gone/a.csv"], SCAN, None, "does not exist"),
        (["{shoe}.csv"], SCAN, None, "unknown"),
        (["{sole}/a.csv"], SCAN, None, "file's name"),
        (["a.csv"], [Path("a.pcd"), Path("b.pcd")], None, "written twice"),
        (["{sole}.csv"], [Path("a.pcd"), Path("b.pcd")], None, "written twice"),
        (["{scan}.csv"], [Path("a.pcd"), Path("a.ply")], None, "written twice"),
        (["{scan}{sole}.csv"], [Path("a.pcd"), Path("a1.pcd")], None, "written twice"),
        (["a{sole}.csv", "a7.csv"], SCAN, None, "written twice"),
        (["{scan}.ply"], [Path("gone.ply")], None, "names the input"),
        (["n" * 300 + ".csv"], SCAN, None, "cannot use"),
        (["GP.src"], SCAN, None, "calibration"),
        (["GP.src"], SCAN, Cell(), "calibration"),
        (["GP.src"], SCAN, replace(DEMO, robot=replace(DEMO.robot, kuka=None)), "robot.kuka"),
        (["GP.src"], SCAN, replace(DEMO, robot=replace(DEMO.robot, start_joints_deg=None)), "start_joints_deg"),
        (["GP.src"], SCAN, replace(DEMO, handover=Handover("tracked")), "start_routine"),
        (["home.jbi"], SCAN, DEMO, "routine that it calls"),
        (["a.csv"], SCAN, replace(DEMO, handover=Handover("indexed", counted=True)), "--stop-count"),
        (["a.csv"], [], replace(DEMO, handover=Handover("fixed")), "afresh"),
    ],
)
def test_bad_names_are_refused(patterns, scans, cell, message):
    with pytest.raises(UsageError, match=message):
        Outputs(patterns, scans, cell)


@pytest.mark.parametrize("name", ["s1.ply", "sub/../s1.ply", "{scan}.ply", "s{sole}.ply", "soft.csv", "hard.csv"])
@pytest.mark.parametrize("as_input", [True, False])
def test_an_input_is_never_an_output(name, as_input):
    scan = Path("s1.ply")
    scan.write_text("points")
    Path("sub").mkdir()
    Path("hard.csv").hardlink_to(scan)
    Path("soft.csv").symlink_to(scan)
    with pytest.raises(UsageError, match="input"):
        Outputs([name], [scan if as_input else Path("s1.pcd")], None, protected=[] if as_input else [scan.absolute()])


def test_clearing_removes_every_earlier_sole_and_nothing_else():
    kept = ["a-07.csv", "a-2024.csv", "a-x.csv", "b-1.csv"]
    for name in ["a-1.csv", "a-12.csv", "GP.src", *kept]:
        Path(name).touch()
    Outputs(["a-{sole}.csv", "GP.src"], SCAN, DEMO).clear()
    assert files() == kept


def test_a_linked_output_is_cleared_and_written_at_its_far_end():
    Path("far.csv").write_text("old")
    Path("near.csv").symlink_to("far.csv")
    out = Outputs(["near.csv"], SCAN, None)
    out.clear()
    assert not Path("far.csv").exists()
    out.write(GOOD)
    assert Path("far.csv").read_text().startswith("X,")


def test_a_refusal_writes_json_and_pictures_but_no_path():
    outside = planned(moved_sole(cup(), np.eye(2), (900, 0)))
    for result, code in ((replace(GOOD, soles=(REFUSED,)), "empty_belt"), (outside, "outside_work_box")):
        assert not Outputs(["a.csv", "GP.src", "a.json", "a.png"], SCAN, DEMO).write(result).ok
        assert files() == ["a.json", "a.png"]
        (saved,) = json.loads(Path("a.json").read_text())["soles"]
        assert (saved["status"], saved["code"], saved["passes"]) == ("refused", code, [])


def test_several_soles_need_their_number_and_a_refused_one_keeps_its_place():
    three = replace(GOOD, soles=(GOOD.soles[0], REFUSED, GOOD.soles[0]))
    with pytest.raises(UsageError, match=r"needs \{sole\}"):
        Outputs(["a.json", "{scan}.src"], SCAN, DEMO).write(three)
    assert files() == []
    Outputs(["a.json", "GP{sole}.src"], SCAN, DEMO).write(three)
    assert files() == ["GP1.src", "GP3.src", "a.json"]


@pytest.mark.parametrize("failure", [UsageError("disk full"), KeyboardInterrupt()])
def test_a_failed_write_takes_back_the_other_files(monkeypatch, failure):
    def write(path, content):
        if path.suffix == ".src":
            raise failure
        path.write_bytes(content)

    monkeypatch.setattr(outputs, "write_atomically", write)
    with pytest.raises(type(failure)):
        Outputs(["a.csv", "GP.src"], SCAN, DEMO).write(GOOD)
    assert files() == []


def test_scans_are_written_side_by_side_each_to_its_own_file():
    results = [planned(cup(length=200 + 10 * k), source=f"in/s{k}.pcd") for k in range(6)]
    out = Outputs(["{scan}.json"], [Path(result.source) for result in results], DEMO)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(out.write, results))
    assert [json.loads(Path(name).read_text())["soles"][0]["length_mm"] for name in files()] == [*range(200, 260, 10)]
