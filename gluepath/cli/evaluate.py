"""gluepath evaluate"""

import argparse
import json
from pathlib import Path

from gluepath.cli import arguments
from gluepath.files import make_folder, write_atomically


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("labels", type=Path, metavar="DIR", help="what gluepath label or simulate wrote")
    method = parser.add_mutually_exclusive_group().add_argument
    method("--model", type=Path, metavar="M", help="a model folder (default: the shipped model)")
    method("--contour-offset", type=arguments.positive, metavar="MM", help="instead, the outer contour moved in by MM")
    method("--block-maximum", action="store_true", help="instead, the highest points of each cross-section")
    add("-o", "--output", type=Path, metavar="DIR", help="gets a picture of each line on its label, worst first")
    add("--json", action="store_true", help="print JSON instead of a table")


def run(args: argparse.Namespace) -> int:
    from tqdm import tqdm

    from gluepath.planner import Planner
    from gluepath.teach import evaluate
    from gluepath.teach.classical import BlockMaximum, ContourOffset
    from gluepath.teach.dataset import read_folder

    model = ContourOffset(args.contour_offset) if args.contour_offset else args.model
    planner, labels = Planner(BlockMaximum() if args.block_maximum else model), read_folder(args.labels)
    marks = evaluate.mark_all(planner, tqdm(labels, unit="scan", disable=None))
    if args.output:
        make_folder(args.output)
        for stale in args.output.glob("rank-[0-9]*-*.png"):
            stale.unlink()
        for rank, mark in enumerate(marks, 1):
            if mark.figures:
                write_atomically(args.output / f"rank-{rank:03}-{mark.labelled.name}.png", evaluate.overlay_png(mark))
    if args.json:
        print(json.dumps(evaluate.to_json(planner.finder.name, marks)))
        return 0
    accepted = [mark for mark in marks if not mark.code]
    rows = [(mark.labelled.name, mark.figures, f"refused: {mark.code}" if mark.code else "") for mark in marks]
    rows.append((f"mean of all {len(marks)}", evaluate.means(marks), f"{len(marks) - len(accepted)} refused"))
    print(evaluate.table([*rows, (f"mean of {len(accepted)} accepted", evaluate.means(accepted), "")]))
    return 0
