"""An emulated Gocator, the service, and mbpoll as the PLC. mbpoll shares no code with the service."""

import re
import shutil
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from drivers.rig import eventually, free_port
from scipy.spatial import KDTree
from serve.rig import PATIENCE_S, Gocator, Robot, served, three_soles, write_cell

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
REQUEST, ACKNOWLEDGE, TRIGGER, RESET, SELECT, PAGE = 0, 4, 7, 8, 9, 10
FLAGS, STATUS, ECHO, POSE_COUNT = 106, 110, 112, 116
READY, DONE, ERROR = [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]


class Plc:
    def __init__(self, service):
        if not shutil.which("mbpoll"):
            pytest.skip("mbpoll is not on the PATH")
        self._service = service

    def call(self, address, kind, *more):
        port = self._service.ports["modbus"]
        words = ["mbpoll", "-1", "-0", "-B", "-o", 10, "-p", port, "-r", address, "-t", kind, *more]
        return subprocess.run(list(map(str, words)), capture_output=True, text=True)

    def read(self, address, count=1, kind="4"):
        done = self.call(address, kind, "-c", count, "127.0.0.1")
        assert done.returncode == 0, done.stderr
        return [float(value) if "float" in kind else int(value, 0) for value in re.findall(r"\]:\s+(\S+)", done.stdout)]

    def write(self, address, value, kind="4"):
        assert self.call(address, kind, "127.0.0.1", value).returncode == 0

    def trigger(self, request):
        self.write(TRIGGER, 0)
        self.write(REQUEST, request, "4:int")
        self.write(TRIGGER, 1)

    def page(self, address):
        """Read as words, since mbpoll prints only six digits of a float."""
        words = np.array(self.read(address, 124, "4:hex"), ">u2")
        return words[:2].view(">u4")[0], words[2], words[4:].view(">f4").reshape(6, 10)[: words[3]]


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cell")
    scanner = Gocator(f"gocator://127.0.0.1:{free_port()}?silence_s=100")
    cell = write_cell(folder, scanner=scanner.url, modbus=0, line=0, work_window_mm=1500)
    try:
        with served(folder, "-c", cell) as service:
            yield scanner, service
        assert service.process.returncode == 0
        assert eventually(lambda: not scanner.running), "the laser was left on"
    finally:
        scanner.close()


@pytest.fixture
def cell(running):
    """With an empty queue, and the first of the three soles next."""
    scanner, service = running
    service.wait_for(lambda now: now["scanner"]["streaming"])
    if missing := -scanner.belt.soles % 3:
        before = service.get("/jobs?limit=1")[0]["job"]["id"]
        scanner.belt.carry(missing)
        assert eventually(lambda: service.get("/jobs?limit=1")[0]["job"]["id"] >= before + missing, PATIENCE_S)
    assert service.http("POST", "/queue/reset")[1]["status"] == 0
    return running


def carry(cell, soles, then_queued=None):
    cell[0].belt.carry(soles)
    return cell[1].wait_for_queue(then_queued or soles)


