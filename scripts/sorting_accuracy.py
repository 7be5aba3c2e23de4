"""Measure how well `group`, `pair` and the choice of recipe do, on public photos and on simulated scans."""

import argparse
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from gluepath.arrays import Floats, Image
from gluepath.errors import RefusedError
from gluepath.simulate.scene import simulate_scan
from gluepath.sole.descriptor import SAME_STYLE_MM, Form
from gluepath.sort import training
from gluepath.sort.clusters import clustered
from gluepath.sort.features import BACKBONES, Backbone, unit
from gluepath.sort.grouping import Sorter
from gluepath.sort.head import Matcher
from gluepath.sort.items import Aside
from gluepath.sort.looks import Looker
from gluepath.sort.matching import accuracies, distances, greedy_pairs, half_single
from gluepath.sort.scans import PARTNER_MM, Gauge, partner_distances_mm, styles

HALF_SIZE_MM = 4.23
FIRST_STYLE = 900_000_000  # far from the seeds on which the shipped networks were trained


def purity(groups: Iterable[Sequence[object]], total: int) -> float:
    return sum(max(Counter(group).values()) for group in groups) / total


def views(args: argparse.Namespace) -> None:
    total = len(list((args.data / "views").iterdir()))
    for count in (5, None):
        found = Sorter(Gauge()).groups(args.data / "views", count)
        groups = [[path.name.split("-")[0] for path in group] for group in found]
        print(f"--groups {count}: purity {purity(groups, total):.1%}", [dict(Counter(group)) for group in groups])


