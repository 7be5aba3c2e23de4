"""Strict readers for the five formats. Every line must be known, and robodk decodes the poses."""

import math
import re
from dataclasses import dataclass, field

import numpy as np
from robodk import robomath

N = r"(-?\d+\.\d+)"
NAME = r"([A-Za-z]\w{0,31})"


@dataclass
class Read:
    name: str = ""
    poses: list = field(default_factory=list)  # (4, 4) in mm
    speeds_mm_s: list = field(default_factory=list)
    blends_mm: list = field(default_factory=list)  # 0 is a stop, and NaN a blend of no stated size
    gun_on: list = field(default_factory=list)  # during each move
    homes: list = field(default_factory=list)  # (moves before it, joints in degrees or a job's name)
    calls: list = field(default_factory=list)  # (moves before it, routine, argument)
    gun: bool | None = None

    def move(self, pose, speed_mm_s, blend_mm):
        assert self.gun is not None, "the gun's state is unknown"
        assert self.homes, "the first move is not to a start pose"
        assert speed_mm_s > 0
        self.poses.append(np.array(pose.rows, float))
        self.speeds_mm_s.append(speed_mm_s)
        self.blends_mm.append(blend_mm)
        self.gun_on.append(self.gun)

    def home(self, joints):
        assert self.gun is False
        self.homes.append((len(self.poses), joints))

    def call(self, routine, argument):
        self.calls.append((len(self.poses), routine, argument and int(argument)))


class Lines:
    def __init__(self, content, newline):
        *self.lines, rest = content.decode("ascii").split(newline)
        assert rest == ""
        assert not re.search("[\r\n]", "".join(self.lines))

    def take(self, pattern):
        if found := self.lines and re.fullmatch(pattern, self.lines[0]):
            del self.lines[0]
        return found

    def need(self, pattern):
        found = self.take(pattern)
        assert found, f"{self.lines[:1]} is not {pattern}"
        return found

    def end(self, pattern):
        self.need(pattern)
        assert not self.lines


def floats(found, count=None):
    return [float(value) for value in found.groups()[:count]]


def within_half_turn(pose):
    assert max(map(abs, pose[3:])) <= 180
    return pose


def read_kuka(content):
    text, read = Lines(content, "\r\n"), Read()
    text.need("&ACCESS RVP"), text.need("&REL 1")
    read.name = text.need(r"DEF ([A-Z]\w{0,23})\(\)")[1]
    text.need(r"BAS\(#INITMOV,0\)"), text.need(r"BAS\(#TOOL,\d+\)"), text.need(r"BAS\(#BASE,\d+\)")
    speed = blend = trigger = None
    while len(text.lines) > 1:
        if text.take(r"\$OUT\[\d+\]=FALSE"):
            assert not read.blends_mm or read.blends_mm[-1] == 0, "an assignment halts the look-ahead"
            read.gun = False
        elif found := text.take(r"PTP \{" + ",".join(f"A{k} {N}" for k in range(1, 7)) + r"\}"):
            read.home(floats(found))
        elif found := text.take(rf"\$VEL\.CP={N}"):
            speed = 1000 * float(found[1])
        elif found := text.take(rf"\$APO\.CDIS={N}"):
            blend = float(found[1])
        elif found := text.take(r"TRIGGER WHEN DISTANCE=1 DELAY=0 DO \$OUT\[\d+\]=(TRUE|FALSE)"):
            trigger = found[1]
        elif found := text.take(r"LIN \{" + ",".join(f"{key} {N}" for key in "XYZABC") + r"\}( C_DIS)?"):
            read.move(robomath.KUKA_2_Pose(within_half_turn(floats(found, 6))), speed, blend if found[7] else 0)
            read.gun, trigger = trigger == "TRUE" if trigger else read.gun, None
        elif found := text.take(rf"{NAME}\((-?\d+)?\)"):
            read.call(*found.groups())
        else:
            text.need(rf"\$ADVANCE=3|\$VEL\.ORI[12]={N}")
    text.end("END")
    return read


