"""gluepath simulate"""

import argparse
import json
import sys
from pathlib import Path

from gluepath.cli import arguments
from gluepath.errors import UsageError
from gluepath.files import make_folder, write_atomically


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="gets sole-SEED.pcd and sole-SEED.truth.json")
    add("-n", "--count", type=arguments.count, default=10, help="how many scans (default: %(default)s)")
    add("--seed", type=arguments.seed, default=0, help="of the first scan; the others count on from it")
    add("--easy", action="store_true", help="only ordinary adult soles on a belt, cleanly scanned")
    add("--pitch", type=arguments.positive, nargs=2, metavar=("X_MM", "Y_MM"), help="0.05 to 2 (default: random)")
    add("--without", type=arguments.feature, nargs="+", default=[], metavar="FEATURE", help="features to leave out")


def run(args: argparse.Namespace) -> int:
    if args.pitch and not all(0.05 <= pitch_mm <= 2 for pitch_mm in args.pitch):
        raise UsageError("--pitch takes values from 0.05 to 2 mm")
    from tqdm import tqdm

    from gluepath.scan.formats import cloud_bytes
    from gluepath.simulate.scene import simulate_scan

    make_folder(args.output)
    for seed in tqdm(range(args.seed, args.seed + args.count), unit="scan", disable=None):
        simulated = simulate_scan(seed, args.easy, without=frozenset(args.without), pitch_mm=args.pitch)
        write_atomically(args.output / f"sole-{seed:04}.pcd", cloud_bytes(simulated.scan, ".pcd"))
        write_atomically(args.output / f"sole-{seed:04}.truth.json", json.dumps(simulated.truth()).encode())
    print(f"wrote {args.count} simulated scans to {args.output}", file=sys.stderr)
    return 0