def hog(rgb: Image) -> tuple[Floats, float]:
    """Histograms of gradients: 9 directions in cells of 16 pixels, normalised over blocks of 2 x 2."""
    grey = cv2.resize(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), (128, 128), interpolation=cv2.INTER_AREA)
    down, right = np.gradient(grey.astype(np.float32))
    votes = np.eye(9)[(np.arctan2(down, right) * 9 // np.pi).astype(int) % 9] * np.hypot(down, right)[..., None]
    cells = votes.reshape(8, 16, 8, 16, 9).sum(axis=(1, 3))
    blocks = np.lib.stride_tricks.sliding_window_view(cells, (2, 2), (0, 1)).reshape(49, -1)
    return unit(unit(np.minimum(unit(blocks), 0.2)).ravel()), 1.0


def photos(args: argparse.Namespace) -> None:
    def apart(matcher: Matcher, part: str) -> Floats:
        looker = Looker(matcher.backbone, cache=matcher.backbone.name in BACKBONES)
        pairs = training.labelled_pairs(args.data / "pairs" / part, Aside())
        return matcher.distances([matcher.known(looker.shoe(item)) for pair in pairs for item in pair])

    def report(name: str, matcher: Matcher, validation: Iterable[float]) -> None:
        test, threshold = apart(matcher, "test"), np.array([matcher.threshold])
        whole = accuracies(test, np.arange(len(test)), threshold)[0]
        half = np.mean([accuracies(test, draw, threshold) for draw in half_single(len(test) // 2, 20)])
        checked = " and ".join(f"{share:.1%}" for share in validation)
        print(f"{name}, threshold {matcher.threshold:.3f}: validation {checked}; test {whole:.1%} and {half:.1%}")

    backbone = BACKBONES.get(args.backbone) or Backbone("hog", hog, 49 * 36, slice(None), 0, 0)
    curves = training.validated(apart(Matcher(backbone, 0), "train"))
    best = float(training.THRESHOLDS[training.best_place(curves)])
    print(f"the training pairs ask for a threshold of {best:.3f}")
    matcher = Matcher(backbone, backbone.threshold or best)
    report("untrained", matcher, curves[:, np.abs(training.THRESHOLDS - matcher.threshold).argmin()])
    if backbone.name in BACKBONES:
        trained = training.train(args.data / "pairs" / "train", Looker(backbone), args.augment, 0, Aside())
        report("trained" if trained.matcher.head else "tuned, with no head", trained.matcher, trained.accuracy)


def scanned(soles: Sequence[tuple[int, int, bool]], hard: bool, gauge: Gauge) -> dict[int, Form]:
    """The forms of soles given by style, half size and whether left. Those that are set aside are missing."""
    forms = {}
    for take, (style, size, left) in enumerate(tqdm(soles, unit="scan", disable=None)):
        scan = simulate_scan(
            FIRST_STYLE + style,
            not hard,
            pitch_mm=(0.8, 0.8),
            bond_length_mm=220 + size * HALF_SIZE_MM,
            side="left" if left else "right",
            take=take,
        )
        try:
            forms[take] = gauge.form(scan.height_map)
        except RefusedError as refusal:
            print(f"style {style}: set aside ({refusal.code})")
    return forms


def grouping(args: argparse.Namespace) -> None:
    rng = np.random.default_rng(0)
    soles = [(style, int(rng.integers(19)), bool(rng.integers(2))) for style in range(8 * args.runs) for _ in range(12)]
    forms = scanned(soles, args.hard, Gauge(rimless=True))
    for run in range(args.runs):
        takes = [take for take in forms if soles[take][0] // 8 == run]
        rows = styles([forms[take] for take in takes])
        for count in (8, None):
            groups = [[soles[takes[row]][0] for row in group] for group in clustered(rows, count, SAME_STYLE_MM)]
            print(f"run {run}, --groups {count}: {len(groups)} groups, purity {purity(groups, 96):.1%} of all 96 scans")
    kinds, rows = np.array([soles[take][0] for take in forms]), styles(list(forms.values()))
    known, same = distances(rows, rows) <= SAME_STYLE_MM, kinds == kinds[:, None]
    own = known[same & ~np.eye(len(rows), dtype=bool)]
    print(f"with one example: {own.mean():.1%} of its own style is known, and {known[~same].mean():.2%} of others")


def pairing(args: argparse.Namespace) -> None:
    """Every style comes in ten neighbouring half sizes. A third of these have both soles, so half are single."""
    rng, soles = np.random.default_rng(0), []
    for slot, place in enumerate(rng.permutation(args.soles * 3 // 4).tolist()):
        soles += [
            (place // 10, place % 10, left) for left in ((True, False) if slot % 3 == 0 else [rng.random() < 0.5])
        ]
    forms = scanned(soles, args.hard, Gauge())
    found, present = [soles[take] for take in forms], Counter(sole[:2] for sole in soles)
    matches = greedy_pairs(partner_distances_mm(list(forms.values())), PARTNER_MM)
    pairs = [(found[match.first], found[match.second]) for match in matches]
    singles = set(found) - {sole for pair in pairs for sole in pair}
    true_pairs = sum(first[:2] == second[:2] for first, second in pairs)
    right = 2 * true_pairs + sum(present[sole[:2]] == 1 for sole in singles)
    print(
        f"{right / len(soles):.2%} of {len(soles)} soles right; {len(soles) - len(forms)} set aside and counted wrong; "
        f"{len(pairs) - true_pairs} false pairs, {sum(first[2] == second[2] for first, second in pairs)} of one side"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    parsers = {job: commands.add_parser(job.__name__) for job in (views, photos, grouping, pairing)}
    for job, command in parsers.items():
        command.set_defaults(job=job)
        if job in (views, photos):
            command.add_argument("data", type=Path, help="the folder that holds views/ and pairs/")
        else:
            command.add_argument("--hard", action="store_true", help="with every feature and fault of the simulator")
    parsers[photos].add_argument("backbone", choices=[*BACKBONES, "hog"])
    parsers[photos].add_argument("--augment", type=int, default=1)
    parsers[grouping].add_argument("--runs", type=int, default=3)
    parsers[pairing].add_argument("--soles", type=int, default=2000)
    args = parser.parse_args()
    args.job(args)


if __name__ == "__main__":
    main()
