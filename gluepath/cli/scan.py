"""gluepath scan"""

import argparse
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from gluepath.cli import arguments
from gluepath.errors import UsageError

if TYPE_CHECKING:
    from gluepath.live.session import LiveScanner

_RECORDING_S = 10.0
_CLOUDS = (".pcd", ".ply")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("url", metavar="URL", help="the scanner, such as gocator://HOST or sim://")
    add("-o", "--output", required=True, type=Path, metavar="FILE", help="a recording (.gprec) or a cloud (.pcd, .ply)")
    add("-c", "--cell", type=Path, metavar="CELL.yaml", help="the cell file, for the length per encoder tick")
    add(
        "--seconds",
        type=arguments.positive,
        metavar="S",
        help=f"keep all that passes in S (default: {_RECORDING_S:g} for a recording, the next sole for a cloud)",
    )
    add("--timeout", type=arguments.positive, default=60, metavar="S", help="how long to wait for it (default: 60)")


def run(args: argparse.Namespace) -> int:
    from gluepath.live.recording import SUFFIX
    from gluepath.live.session import LiveScanner
    from gluepath.output_names import OutputName, check_distinct
    from gluepath.scan.settings import ScannerSettings

    settings, inputs = ScannerSettings(), []
    if args.cell:
        from gluepath.cell.config import load_cell

        cell = load_cell(args.cell)
        settings, inputs = cell.scanner, list(cell.files)
    output = OutputName.of(str(args.output), "scan")
    if output.suffix not in (SUFFIX, *_CLOUDS):
        raise UsageError(f"-o {args.output}: the name must end in {SUFFIX}, {' or '.join(_CLOUDS)}")
    # Files hold the scanner's own x and z, because whatever reads them applies the cell file.
    scanner = LiveScanner(args.url, replace(settings, mirror_x=False))
    check_distinct([output], inputs + scanner.files)
    if output.suffix == SUFFIX:
        notes = _record(scanner, output.path, args.seconds or _RECORDING_S)
    else:
        notes = _save_cloud(scanner, output.path, args.seconds, args.timeout)
    print("; ".join([f"wrote {output.path}", *notes, *scanner.notes]), file=sys.stderr)
    return 0


def _record(scanner: "LiveScanner", path: Path, seconds: float) -> list[str]:
    from gluepath.live.recording import Recorder

    count = 0
    with scanner, Recorder(path, scanner.settings) as recorder, suppress(KeyboardInterrupt):
        for batch in scanner.batches(seconds):
            recorder.write(batch)
            count += len(batch)
    if not count:
        raise KeyboardInterrupt
    return [f"{count} profiles"]


def _save_cloud(scanner: "LiveScanner", path: Path, seconds: float | None, timeout_s: float) -> list[str]:
    from gluepath.files import write_atomically
    from gluepath.live.travel import check_scale
    from gluepath.live.whole import as_scan, whole_stream
    from gluepath.scan.formats import cloud_bytes

    check_scale(scanner.settings)
    with scanner:
        if seconds:
            scan = whole_stream(scanner.batches(seconds), scanner.settings)
        else:
            cutout = next(scanner.cutouts(timeout_s, together=True))
            if cutout.refusal:
                raise cutout.refusal
            assert cutout.height_map
            scan = as_scan(cutout.height_map, cutout.encoder_count)
    if scanner.settings.z_down:
        scan.points_mm[..., 2] *= -1
    write_atomically(path, cloud_bytes(scan, path.suffix.lower()))
    return list(scan.notes)
