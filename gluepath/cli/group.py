"""gluepath group"""

import argparse
from pathlib import Path

from gluepath.cli import arguments, sorting
from gluepath.errors import UsageError
from gluepath.extras import need


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="photos on a plain or transparent background, or scans")
    either = parser.add_mutually_exclusive_group().add_argument
    either("--groups", type=arguments.count, metavar="N", help="how many groups to make (default: chosen for you)")
    either("--like", type=Path, action="append", metavar="EXAMPLE", help="pick those like this file; may be repeated")
    add("-o", "--output", type=Path, metavar="SHEET.png", help="write a contact sheet of the groups")
    add("--json", action="store_true", help="print the groups as JSON")
    sorting.add_scan_options(parser)


def run(args: argparse.Namespace) -> int:
    need("sort", "grouping", "PIL", "sklearn")
    from gluepath.files import write_atomically
    from gluepath.sort.grouping import Sorter
    from gluepath.sort.sheet import contact_sheet

    if args.output:
        _check_sheet(args.output, args.folder, args.like or [])
    sorter = Sorter(sorting.gauge(args, rimless=True))
    if args.like:
        chosen, others = sorter.like(args.folder, args.like)
        result, titled = {"groups": [chosen], "others": others}, {"like the example": chosen}
        lines, rest = list(map(str, chosen)), {"others": others}
    else:
        groups = sorter.groups(args.folder, args.groups)
        result, titled = {"groups": groups}, {f"group {number}": group for number, group in enumerate(groups, 1)}
        lines, rest = [f"{title}\t{path}" for title, group in titled.items() for path in group], {}
    status = sorting.report(result, lines, sorter.aside, args.json)
    if args.output:
        if sorter.aside.refusals:
            rest["set aside"] = list(sorter.aside.refusals)
        write_atomically(args.output, contact_sheet(titled | rest, sorter.tile))
    return status


def _check_sheet(sheet: Path, folder: Path, examples: list[Path]) -> None:
    sorting.check_output(sheet)
    if sheet.suffix.lower() != ".png":
        raise UsageError(f"the contact sheet's name must end in .png, unlike {sheet}")
    if sheet.parent.resolve() == folder.resolve() or sheet.resolve() in map(Path.resolve, examples):
        raise UsageError(f"{sheet} could replace a picture, or be taken for one next time: write it elsewhere")
