"""Telling users which optional packages a job needs."""

from importlib.util import find_spec

from gluepath.errors import UsageError


def how_to_install(extra: str) -> str:
    """By path: on PyPI, the project's name could be a stranger's."""
    return f'in the gluepath checkout, run pip install ".[{extra}]"'


def need(extra: str, job: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise UsageError(f"{job} needs the extra {extra}: {how_to_install(extra)}")
