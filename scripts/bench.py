"""Measure speed and memory, as ratios within one run. Use a quiet machine. Exits 1 if a target is missed."""

import argparse
import compileall
import tempfile
from importlib import import_module
from pathlib import Path


def main() -> int:
    areas = sorted({path.stem for path in Path(__file__).with_name("benchmarks").glob("[a-z]*.py")} - {"timing"})
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("areas", nargs="*", metavar="AREA", help=f"any of {', '.join(areas)} (default: all)")
    chosen = parser.parse_args().areas or areas
    if unknown := set(chosen) - set(areas):
        parser.error(f"unknown area {unknown.pop()}")
    # As pip does when it installs, or a cold run could be timed compiling its own source.
    for package in ("gluepath", "drivers", "models"):
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
    missed = False
    for area in chosen:
        with tempfile.TemporaryDirectory() as scratch:
            for figure in import_module(f"benchmarks.{area}").measure(Path(scratch)):
                over = figure.limit is not None and figure.value > figure.limit
                target = "" if figure.limit is None else f"{'MISSED' if over else 'within'} {figure.limit:.3g}"
                print(f"{figure.name:64} {figure.value:9.3f} {figure.unit:4} {target:15} {figure.detail}", flush=True)
                missed |= over
    return int(missed)


if __name__ == "__main__":
    raise SystemExit(main())