def test_a_plc_reads_three_soles_in_transit_with_the_middle_one_refused(cell, planner):
    service, plc = cell[1], Plc(cell[1])
    assert (plc.read(102, 1, "4:int"), plc.read(104, 1, "4:float")) == ([0x12345678], [1234.5])
    plc.write(RESET, 1)
    plc.write(RESET, 0)
    jobs = carry(cell, 3)

    for request, job, scan, accepted in zip((70_001, 70_002, 70_003), jobs, three_soles(), (1, 0, 1), strict=True):
        assert plc.read(FLAGS, 4) == READY
        plc.trigger(request)
        plc.trigger(request)  # a retry
        logged = service.get(f"/jobs/{job}")
        assert plc.read(ECHO, 2, "4:int") == [request, job]
        pages = [plc.page(1000 + 125 * page) for page in range(plc.read(POSE_COUNT)[0] // 6 + 1)]
        poses = np.vstack([rows for _, _, rows in pages])
        if accepted:
            assert plc.read(FLAGS, 5) == [*DONE, 2]
            assert all((of, first) == (job, 6 * page + 1) for page, (of, first, rows) in enumerate(pages) if len(rows))
            assert np.array_equal(poses, np.float32(logged["poses"]))
            assert plc.read(120, 1, "4:int") == [logged["job"]["encoder_count"]]
            plc.write(PAGE, 2)
            assert np.array_equal(plc.page(200)[2], poses[12:18])
            check_program(poses, logged["result"], planner.plan(scan).soles[0])
        else:
            assert plc.read(FLAGS, 4) == ERROR
            assert 100 <= plc.read(STATUS)[0] < 200
            assert (logged["job"]["status"], logged["poses"], len(poses)) == ("refused", [], 0)
        plc.write(ACKNOWLEDGE, job, "4:int")
        assert len(plc.page(1000)[2]) == 0
        plc.write(TRIGGER, 0)

    assert plc.read(122) == [0]
    assert eventually(lambda: service.get(f"/jobs/{jobs[-1]}")["job"]["fate"] == "acknowledged")
    with closing(sqlite3.connect(service.data / "jobs.sqlite")) as log:
        rows = log.execute("SELECT status, request, recipe, calibration FROM jobs WHERE id >= ?", jobs[:1]).fetchall()
    statuses = zip(("ok", "refused", "ok"), (70_001, 70_002, 70_003), strict=True)
    assert rows == [(status, request, "default", "same-as-scanner") for status, request in statuses]


def check_program(poses, result, planned_from_file):
    """Approach and retreat are dry and high, and in between lie the result's waypoints, on the right sole."""
    tips = np.array([[point[axis] for axis in "xyz"] for point in result["soles"][0]["passes"][0]["waypoints"]])
    assert result["frame"] == "robot"
    assert not poses[[0, 1, -2, -1], 9].any()
    assert min(poses[[0, -1], 2]) > tips[:, 2].max()
    assert KDTree(poses[poses[:, 9] == 1, :3]).query(tips)[0].max() < 0.01
    assert np.allclose(np.ptp(tips, axis=0), np.ptp(planned_from_file.passes[0].tips_mm, axis=0), atol=3)


def test_a_plc_is_told_of_its_mistakes(cell):
    plc = Plc(cell[1])
    assert "Illegal data address" in plc.call(1004, "4", "127.0.0.1").stderr  # a pose without its job id
    assert "Illegal data address" in plc.call(STATUS, "4", "127.0.0.1", 2).stderr
    assert "Illegal data value" in plc.call(SELECT, "4", "127.0.0.1", 9).stderr
    assert "Illegal function" in plc.call(0, "0", "127.0.0.1").stderr
    assert plc.read(102, 1, "3:int") == [0x12345678]
    beat = plc.read(101)
    assert eventually(lambda: plc.read(101) != beat)


def test_a_robot_may_ask_for_another_recipe_and_every_kept_job_runs_again_alike(cell):
    service, robot = cell[1], Robot(cell[1])
    scanned, *others = carry(cell, 3)
    status, request, job, count, recipe, _ = robot.trigger("5,2")
    assert (status, request, recipe) == (2, 5, 2)
    assert job > others[-1]
    assert robot.poses(scanned) == []
    logged = service.get(f"/jobs/{job}")
    assert (logged["job"]["recipe"], logged["poses"], len(logged["poses"])) == ("slow", robot.poses(job), count)
    assert service.get("/queue/answer")["poses"] == logged["poses"]
    assert robot.ask("TRIGGER,6")[:3] == [304, 6, job]

    for each in (scanned, *others, job):
        assert eventually(lambda each=each: service.get(f"/jobs/{each}")["drawn"])
        assert service.http("POST", f"/jobs/{each}/rerun")[1]["same"]
    assert service.get(f"/jobs/{scanned}")["job"]["fate"] == "replaced"
    assert service.get(f"/jobs/{job}/scan").startswith(b"# .PCD")


def test_the_example_client_reads_each_sole(cell):
    jobs = carry(cell, 3)
    command = [sys.executable, EXAMPLES / "line_client.py", "--port", str(cell[1].ports["line"])]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert [line.split(":")[0] for line in lines] == [f"job {job}" for job in jobs]
    assert ["refused" in line for line in lines] == [False, True, False]


def test_the_rapid_example_passes_an_independent_checker():
    pytest.importorskip("rapidchecker")
    subprocess.run([sys.executable, "-m", "rapidchecker", EXAMPLES / "GluepathClient.mod"], check=True)


def test_a_path_is_withdrawn_past_the_work_window(cell):
    robot = Robot(cell[1])
    first = carry(cell, 1)[0]
    assert robot.trigger(1)[:3] == [2, 1, first]
    cell[0].belt.carry(5)
    cell[1].wait_for(lambda now: now["queue"] and now["queue"][-1]["job"] == first + 5)
    assert robot.ask(f"POSES,{first},1,5") == [307, first, 1, 0]
    assert robot.ask("TRIGGER,1")[0] == 307
    assert robot.trigger(2)[2] > first


@pytest.mark.parametrize("mishap", ["unplugged", "encoder jumps", "killed"])
def test_the_queue_is_void_until_reset_when(cell, mishap):
    scanner, service = cell
    job, robot = carry(cell, 1)[0], Robot(service)
    assert robot.trigger(1)[0] == 2
    poses = robot.poses(job)
    if mishap == "unplugged":
        scanner.close()
        service.wait_for(lambda now: now["faults"] and not now["scanner"]["streaming"])
        assert robot.ask("RESET")[0] == robot.ask("TRIGGER,1")[0] == 202
        scanner.plug_in()
    elif mishap == "encoder jumps":
        scanner.belt.tick_offset += 5000
    else:
        service.stop(kill=True)
        service.start()
        robot = Robot(service)
    service.wait_for(lambda now: now["state"] == 201)
    assert robot.ask("TRIGGER,1")[0] == robot.ask("TRIGGER,2")[0] == 201
    assert robot.ask("RESET")[0] == 0
    assert robot.ask(f"POSES,{job},1,5") == [308, job, 1, 0]
    assert eventually(lambda: service.get(f"/jobs/{job}")["job"]["fate"] == "void")
    assert service.get(f"/jobs/{job}")["poses"] == poses
    assert carry(cell, 2) == [job + 1, job + 2]


def test_a_full_disk_is_a_fault_and_costs_no_logged_job(cell):
    resource = pytest.importorskip("resource")
    if not hasattr(resource, "prlimit"):
        pytest.skip("another process's files cannot be limited here")
    service, robot = cell[1], Robot(cell[1])
    first, second = carry(cell, 2)
    assert eventually(lambda: service.get(f"/jobs/{second}")["drawn"])
    limits = resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (1, limits[1]))
    unlogged = carry(cell, 1, 3)[-1]
    now = service.get("/status")
    assert (now["state"], [sole["status"] for sole in now["queue"]][::2]) == (203, [2, 203])
    assert "job log cannot be written" in now["faults"][0]
    assert robot.poses(robot.trigger(1)[2]) == service.get(f"/jobs/{first}")["poses"]
    assert service.http("GET", f"/jobs/{unlogged}")[0] == 404

    resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, limits)
    carry(cell, 1, 4)
    assert service.get("/status")["faults"] == []


