"""The core in this process: what it starts with, what it hands over, and what it stores."""

import re
import shutil
import sqlite3
import threading
import time
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from drivers.rig import eventually, free_port
from live.belt import SETTINGS, Belt, batches, steady
from robot.cells import CONFIGS
from serve.rig import CELL, PATIENCE_S, Gocator, three_soles, write_cell

pytest.importorskip("fastapi")

from gluepath import UsageError
from gluepath.cell.config import find_recipe, load_cell
from gluepath.cli.main import main
from gluepath.live.cutter import Cutout
from gluepath.robot.angles import CONVENTIONS
from gluepath.serve import belt, service
from gluepath.serve.codes import Status
from gluepath.serve.core import Core
from gluepath.serve.jobs import Jobs
from gluepath.serve.kept import KeptScans
from gluepath.serve.line import LineProtocol
from gluepath.serve.log import DiskError, JobLog, digest_of
from gluepath.serve.setup import Setup
from gluepath.serve.transit import Offer, Passenger, Transit

INDEXED = "{kind: indexed, distance_mm: -300}"


@contextmanager
def opened(folder, planner, text=CELL):
    cell = load_cell(write_cell(folder, text, work_window_mm=1000))
    with closing(Core(Jobs(planner, folder / "data", 1e9), cell, cell.service, None, None)) as core:
        core.transit.advance(0)
        core.reset()
        yield core


def handed(core, request=1, count=1000, **trigger):
    core.passed(Cutout(three_soles()[0], count, None), time.perf_counter(), 1)
    assert eventually(lambda: core.trigger(request, **trigger).status != Status.BUSY, PATIENCE_S)
    return core.answer(request)


def test_a_counted_hand_over_moves_the_path_to_where_the_belt_stopped(tmp_path, planner):
    with opened(tmp_path, planner, CELL.replace(INDEXED, "{kind: indexed, counted: true}")) as core:
        assert core.trigger(1).status == Status.STOP_COUNT_NEEDED
        near = handed(core, 1, 2**32 - 500, stop_count=9_500)
        assert core.trigger(1, stop_count=29_500).status == Status.BAD_COMMAND
        core.acknowledge(near.job)
        far = handed(core, 2, 2**32 - 500, stop_count=29_500)
        assert far.offer.encoder_count == -500
        assert np.allclose(np.subtract(far.poses, near.poses), [0, -200, *[0] * 8], atol=0.011)
        core.acknowledge(far.job)
        assert handed(core, 3, 0, stop_count=10**6).status == Status.OUTSIDE_WORK_BOX


def test_a_sole_placed_by_time_gives_no_poses(tmp_path, planner):
    with opened(tmp_path, planner) as core:
        answer = handed(core, count=None)
        assert (answer.status, answer.poses) == (Status.NO_HANDOVER, ())


@pytest.mark.parametrize("convention", ["kuka", "abb", "ur"])
def test_poses_are_the_checked_programs_in_the_cells_convention(tmp_path, planner, convention):
    with opened(tmp_path, planner, f"{CELL}csv_angles: {convention}\n") as core:
        answer = handed(core)
        lines = LineProtocol(core).replies(f"POSES,{answer.job},1,100")[1:]
        program = Setup(core.cell, SETTINGS, core.recipes[0]).place(planner.plan(three_soles()[0])).soles[0].program
    poses, rotations = np.array([line.split(",") for line in lines], float), CONVENTIONS[convention][1](program.turns)
    assert max(map(len, lines)) <= 78
    assert np.allclose(poses[:, :3], program.points_mm, atol=0.0051)
    assert np.allclose(poses[:, 3 : 3 + rotations.shape[1]], rotations, atol=0.00051)
    assert np.allclose(poses[:, 7:], np.c_[program.speeds_mm_s, program.blends_mm, program.gun_on], atol=0.051)


def test_a_bug_in_planning_costs_one_sole_and_not_its_place(tmp_path, planner, monkeypatch):
    with opened(tmp_path, planner) as core:
        with monkeypatch.context() as broken:
            broken.setattr("gluepath.planner.plan_passes", lambda *_: 1 / 0)
            answer = handed(core)
        assert (answer.status, answer.poses) == (Status.INTERNAL_ERROR, ())
        core.acknowledge(answer.job)
        assert handed(core, 2).status == Status.DONE


