"""gluepath pair-train"""

import argparse
import sys
from pathlib import Path

from gluepath.cli import arguments, sorting
from gluepath.errors import UsageError
from gluepath.extras import need


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="photos or shoes' folders, named like 017_left and 017_right")
    add("-o", "--output", type=Path, required=True, metavar="MODEL", help="the model file to write")
    add("--backbone", choices=sorting.BACKBONES, default=sorting.BACKBONES[0], help="(default: %(default)s)")
    add("--augment", type=int, choices=range(9), default=1, metavar="N", help="altered copies a photo (default: 1)")
    add("--seed", type=arguments.seed, default=0)


def run(args: argparse.Namespace) -> int:
    need("sort", "pairing", "PIL", "torch", "safetensors", "huggingface_hub")
    from gluepath.files import write_atomically
    from gluepath.sort.features import BACKBONES
    from gluepath.sort.head import matcher_bytes
    from gluepath.sort.items import Aside
    from gluepath.sort.looks import Looker
    from gluepath.sort.photo import PHOTO_SUFFIXES
    from gluepath.sort.training import train

    if args.output.suffix.lower() in PHOTO_SUFFIXES:
        raise UsageError(f"{args.output} is a picture's name: give the model one like shoes.safetensors")
    sorting.check_output(args.output)
    aside = Aside()
    try:
        trained = train(args.folder, Looker(BACKBONES[args.backbone]), args.augment, args.seed, aside)
    finally:
        sorting.print_aside(aside)
    write_atomically(args.output, matcher_bytes(trained.matcher))
    if trained.matcher.head is None:
        print("on these pairs a head did worse than none, so the model holds only a threshold", file=sys.stderr)
    whole, half = trained.accuracy
    print(
        f"wrote {args.output}, from {trained.pairs} pairs; threshold {trained.matcher.threshold:.3f}; "
        f"held-out accuracy {whole:.1%} with every partner present, {half:.1%} with half of the shoes single",
        file=sys.stderr,
    )
    return aside.exit_status
