"""gluepath serve"""

import argparse
import logging
from contextlib import suppress
from pathlib import Path

from gluepath.extras import need


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-c", "--cell", type=Path, metavar="CELL.yaml", help="the cell file; without one, only HTTP starts")
    add("--scanner", metavar="URL", help="plan every sole under this scanner, such as gocator://HOST or sim://")
    add("--http", metavar="HOST:PORT", help="where the page and the API listen (default: 127.0.0.1:8750)")
    add("--data", type=Path, metavar="DIR", help="for the job log and the kept scans (default: in the user's folder)")
    add("--model", type=Path, metavar="M", help="a model folder (default: the shipped model)")


def run(args: argparse.Namespace) -> int:
    need("serve", "the service", "fastapi", "pymodbus", "uvicorn")
    from gluepath.cell.config import load_cell
    from gluepath.planner import Planner
    from gluepath.serve.service import serve

    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    logging.getLogger("gluepath").setLevel(logging.INFO)
    with suppress(KeyboardInterrupt):
        serve(load_cell(args.cell) if args.cell else None, Planner(args.model), args.scanner, args.http, args.data)
    return 0