def test_a_job_runs_again_alike_and_the_recipe_stays_selected_after_the_cell_was_changed(tmp_path, planner):
    with opened(tmp_path, planner) as core:
        core.select(2)
        before = handed(core)
    with opened(tmp_path, planner, CELL.replace("-300", "-100")) as core:
        job = core.jobs.log.job(before.job)
        assert (job.recipe, job.fate, core.selected) == ("slow", "void", 2)
        assert digest_of(core.jobs.run_again(job)[1].to_json()) == job.digest
        after = handed(core)
        assert after.job > before.job
        assert after.poses[0].y_mm == pytest.approx(before.poses[0].y_mm + 200, abs=0.011)


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("*.yaml")), ids=lambda path: path.name)
def test_a_setup_comes_back_from_the_log_unchanged(path):
    cell = load_cell(path)
    setup = Setup(cell, cell.scanner, find_recipe(cell, next(iter(cell.recipes), None)))
    back = Setup.from_text(setup.to_text())
    assert (back.recipe, back.cell.robot, back.cell.arm, back.to_text()) == (
        setup.recipe,
        cell.robot,
        cell.arm,
        setup.to_text(),
    )


def test_so_does_a_choice_of_recipe_by_shape(tmp_path):
    cell = load_cell(write_cell(tmp_path, CELL + "examples: {slow: [a.pcd], default: [b.pcd]}"))
    setup = Setup(cell, cell.scanner, find_recipe(cell, None))
    assert Setup.from_text(setup.to_text()).recipe == setup.recipe


def test_kept_scans_stay_within_their_budget_and_refused_ones_longest(tmp_path, planner, monkeypatch):
    with opened(tmp_path, planner) as core:
        like = core.jobs.log.job(handed(core).job)
    jobs = [replace(like, id=number, status="ok" if number % 10 else "refused") for number in range(1, 401)]
    for start, stop in ((0, 100), (100, 400)):
        kept = KeptScans(tmp_path / "scans", 20_000)
        for job in jobs[start:stop]:
            kept.keep(job, ".pcd", bytes(1000))
        assert sum(path.stat().st_size for path in (tmp_path / "scans").iterdir()) == kept.used_bytes <= 20_000
        held = [job.id for job in jobs if kept.scan(job)]
        assert start or held == [*range(10, 90, 10), 89, *range(90, 101)][-20:]
    assert {395, 396, 397, 398, 399, *range(280, 401, 10)} <= set(held)

    usage = shutil.disk_usage(tmp_path)._replace(free=10**6)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(DiskError, match="nearly full"):
        kept.keep(replace(like, id=401), ".pcd", bytes(1000))


def test_a_log_in_use_damaged_or_newer_is_refused_and_left_alone(tmp_path):
    with closing(JobLog(tmp_path)), pytest.raises(UsageError, match="another gluepath serve"):
        JobLog(tmp_path)
    with closing(sqlite3.connect(tmp_path / "jobs.sqlite")) as log:
        log.execute("PRAGMA user_version = 2")
    with pytest.raises(UsageError, match="format 2"):
        JobLog(tmp_path)
    (tmp_path / "other").mkdir()
    (damaged := tmp_path / "other" / "jobs.sqlite").write_text("damaged" * 100)
    with pytest.raises(UsageError, match="cannot open the job log"):
        JobLog(damaged.parent)
    assert damaged.read_text() == "damaged" * 100


@pytest.mark.parametrize(
    ("y_mm", "lost", "doubt"),
    [
        (steady(700), slice(0), None),
        (np.r_[steady(350), steady(350, 320)[::-1], steady(700, 320)], slice(0), None),
        (steady(700), slice(580, 620), None),
        (steady(700), slice(300, 900), "went by unseen"),
        (np.r_[steady(100), steady(700, 120)], slice(0), "jumped"),
        (np.r_[steady(150), steady(150, -200)[::-1]], slice(0), "backwards"),
    ],
)
def test_the_order_of_soles_is_doubted_only_when_one_may_have_been_missed(y_mm, lost, doubt):
    profiles = Belt((0, 300)).profiles(y_mm)
    arrived = batches(profiles[np.delete(np.arange(len(y_mm)), lost)])
    doubts = list(filter(None, map(belt.Watch(SETTINGS).doubt, arrived)))
    assert [doubt in words for words in doubts[:1]] == [True] * bool(doubt)


