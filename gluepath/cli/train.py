"""gluepath train"""

import argparse
import sys
from importlib.util import find_spec
from pathlib import Path

from gluepath.cli import arguments
from gluepath.errors import UsageError

NETWORKS = ("region", "rim")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The defaults are those of the shipped model. To resume, give the same command again."
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, metavar="MODEL", help="the model folder to write")
    add("--scans", type=arguments.count, default=7000, help="how many scans to simulate (default: %(default)s)")
    add("--region-steps", type=arguments.count, default=12000, metavar="N", help="(default: %(default)s)")
    add("--rim-steps", type=arguments.count, default=18000, metavar="N", help="(default: %(default)s)")
    add("--seed", type=arguments.seed, default=0)
    add("--without", type=arguments.feature, nargs="+", default=[], metavar="FEATURE", help="features to leave out")
    add("--only", choices=NETWORKS, help="train one network, so that two processes can share the work")


def run(args: argparse.Namespace) -> int:
    if not (find_spec("torch") and find_spec("onnx")):
        raise UsageError('training needs PyTorch: in the gluepath checkout, run pip install ".[train]"')
    from gluepath.teach.train import Course, train

    course = Course(args.scans, args.region_steps, args.rim_steps, args.seed, sorted(set(args.without)))
    train(course, args.output.resolve(), [args.only] if args.only else NETWORKS)
    print(f"wrote {args.output}", file=sys.stderr)
    return 0
