"""gluepath pair"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from gluepath.cli import arguments, sorting
from gluepath.errors import UsageError
from gluepath.extras import need

if TYPE_CHECKING:
    from gluepath.sort.pairing import Pairer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", nargs="?", type=Path, metavar="DIR", help="photos, folders with one shoe's views each, or scans")
    either = parser.add_mutually_exclusive_group().add_argument
    either("--model", type=Path, metavar="MODEL", help="what gluepath pair-train wrote (default: no training)")
    either("--backbone", choices=sorting.BACKBONES, default=sorting.BACKBONES[0], help="(default: %(default)s)")
    add("--threshold", type=arguments.positive, metavar="D", help="how far apart photos may be, from 0 to 2")
    add("--tolerance", type=arguments.positive, metavar="MM", help="how far apart scanned soles' lines may be, RMS")
    add("--json", action="store_true", help="print the pairs as JSON")
    sorting.add_scan_options(parser)
    add = parser.add_argument_group("as a service").add_argument
    add("--serve", action="store_true", help="take shoes over HTTP instead of from a folder")
    add("--http", default="127.0.0.1:8751", metavar="HOST:PORT", help="where to listen (default: %(default)s)")
    add("--allow", action="append", default=[], metavar="ADDRESS", help="another machine or network that may connect")


def run(args: argparse.Namespace) -> int:
    if bool(args.folder) == args.serve:
        raise UsageError("give either a folder or --serve")
    need("sort", "pairing", "PIL", "torch", "safetensors", "huggingface_hub")
    from gluepath.sort.features import BACKBONES
    from gluepath.sort.head import Matcher, read_matcher
    from gluepath.sort.items import Aside
    from gluepath.sort.pairing import Pairer
    from gluepath.sort.scans import PARTNER_MM

    backbone = BACKBONES[args.backbone]
    matcher = read_matcher(args.model) if args.model else Matcher(backbone, backbone.threshold)
    matcher = replace(matcher, threshold=args.threshold or matcher.threshold)
    pairer = Pairer(matcher, sorting.gauge(args), args.tolerance or PARTNER_MM)
    if args.serve:
        return _serve(pairer, args)
    aside = Aside()
    result = pairer.pair(pairer.read(args.folder, aside))
    lines = [f"pair\t{first}\t{second}" for first, second in result["pairs"]]
    return sorting.report(result, lines + [f"single\t{name}" for name in result["singles"]], aside, args.json)


def _serve(pairer: "Pairer", args: argparse.Namespace) -> int:
    need("serve", "--serve", "fastapi", "uvicorn")
    from gluepath.serve.listening import Access, address_of, http_server, listen
    from gluepath.sort.photo import MAX_BYTES
    from gluepath.sort.service import pairing_app

    access = Access(clients=tuple(args.allow), max_body_bytes=MAX_BYTES)
    with listen(args.http, access, "--allow") as listener:
        server = http_server(pairing_app(pairer), access)
        print(f"pairing at http://{address_of(listener)}", file=sys.stderr, flush=True)
        server.run([listener])
    return 0
