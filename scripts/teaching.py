"""Measure teaching on simulated scans, through the commands that a user would give."""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from gluepath import Planner, Scan, loops
from gluepath.arrays import Floats
from gluepath.cli.main import main
from gluepath.scan.formats import cloud_bytes
from gluepath.scan.heightmap import HeightMap
from gluepath.simulate import scanner
from gluepath.simulate.bed import random_bed
from gluepath.simulate.chance import Chance
from gluepath.simulate.outline import random_outline
from gluepath.simulate.scene import simulate_scan
from gluepath.teach import evaluate
from gluepath.teach.classical import BlockMaximum, ContourOffset
from gluepath.teach.dataset import read_folder
from gluepath.teach.labelme import read_polygon
from gluepath.teach.labels import SCAN_SUFFIX, read_backing


def gluepath(*words: object) -> None:
    if status := main([str(word) for word in words]):
        raise SystemExit(status)


def toe_and_heel(seed: int) -> tuple[HeightMap, Floats]:
    """Ordinary soles, glued 7 mm inside the rim at the toe and 2 mm at the heel."""
    simulated = simulate_scan(seed, easy=True)
    line_mm = simulated.sole.bond_line_mm[:, :2]
    from_heel_mm = np.linalg.norm(line_mm - line_mm[0], axis=1, keepdims=True)
    return simulated.height_map, line_mm - loops.outward_normals(line_mm) * (2 + 5 * from_heel_mm / from_heel_mm.max())


def channelled(seed: int) -> tuple[HeightMap, Floats]:
    """A kind that the simulator lacks: no rim, a domed top, a chamfered edge, and a stitching channel at a varying
    distance from that edge. The line runs 2.5 mm inside the channel."""
    chance = Chance(seed, without=frozenset({"wedge", "footbed", "dark-patches", "thinned"}))
    outline = random_outline(chance, chance.between(220, 290))
    pitch_mm = np.array([chance.between(0.3, 0.5), chance.between(0.4, 0.7)])
    x_mm, y_mm = np.meshgrid(np.arange(-100, 100, pitch_mm[0]), np.arange(-35, outline.length_mm + 35, pitch_mm[1]))
    place = outline.locate(x_mm, y_mm)
    to_edge_mm = outline.field(chance, *(chance.between(4, 9) for _ in range(4))).take(place.nearest) - place.outside_mm
    z_mm = random_bed(chance, outline).height_mm(x_mm, y_mm) + 4 + 3 * np.tanh(to_edge_mm / 25)
    z_mm -= (2 - to_edge_mm).clip(0) + chance.between(1, 2) * (1 - (place.outside_mm / 1.2) ** 2).clip(0)
    measured_mm = scanner.measure(chance, np.where(to_edge_mm > 0, z_mm, 0).astype(np.float32), pitch_mm)
    line_mm = outline.points_mm - 2.5 * loops.outward_normals(outline.points_mm)
    return HeightMap(measured_mm, np.array([-100.0, -35]), np.diag(pitch_mm)), line_mm[::4]


def draw_labels(folder: Path, make: Callable[[int], tuple[HeightMap, Floats]], seeds: range) -> None:
    """Runs `gluepath label`, then moves each polygon onto the rule's line as a person would in LabelMe."""
    for seed in seeds:
        height_map, line_mm = make(seed)
        scan = folder.with_name(f"{seed}.pcd")
        scan.write_bytes(cloud_bytes(Scan(height_map.to_points()), ".pcd"))
        gluepath("label", scan, "-o", folder, "--line", "glue")
        scan.unlink()
        label = folder / f"{seed}.json"
        to_mm = read_backing(label.with_suffix(SCAN_SUFFIX)).pixel_to_mm
        pixels = (loops.resample(line_mm, 3) - to_mm[2]) @ np.linalg.inv(to_mm[:2])
        label.write_bytes(replace(read_polygon(label), pixels=pixels).to_bytes(f"{seed}.png"))


def rule(folder: Path, make: Callable[[int], tuple[HeightMap, Floats]]) -> None:
    draw_labels(folder / "train", make, range(300_000, 300_015))
    draw_labels(folder / "test", make, range(300_100, 300_125))
    start = time.perf_counter()
    gluepath("train", folder / "train", "-o", folder / "taught")
    print(f"trained in {(time.perf_counter() - start) / 60:.1f} minutes")
    compare(folder / "test", {"shipped model": Planner(), "taught model": Planner(folder / "taught")})


def paper(folder: Path) -> None:
    gluepath("simulate", "-o", folder / "train", "--easy", "--count", 45, "--seed", 400_000)
    gluepath("simulate", "-o", folder / "test", "--easy", "--count", 25, "--seed", 400_100)
    gluepath("train", folder / "train", "-o", folder / "paper", "--preset", "paper", "--hold-back", 0)
    taught = read_folder(folder / "train")
    contour = min(
        (Planner(ContourOffset(offset_mm)) for offset_mm in (2, 4, 6, 8, 10)),
        key=lambda planner: evaluate.means(evaluate.mark_all(planner, taught))["hausdorff_mm"],
    )
    planners = {"block maximum": Planner(BlockMaximum()), "paper preset": Planner(folder / "paper")}
    compare(folder / "test", {"contour, best fixed offset": contour, **planners, "shipped model": Planner()})


def compare(labels: Path, planners: dict[str, Planner]) -> None:
    marks = {name: evaluate.mark_all(planner, read_folder(labels)) for name, planner in planners.items()}
    refused = {name: f"{sum(bool(mark.code) for mark in some)} of {len(some)} refused" for name, some in marks.items()}
    print(evaluate.table((name, evaluate.means(some), refused[name]) for name, some in marks.items()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trial", choices=("toe-and-heel", "channelled", "paper"))
    parser.add_argument("folder", type=Path, help="for its scans, labels and model; a run that was stopped resumes")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    if args.trial == "paper":
        paper(args.folder)
    else:
        rule(args.folder, toe_and_heel if args.trial == "toe-and-heel" else channelled)
