"""`gluepath run --server`: the server plans and renders, and the files are written here."""

import argparse
from base64 import b64decode
from pathlib import Path

from gluepath.cli import arguments
from gluepath.cli.summary import print_failure, print_lines
from gluepath.errors import GluepathError, RefusedError, UsageError
from gluepath.outputs import OutputFiles
from gluepath.serve.client import Client, SettingsError, digest_of_file, read_settings


def run_on_server(args: argparse.Namespace) -> int:
    if args.scanner or args.model:
        raise UsageError("--server plans scan files with the server's own model; leave out --scanner and --model")
    client = Client(args.server, args.timeout)
    recipe = Path(args.recipe) if args.recipe and args.recipe.lower().endswith((".yaml", ".yml", ".json")) else None
    outputs = OutputFiles(args.output, args.scans, [path for path in (args.cell, recipe) if path])
    outputs.clear()
    given = vars(arguments.scanner_settings(args, None))
    options = {name: value for name, value in given.items() if value and hasattr(args, name)}
    if args.cell:
        options["cell_digest"] = digest_of_file(args.cell)
    if args.recipe:
        options |= {"recipe": args.recipe} | ({"recipe_yaml": read_settings(recipe)} if recipe else {})

    statuses = []
    for number, scan in enumerate(args.scans, 1):
        progress = f"[{number}/{len(args.scans)}] " * (len(args.scans) > 1)
        names = outputs.names_for(str(scan))
        try:
            answer = client.plan(scan, options | {"output": [name.path.as_posix() for name in names]})
            # By their places in our own list, so that no server chooses where this machine writes.
            files = answer["files"]
            outputs.save(
                {names[file["output"]].for_sole(int(file["sole"])): b64decode(file["base64"]) for file in files}
            )
        except SettingsError:
            raise
        except GluepathError as error:
            print_failure(scan, error, args.json, progress)
            statuses.append(error.exit_status)
            continue
        print_lines(answer["result"] if args.json else None, answer["messages"], progress)
        statuses.append(0 if answer["job"]["status"] == "ok" else RefusedError.exit_status)
    return max(statuses)
