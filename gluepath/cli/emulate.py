"""gluepath emulate"""

import argparse
import sys
import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from gluepath.cli import arguments
from gluepath_drivers.emulators import FAULTS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("url", metavar="URL", help="the scanner to act as, such as gocator://127.0.0.1")
    add("scans", nargs="*", type=Path, metavar="SCAN", help="what passes under it (default: three simulated soles)")
    add("-c", "--cell", type=Path, metavar="CELL.yaml", help="take the length per tick (default: 0.01 mm) from here")
    add("--speed", type=arguments.positive, metavar="MM_S", help="of the belt (default: the cell file's, or 200)")
    add(
        "--fault",
        action="append",
        default=[],
        choices=FAULTS,
        metavar="FAULT",
        help="may be given several times. " + "; ".join(f"{name}: {effect}" for name, effect in FAULTS.items()),
    )


def run(args: argparse.Namespace) -> int:
    from gluepath.live.lap import lay_out, simulated_scans
    from gluepath.live.sources import MM_PER_TICK, SPEED_MM_S, driver_errors
    from gluepath.scan.formats import read_scan
    from gluepath.scan.grid import to_height_map
    from gluepath.scan.settings import ScannerSettings
    from gluepath_drivers.address import Address
    from gluepath_drivers.emulators import emulator_for
    from gluepath_drivers.emulators.conveyor import Conveyor

    settings = ScannerSettings()
    if args.cell:
        from gluepath.cell.config import load_cell

        settings = load_cell(args.cell).scanner
    speed_mm_s = args.speed or settings.belt_speed_mm_s or SPEED_MM_S
    with driver_errors():
        address = Address.parse(args.url)
        kind = emulator_for(address)
        # The file's own x and z go on the wire, because the other end applies the cell file.
        scans = [to_height_map(read_scan(path, replace(settings, mirror_x=False))) for path in args.scans]
        lap = lay_out(scans or simulated_scans(range(3)), kind.max_points)
        lap = replace(lap, z_mm=-lap.z_mm) if settings.z_down else lap
        conveyor = Conveyor(lap, speed_mm_s, settings.mm_per_tick or MM_PER_TICK, args.fault)
        with kind(address, conveyor) as emulator, suppress(KeyboardInterrupt):
            state = f"acting as {args.url}, with the belt at {speed_mm_s:g} mm/s; Ctrl-C stops it"
            print(*emulator.notes, state, sep="\n", file=sys.stderr, flush=True)
            emulator.serve(threading.Event())
    return 0
