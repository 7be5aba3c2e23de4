"""gluepath run"""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from gluepath.cli import arguments
from gluepath.errors import GluepathError, RefusedError, UsageError

if TYPE_CHECKING:
    from gluepath.result import Result


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("scans", nargs="*", type=Path, metavar="SCAN", help="point clouds, height grids, meshes or recordings")
    add("--scanner", metavar="URL", help="plan the next sole under this scanner, such as gocator://HOST or sim://")
    add("--server", metavar="URL", help="have a running gluepath serve plan the scans, such as http://127.0.0.1:8750")
    add("--timeout", type=arguments.positive, default=60, metavar="S", help="how long to wait for either (default: 60)")
    add("-c", "--cell", type=Path, metavar="CELL.yaml", help="the cell file")
    add("--recipe", metavar="R", help="a recipe's name in the cell file, or a recipe file")
    add("--model", type=Path, metavar="M", help="a model folder (default: the shipped model)")
    add(
        "-o",
        "--output",
        action="append",
        default=[],
        metavar="FILE",
        help="a file to write: .json, .csv, .png, .html, .ply or a robot program; the name may hold {scan} and {sole}",
    )
    add("--json", action="store_true", help="print each scan's result as one line of JSON")
    arguments.add_scanner_options(parser)


def run(args: argparse.Namespace) -> int:
    if bool(args.scans) == bool(args.scanner):
        raise UsageError("give either scan files or --scanner URL")
    if args.server is not None:
        from gluepath.cli.remote import run_on_server

        return run_on_server(args)
    from gluepath.outputs import Outputs, clearing_on_failure
    from gluepath.path.recipe import DEFAULT_RECIPE
    from gluepath.planner import Planner, usable_cores
    from gluepath.scan.formats import read_scan

    cell, recipe = None, DEFAULT_RECIPE
    if args.cell or args.recipe:
        from gluepath.cell.config import find_recipe, load_cell

        with clearing_on_failure(args.output, args.scans):
            cell = load_cell(args.cell) if args.cell else None
            recipe = find_recipe(cell, args.recipe)
    settings = arguments.scanner_settings(args, cell)
    outputs = Outputs(args.output, args.scans, cell)
    outputs.clear()

    workers = min(len(args.scans), usable_cores(), 8)
    planner = Planner(args.model, recipe, threads=1 if workers > 1 else None)
    if args.scanner:
        from gluepath.live.session import plan_next

        return _report(outputs.write(plan_next(args.scanner, settings, planner, args.timeout)), args.json)

    def plan(scan: Path) -> "Result":
        return outputs.write(planner.plan(read_scan(scan, settings)))

    if len(args.scans) == 1:
        return _report_scan(args.scans[0], lambda: plan(args.scans[0]), args.json)
    return _run_many(args.scans, plan, workers, args.json)


def _run_many(scans: list[Path], plan: Callable[[Path], "Result"], workers: int, as_json: bool) -> int:
    """Reports in the order given, with only a few scans in memory at a time."""
    from collections import deque
    from concurrent.futures import ThreadPoolExecutor

    statuses = []
    with ThreadPoolExecutor(workers) as pool:
        started = deque(pool.submit(plan, scan) for scan in scans[: workers + 1])
        for done, scan in enumerate(scans):
            statuses.append(_report_scan(scan, started.popleft().result, as_json, f"[{done + 1}/{len(scans)}] "))
            started.extend(pool.submit(plan, later) for later in scans[done + workers + 1 : done + workers + 2])
    return max(statuses)


def _report_scan(scan: Path, plan: Callable[[], "Result"], as_json: bool, progress: str = "") -> int:
    from gluepath.cli.summary import print_failure

    try:
        return _report(plan(), as_json, progress)
    except GluepathError as error:
        print_failure(scan, error, as_json, progress)
        return error.exit_status


def _report(result: "Result", as_json: bool, progress: str = "") -> int:
    from gluepath.cli.summary import print_result

    print_result(result, as_json, progress)
    return 0 if result.ok else RefusedError.exit_status