def read_abb(content):
    text, read, targets = Lines(content, "\r\n"), Read(), {}
    module = text.need(f"MODULE {NAME}")[1]
    no_axes, speed = re.escape("[9E9,9E9,9E9,9E9,9E9,9E9]"), rf"\[{N},\d+\.\d,5000,1000\]"
    start = floats(text.need(rf"  LOCAL CONST jointtarget gpStart:=\[\[{','.join([N] * 6)}\],{no_axes}\];"))
    target = rf"\[\[{N},{N},{N}\],\[{N},{N},{N},{N}\],\[0,0,0,0\],{no_axes}\]"
    while found := text.take(rf"  LOCAL CONST robtarget {NAME}:={target};"):
        name, *numbers = found.groups()
        numbers = list(map(float, numbers))
        assert abs(sum(q * q for q in numbers[3:]) - 1) < 1e-5
        assert name not in targets
        targets[name] = robomath.transl(numbers[:3]) * robomath.quaternion_2_pose(numbers[3:])
    read.name = text.need(rf"  PROC {NAME}\(\)")[1]
    assert len({read.name.lower(), module.lower(), "main"}) == 3
    move = rf"{NAME},{speed},(?:fine|\[FALSE,{N},\3,\3,5,\3,5\]),{NAME}\\WObj:={NAME}"
    watching = True
    while not text.take("  ENDPROC"):
        if text.take(rf"    SetDO {NAME},0;"):
            assert not read.blends_mm or read.blends_mm[-1] == 0, "SetDO fires early after a zone"
            read.gun = False
        elif text.take(rf"    MoveAbsJ gpStart,{speed},fine,{NAME};"):
            read.home(start)
        elif found := text.take(r"    ConfL\\(On|Off);"):
            watching = found[1] == "On"
        elif found := text.take(rf"    MoveL {move};") or text.take(rf"    MoveLDO {move},{NAME},([01]);"):
            assert not watching, "placeholder configurations need ConfL off"
            read.move(targets.pop(found[1]), float(found[2]), float(found[3] or 0))
            read.gun = found[7] == "1" if found.re.groups == 7 else read.gun
        else:
            read.call(*text.need(rf"    {NAME}(?: (-?\d+))?;").groups())
    text.end("ENDMODULE")
    assert watching
    assert not targets
    return read


def read_fanuc(content):
    text, read = Lines(content, "\r\n"), Read()
    read.name = text.need(r"/PROG  ([A-Z][A-Z0-9_]{0,35})")[1]
    text.need("/ATTR")
    keys = "OWNER COMMENT PROG_SIZE CREATE MODIFIED FILE_NAME VERSION LINE_COUNT MEMORY_SIZE PROTECT"
    attributes = {key: text.need(rf"{key}\t+= ([^;]*);")[1] for key in keys.split()}
    text.need(r"TCD:  STACK_SIZE\t= 0,")
    for key in ("TASK_PRIORITY", "TIME_SLICE", "BUSY_LAMP_OFF", "ABORT_REQUEST"):
        text.need(rf" +{key}\t= \d+,")
    text.need(r" +PAUSE_REQUEST\t= 0;"), text.need(r"DEFAULT_GROUP\t= 1,\*,\*,\*,\*;")
    text.need(r"CONTROL_CODE\t= 0{8} 0{8};"), text.need("/MN")
    body = [text.need(f"{k:4}:(.*?) +;")[1] for k in range(1, int(attributes["LINE_COUNT"]) + 1)]
    text.need("/POS")
    points = {}
    while found := text.take(r"P\[(\d+)\]\{"):
        text.need("   GP1:")
        frames = text.need(r"\tUF : (\d+), UT : (\d+),\t(\tCONFIG : '[NF] [UD] [TB](?:, -?\d){3}',)?")
        if frames[3]:
            rows = rf"\tX = *{N}  mm,\tY = *{N}  mm,\tZ = *{N}  mm,", rf"\tW = *{N} deg,\tP = *{N} deg,\tR = *{N} deg"
        else:
            rows = (",".join(rf"\tJ{k + j}= *{N} deg" for j in (0, 1, 2)) + "," * (k == 1) for k in (1, 4))
        points[found[1]] = frames.groups()[:2], [value for row in rows for value in floats(text.need(row))]
        text.need(r"\};")
    text.end("/END")
    chosen = {}
    for line in body:
        if re.fullmatch(r"  DO\[\d+\]=OFF", line):
            assert not read.blends_mm or read.blends_mm[-1] == 0, "an output after CNT runs early"
            read.gun = False
        elif found := re.fullmatch(r"  (UFRAME|UTOOL)_NUM=(\d+)", line):
            chosen[found[1]] = found[2]
        elif found := re.fullmatch(r"J P\[(\d+)\] \d+% FINE", line):
            read.home(points[found[1]][1])
        else:
            found = re.fullmatch(r"L P\[(\d+)\] (\d+)mm/sec (FINE|CNT\d+)(?: DB +1\.0mm,DO\[\d+\]=(ON|OFF))?", line)
            frames, pose = points.pop(found[1])
            assert frames == (chosen["UFRAME"], chosen["UTOOL"])
            read.move(robomath.Fanuc_2_Pose(within_half_turn(pose)), int(found[2]), 0 if found[3] == "FINE" else np.nan)
            read.gun = found[4] == "ON" if found[4] else read.gun
    return read