@pytest.mark.parametrize(
    ("old", "new", "settings", "cause"),
    [
        ("calibration: same-as-scanner", "", {}, "no calibration"),
        (INDEXED, "{kind: fixed}", {}, "kind fixed"),
        ("mm_per_tick: 0.01", "belt_speed_mm_s: 200", {}, "encoder"),
        ("", "", {"scanner": None}, "no scanner"),
        ("", "", {"work_window_mm": None}, "work_window_mm"),
        ("", "", {"line": "0.0.0.0:0"}, "allowed_clients"),
        ("", "", {"allowed_clients": ["the plc"]}, "'the plc'"),
        ("", "", {"scanner": "gocatr://127.0.0.1"}, "no driver"),
        ("", "", {"scanner": "gocatr://127.0.0.1"}, "replay, riftek, serial, sim"),
    ],
)
def test_a_cell_that_could_mislead_a_robot_does_not_start(tmp_path, capsys, old, new, settings, cause):
    settings = {"scanner": "sim://", "http": 0, "line": 0, "work_window_mm": 900, "data": "data"} | settings
    assert main(["serve", "-c", str(write_cell(tmp_path, CELL.replace(old, new), **settings))]) == 2
    assert cause in capsys.readouterr().err


def test_a_trial_with_simulated_soles_never_reaches_the_robot_of_a_real_cell(tmp_path, planner, monkeypatch):
    async def look(core, listeners, _access):
        seen.append((set(listeners), core.trigger(1).status))

    seen = []
    monkeypatch.setattr(service, "_run", look)
    cell = load_cell(write_cell(tmp_path, scanner="gocator://127.0.0.1:9", modbus=0, line=0, work_window_mm=900))
    for chosen, scanner in ((cell, None), (cell, "SIM://"), (None, "sim://")):
        service.serve(chosen, planner, scanner, "0", tmp_path / "data")
    assert seen == [({"http", "modbus", "line"}, Status.SCANNER_LOST), *[({"http"}, Status.NO_HANDOVER)] * 2]


def test_paths_expire_on_time_while_planning_is_stuck(monkeypatch):
    stuck, fates = threading.Event(), []
    transit = Transit(500, 60, lambda *fate: fates.append(fate), lambda sole: None)

    def passed(cutout, since, belt_mm):
        transit.add(sole := Passenger(cutout, 1, since, belt_mm))
        transit.planned(sole, Offer(7, Status.DONE, 1))
        stuck.wait(PATIENCE_S)

    scanner = Gocator(f"gocator://127.0.0.1:{free_port()}")
    following = belt.Belt(scanner.url, SETTINGS, transit, passed)
    with closing(scanner):
        following.start()
        assert eventually(lambda: transit.reset().status == Status.OK)
        scanner.belt.carry(3)
        assert eventually(lambda: fates == [(7, "expired", None)])
        monkeypatch.setattr(belt, "MAX_LAG_S", 0)
        assert eventually(lambda: transit.state == Status.SCANNER_LOST)
        monkeypatch.undo()
        stuck.set()
        following.stop()


def test_a_sole_that_was_under_the_laser_at_the_start_voids_the_queue_as_it_leaves():
    transit = Transit(500, 60, None, None)
    scanner = Gocator(f"gocator://127.0.0.1:{free_port()}")
    scanner.belt.row = scanner.belt.lap.middles[0]
    following = belt.Belt(scanner.url, SETTINGS, transit, None)
    with closing(scanner):
        following.start()
        assert eventually(lambda: transit.reset().status == Status.OK)
        scanner.belt.carry(1)
        assert eventually(lambda: "from end to end" in (transit.void_because or ""))
        following.stop()


def test_every_status_is_documented():
    manual = (Path(__file__).parents[2] / "docs" / "protocols.md").read_text()
    documented = {name: int(number) for number, name in re.findall(r"\| (\d+) \| `([A-Z_]+)`", manual)}
    assert documented == {status.name: status.value for status in Status}
