"""The checkout's virtual environment, made on first use. Needs only Python."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
_FOLDER = ROOT / ".venv"
_PROGRAMS = _FOLDER / ("Scripts" if os.name == "nt" else "bin")


def set_up(extras: str = "") -> None:
    """Install the checkout, editable, unless that was done since pyproject.toml last changed."""
    if sys.version_info < (3, 11):  # noqa: UP036  This runs before pip can say so.
        raise SystemExit("gluepath needs Python 3.11 or newer")
    stamp, wanted = _FOLDER / f"installed{extras}", (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    if not any(_PROGRAMS.glob("pip*")):
        print(f"Making {_FOLDER}", flush=True)
        venv.create(_FOLDER, with_pip=True)
    run("python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--editable", f".{extras}")
    stamp.write_bytes(wanted)


def run(program: str, *arguments: str) -> None:
    """Run one of the environment's programs in the checkout, and stop if it fails."""
    print(">", program, *arguments, flush=True)
    if status := subprocess.run([_PROGRAMS / program, *arguments], cwd=ROOT).returncode:
        raise SystemExit(status)
