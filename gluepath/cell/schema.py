"""YAML into frozen dataclasses, with the line of each fault.

A validation library would more than double the start-up that a cell pays for every sole. Values are read as the type
that their key asks for, so YAML's own guesses (010 as eight, 1e-2 as text, "no" as false) never apply.
"""

import re
from dataclasses import MISSING, fields, is_dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, get_args, get_origin

import yaml

from gluepath.errors import UsageError

FORMAT = 1
MAX_BYTES = 200_000
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_NUMBERS = {int: r"[-+]?[0-9]{1,18}(\.0*)?", float: r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?"}

Section = TypeVar("Section")


class _Fault(Exception):
    def __init__(self, node: yaml.Node, message: str) -> None:
        super().__init__(f"line {node.start_mark.line + 1}: {message}")


def read_yaml(path: Path, kind: type[Section]) -> Section:
    """The file's keys are the fields of `kind`, and `format`."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error
    if len(text) > MAX_BYTES or "\0" in text:
        raise UsageError(f"{path} must be UTF-8 text (not UTF-16) of at most {MAX_BYTES // 1000} kB")
    try:
        root = yaml.compose(text.replace("\N{NO-BREAK SPACE}", " "), yaml.SafeLoader)
        if root is None:
            raise UsageError(f"{path} is empty")
        entries = _entries(root, "the file")
        if "format" in entries and _read(entries["format"][1], int, "format") != FORMAT:
            raise _Fault(entries["format"][0], f"this gluepath reads only format {FORMAT}; upgrade it")
        entries.pop("format", None)
        section: Section = _section(root, entries, kind, "")
        return section
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = "; indent with spaces, not tabs" if "\\t" in str(error.problem) else ""
        raise UsageError(f"{path}: line {line} is not valid YAML: {error.problem}{hint}") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise UsageError(f"{path} is not valid YAML: {str(error).splitlines()[0]}") from error
    except _Fault as error:
        raise UsageError(f"{path}: {error}") from error


def suggestion(word: str, choices: list[str]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(word.lower(), choices, n=1) or [c for c in choices if c.startswith(f"{word.lower()}_")]
    return f"did you mean '{close[0]}'?" if close else f"the choices are {', '.join(choices)}"


def _entries(node: yaml.Node, name: str) -> dict[str, tuple[yaml.Node, yaml.Node]]:
    if not isinstance(node, yaml.MappingNode):
        raise _Fault(node, f"{name} must hold lines of the form 'key: value'")
    entries = {}
    for key, value in node.value:
        word = _read(key, str, "a key")
        if word in entries:
            raise _Fault(key, f"{word!r} is given twice")
        entries[word] = key, value
    return entries


def _section(node: yaml.Node, entries: dict[str, tuple[yaml.Node, yaml.Node]], kind: Any, prefix: str) -> Any:
    known = {setting.name: setting for setting in fields(kind)}
    values = {}
    for word, (key, value) in entries.items():
        if word not in known:
            raise _Fault(key, f"unknown key {prefix + word[:60]!r}; {suggestion(word[:60], list(known))}")
        values[word] = _read(value, known[word].type, prefix + word)
    for word, setting in known.items():
        if word not in values and setting.default is MISSING and setting.default_factory is MISSING:
            raise _Fault(node, f"{prefix}{word} is missing")
    try:
        return kind(**values)
    except UsageError as error:
        culprit = entries.get(str(error).split()[0], (node,))[0]
        raise _Fault(culprit, f"in {prefix[:-1]}, {error}" if prefix else str(error)) from error


def _read(node: yaml.Node, kind: Any, name: str) -> Any:
    origin, parts = get_origin(kind), get_args(kind)
    empty = node.tag.endswith(":null")
    if origin in (Union, UnionType):
        return None if empty and NoneType in parts else _read(node, parts[0], name)
    if is_dataclass(kind):
        return _section(node, {} if empty else _entries(node, name), kind, f"{name}.")
    if origin is dict:
        entries = {} if empty else _entries(node, name)
        return {word: _read(value, parts[1], f"{name}.{word}") for word, (_, value) in entries.items()}
    if origin is tuple:
        if not isinstance(node, yaml.SequenceNode):
            raise _Fault(node, f"{name} must be a list")
        if parts[-1] is not ... and len(node.value) != len(parts):
            raise _Fault(node, f"{name} needs {len(parts)} values, with decimal points, not {len(node.value)}")
        return tuple(_read(item, parts[0], f"{name}[{k}]") for k, item in enumerate(node.value, 1))
    if empty or not isinstance(node, yaml.ScalarNode):
        raise _Fault(node, f"{name} needs a single value")
    return _scalar(node, kind, name)


def _scalar(node: yaml.ScalarNode, kind: Any, name: str) -> Any:
    text: str = node.value.strip()
    if kind is str:
        if re.search(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", text):
            raise _Fault(node, f"{name} must be one line of plain text")
        return text
    if kind in _NUMBERS:
        digits = text.replace("\u2212", "-")
        if not re.fullmatch(_NUMBERS[kind], digits):
            wanted = "a whole number" if kind is int else "a plain number such as 1.5"
            raise _Fault(node, f"{name} must be {wanted}, not {text[:60]!r}")
        return int(digits.partition(".")[0]) if kind is int else float(digits)
    choices = _TRUTH if kind is bool else {choice: choice for choice in get_args(kind)}
    if text.lower() not in choices:
        raise _Fault(node, f"{name} cannot be {text[:60]!r}; {suggestion(text[:60], list(choices))}")
    return choices[text.lower()]