def test_stalled_and_dead_clients_block_no_one(cell):
    service = cell[1]
    job, robot = carry(cell, 1)[0], Robot(service)
    robot.trigger(1)
    deaf = Robot(service)
    deaf.socket.sendall(f"POSES,{job},1,100\r".encode() * 1500)
    halves = {"line": b"TRIG", "modbus": b"\0\1\0\0\0\6\1", "http": b"GET /status HTTP/1.1\r\nHo"}
    stalled = []
    for front, half in halves.items():
        for _ in range(80):
            stalled.append(socket.create_connection(("127.0.0.1", service.ports[front])))
            stalled[-1].sendall(half)
    assert robot.poses(job) == Robot(service).poses(job) == service.get("/queue/answer")["poses"] != []
    assert Plc(service).read(122) == [1]
    for link in (*stalled, deaf.lines, deaf.socket):
        link.close()


def test_commands_may_come_split_joined_and_in_any_case(cell):
    robot = Robot(cell[1])
    robot.socket.sendall(b"hel")
    robot.socket.sendall(b"lo\r\n\r\nrecipe 9\nTrigger, 0\rSTATUS,7.0\r\nPOSES,1\nfly,1\nACK,x\n")
    assert robot.read() == [0, 1, 1, 1, 0]
    assert [robot.read()[0] for _ in range(6)] == [302, 301, 308, 301, 301, 301]


@pytest.mark.parametrize("front", ["line", "modbus"])
def test_a_browsers_request_is_no_command(cell, front):
    with socket.create_connection(("127.0.0.1", cell[1].ports[front]), PATIENCE_S) as link:
        link.sendall(b"POST / HTTP/1.1\r\nHost: localhost\r\n\r\nTRIGGER,1\r\n")
        assert link.recv(100) == b""
    assert cell[1].get("/queue/answer")["status_name"] == "NOT_OPEN"