def read_ur(content):
    text, read, six = Lines(content, "\n"), Read(), ",".join([N] * 6)
    read.name = text.need(rf"def {NAME}\(\):")[1]
    while len(text.lines) > 1:
        if found := text.take(r"  set_standard_digital_out\([0-7],(True|False)\)"):
            read.gun = found[1] == "True"
        elif found := text.take(rf"  movej\(\[{six}\],a={N},v={N}\)"):
            read.home([math.degrees(angle) for angle in floats(found, 6)])
        elif found := text.take(rf"  movel\(p\[{six}\],a={N},v={N},r={N}\)"):
            x, y, z, rx, ry, rz, _, speed, blend = floats(found)
            read.move(robomath.UR_2_Pose([1000 * x, 1000 * y, 1000 * z, rx, ry, rz]), 1000 * speed, 1000 * blend)
        elif not text.take(rf"  set_tcp\(p\[{six}\]\)"):
            read.call(*text.need(rf"  {NAME}\((-?\d+)?\)").groups())
    text.end("end")
    return read


def read_yaskawa(content):
    text, read = Lines(content, "\r\n"), Read()
    text.need("/JOB")
    read.name = text.need(r"//NAME ([A-Z][A-Z0-9_]{0,31})")[1]
    text.need("//POS")
    count, frame = int(text.need(r"///NPOS (\d+),0,0,0,0,0")[1]), text.need(r"///USER (\d+)")[1]
    text.need(r"///TOOL \d+"), text.need("///POSTYPE USER"), text.need("///RECTAN"), text.need("///RCONF [01](,[01])+")
    points = [floats(text.need(f"C{k:05}=" + ",".join([N] * 6))) for k in range(count)]
    text.need("//INST"), text.need(r"///DATE \d{4}/\d\d/\d\d \d\d:\d\d"), text.need("///ATTR SC,RW,RJ")
    text.need(f"////FRAME USER {frame}"), text.need("///GROUP1 RB1"), text.need("NOP")
    while len(text.lines) > 1:
        if text.take(r"DOUT OT#\(\d+\) OFF"):
            assert not read.blends_mm or read.blends_mm[-1] == 0
            read.gun = False
        elif found := text.take(f"CALL JOB:{NAME}"):
            read.home(found[1])
        else:
            found = text.need(rf"MOVL C{len(read.poses):05} V=(\d+\.\d)( PL=0)?( NWAIT)?")
            read.gun = text.need(r"DOUT OT#\(\d+\) (ON|OFF)")[1] == "ON" if found[3] else read.gun
            pose = robomath.Motoman_2_Pose(within_half_turn(points[len(read.poses)]))
            read.move(pose, float(found[1]), 0 if found[2] else np.nan)
    text.end("END")
    assert len(read.poses) == count
    return read


READERS = {".src": read_kuka, ".mod": read_abb, ".ls": read_fanuc, ".script": read_ur, ".jbi": read_yaskawa}


def read_program(path):
    return READERS[path.suffix.lower()](path.read_bytes())
