"""Grade a model on fresh simulated scans, and count what it refuses."""

import argparse
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from gluepath import Planner, Scan, read_scan
from gluepath.scan.heightmap import HeightMap
from gluepath.simulate import mishaps
from gluepath.simulate.chance import FEATURES
from gluepath.simulate.scene import SimulatedScan, simulate_scan
from gluepath.teach.grading import Grade, grade, hausdorff_mm

WRONG_MM = 2.0


def soles(planner: Planner, seeds: range, args: argparse.Namespace) -> None:
    outcomes: list[tuple[frozenset[str], Grade | None]] = []
    codes, sides = Counter[str](), Counter[str]()
    for seed in seeds:
        simulated = simulate_scan(seed, args.easy, without=frozenset(args.without))
        result = planner.plan(simulated.scan)
        found = result.soles[0] if result.ok and len(result.soles) == 1 else None
        truth_mm = simulated.sole.bond_line_mm, simulated.sole.glue_line_mm
        outcomes.append((simulated.features, grade(found, *truth_mm) if found else None))
        codes.update(sole.code for sole in result.soles if sole.code)
        if found:
            sides[
                "unknown" if found.side == "unknown" else "correct" if found.side == simulated.sole.side else "wrong"
            ] += 1
    print(f"{'scans with':16} count  refused  Dice %  Hausdorff mm  path mm  over {WRONG_MM} mm  worst mm")
    _row("anything", [outcome for _, outcome in outcomes])
    for feature in FEATURES:
        _row(feature, [outcome for features, outcome in outcomes if feature in features])
    print("refusals:", dict(codes), "\nsides:", dict(sides))


def _row(name: str, outcomes: list[Grade | None]) -> None:
    if grades := [list(vars(outcome).values()) for outcome in outcomes if outcome]:
        (dice, line_mm, path_mm), paths_mm = np.mean(grades, axis=0), np.array(grades)[:, 2]
        print(
            f"{name:16} {len(outcomes):5} {len(outcomes) - len(grades):8} {dice:7.2f} {line_mm:13.2f} {path_mm:8.2f} "
            f"{np.sum(paths_mm > WRONG_MM):12} {paths_mm.max():9.2f}"
        )


def faults(planner: Planner, seeds: range, args: argparse.Namespace) -> None:
    def pair(one: SimulatedScan, seed: int, gap_mm: float) -> HeightMap:
        other = simulate_scan(seed + len(seeds), easy=True)
        return mishaps.side_by_side([one.sole, other.sole], gap_mm, seed * 37 % 240 - 120, belt=seed % 3 > 0)

    def beltless(seed: int) -> SimulatedScan:
        return mishaps.without_belt(simulate_scan(seed, easy=True))

    cases: dict[str, Callable[[SimulatedScan, int], HeightMap]] = {
        "tread up, shoe or blank": lambda _, seed: simulate_scan(seed, impostor=True).height_map,
        "cut off by 3 to 60 mm": lambda one, seed: mishaps.cut_short(one, seed % 4, 3 + seed * 7 % 58),
        "the same, without belt": lambda _, seed: mishaps.cut_short(beltless(seed), seed % 4, 3 + seed * 7 % 58),
        "touching": lambda one, seed: pair(one, seed, -1),
        "overlapping by 5 to 60 mm": lambda one, seed: pair(one, seed, -5 - seed * 7 % 56),
        "31 mm of rim unseen": lambda one, seed: mishaps.with_rim_hidden(one, seed * 0.618 % 1, 31),
        "a 40 mm disc on the rim": lambda one, seed: mishaps.with_object_on_rim(one, seed * 0.618 % 1, 20),
        "(good) 20 mm of rim unseen": lambda one, seed: mishaps.with_rim_hidden(one, seed * 0.618 % 1, 20),
        "(good) two, 10 mm apart": lambda one, seed: pair(one, seed, 10),
    }
    verdicts = {name: Counter[str]() for name in cases}
    for seed in seeds:
        one = simulate_scan(seed, easy=True)
        for name, case in cases.items():
            result = planner.plan(Scan(case(one, seed).to_points()))
            passed = sum(sole.status == "ok" for sole in result.soles)
            verdicts[name][f"accepted {passed}" if passed else str(result.soles[0].code)] += 1
    for name, counts in verdicts.items():
        print(f"{name:28}", dict(counts.most_common()))


def repeat(planner: Planner, seeds: range, args: argparse.Namespace) -> None:
    points_mm = read_scan(args.scan).points_mm.reshape(-1, 3)
    original_mm = planner.plan(Scan(points_mm)).soles[0].bond_line
    picks: dict[str, Callable[[np.random.Generator], Iterable[int]]] = {
        "turned and moved": lambda _: range(len(points_mm)),
        "mirrored too": lambda _: range(len(points_mm)),
        "every second point": lambda rng: range(rng.integers(2), len(points_mm), 2),
        "shuffled": lambda rng: rng.permutation(len(points_mm)),
    }
    for name, pick in picks.items():
        errors_mm = []
        for rng in map(np.random.default_rng, seeds):
            angle_rad, shift_mm = rng.uniform(0, 2 * np.pi), rng.uniform(-500, 500, 3)
            cos, sin = np.cos(angle_rad), np.sin(angle_rad)
            turn = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) * (-1 if "mirror" in name else 1, 1, 1)
            result = planner.plan(Scan((points_mm[np.array(pick(rng))] @ turn + shift_mm).astype(np.float32)))
            if result.ok:
                errors_mm.append(hausdorff_mm((result.soles[0].bond_line - shift_mm) @ turn.T, original_mm))
        print(f"{name:20} refused {len(seeds) - len(errors_mm)}, worst in 3D {max(errors_mm, default=np.nan):.2f} mm")


if __name__ == "__main__":
    trials = {"soles": soles, "faults": faults, "repeat": repeat}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trial", choices=trials, help="good soles; scans to refuse; or one scan moved about")
    parser.add_argument("scan", nargs="?", type=Path, help="for repeat")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=100_000)
    parser.add_argument("--easy", action="store_true", help="only ordinary soles, cleanly scanned")
    parser.add_argument("--without", nargs="+", choices=FEATURES, default=[], metavar="FEATURE")
    options = parser.parse_args()
    if options.trial == "repeat" and not options.scan:
        parser.error("repeat needs a scan")
    trials[options.trial](Planner(options.model), range(options.seed, options.seed + options.count), options)
