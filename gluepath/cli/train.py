"""gluepath train"""

import argparse
import sys
import zlib
from pathlib import Path

from gluepath.cli import arguments
from gluepath.errors import InputError, UsageError
from gluepath.extras import need

# Simulated scans, region steps and rim steps. The paper's steps follow from its epochs.
_EFFORT = {"fine-tune": (300, 700, 1500), "scratch": (12000, 24000, 56000), "paper": (0, 0, 0)}
_FEWEST_LABELS = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Without DIR, it trains on simulated scans alone. To resume a run, give the same command again."
    add = parser.add_argument
    add("labels", type=Path, nargs="?", metavar="DIR", help="what gluepath label or simulate wrote")
    add("-o", "--output", type=Path, required=True, metavar="MODEL", help="the model folder to write")
    start = parser.add_mutually_exclusive_group().add_argument
    start("--model", type=Path, metavar="M", help="the model to fine-tune (default: the shipped one)")
    start("--scratch", action="store_true", help="start from random weights")
    add("--preset", choices=("default", "paper"), default="default", help="paper: the published network and training")
    add("--hold-back", type=arguments.share, default=0.2, metavar="SHARE", help="of the labels, to test on (0.2)")
    add("--scans", type=arguments.seed, metavar="N", help="simulated scans to mix in (300; from scratch 12000)")
    add("--without", type=arguments.feature, nargs="+", default=[], metavar="FEATURE", help="to leave out of those")
    add("--region-steps", type=arguments.count, metavar="N", help="(700; from scratch 24000)")
    add("--rim-steps", type=arguments.count, metavar="N", help="(1500; from scratch 56000)")
    add("--seed", type=arguments.seed, default=0)
    add("--only", choices=("region", "rim"), help="train one network, so that two processes can share the work")


def run(args: argparse.Namespace) -> int:
    need("train", "training", "torch", "onnx", "matplotlib")
    paper = args.preset == "paper"
    if not args.labels and (paper or (args.scans is not None and args.scans < _FEWEST_LABELS)):
        raise UsageError("give a folder of labels to train on")
    if paper and (args.model or args.scans or args.only):
        raise UsageError("--preset paper trains one network, from scratch, on the labels alone")
    from gluepath.planner import load_model
    from gluepath.teach.course import Course
    from gluepath.teach.dataset import read_folder
    from gluepath_models.model import SHIPPED

    labels = read_folder(args.labels) if args.labels else []
    if 0 < len(labels) < _FEWEST_LABELS:
        raise InputError(f"{args.labels} has {len(labels)} labels to use; training needs at least {_FEWEST_LABELS}")
    start = None if paper or args.scratch else args.model or (SHIPPED if labels else None)
    scans, region_steps, rim_steps = _EFFORT["paper" if paper else "fine-tune" if start else "scratch"]
    if labels and not start:
        # With no model to compare the labels with, there is no telling whether simulated soles would agree with them.
        scans = 0
    old = load_model(start) if start else None
    if old and old.model.manifest.preset != "default":
        raise UsageError(f"{start} has the paper's network, which cannot be fine-tuned")
    checksum = zlib.crc32(b"".join(label.line.encode() + label.line_mm.tobytes() for label in labels))
    course = Course(
        preset=args.preset,
        start=old.name if old else None,
        labels=f"{len(labels)}-{checksum:08x}" if labels else None,
        hold_back=args.hold_back,
        scans=scans if args.scans is None else args.scans,
        without=sorted(set(args.without)),
        region_steps=args.region_steps or region_steps,
        rim_steps=args.rim_steps or rim_steps,
        seed=args.seed,
    )
    from gluepath.teach.train import train

    train(course, labels, start, args.output.resolve(), args.only)
    print(f"wrote {args.output}", file=sys.stderr)
    return 0
