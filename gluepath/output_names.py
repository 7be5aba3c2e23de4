"""The files that the `-o` names stand for, once `{scan}` and `{sole}` are filled in."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from gluepath.errors import UsageError

SOLE = "{sole}"
MAX_SOLES = 999  # so that path-2024.csv is not taken for an old path-{sole}.csv


@dataclass(frozen=True)
class OutputName:
    """One `-o` for one scan. `{sole}` may still be in the file's name."""

    path: Path

    @classmethod
    def of(cls, pattern: str, scan: str) -> "OutputName":
        if unknown := set(re.findall(r"\{[^{}]*\}", pattern)) - {"{scan}", SOLE}:
            raise UsageError(f"-o {pattern}: {unknown.pop()} is unknown; use {{scan}} or {SOLE}")
        if pattern.count(SOLE) != min(Path(pattern).name.count(SOLE), 1):
            raise UsageError(f"-o {pattern}: {SOLE} may stand only once, in the file's name")
        # A shell leaves a quoted ~ alone, and braces are often quoted.
        path = Path(os.path.expanduser(pattern.replace("{scan}", scan.replace(SOLE, "sole"))))  # noqa: PTH111
        if not path.parent.is_dir():
            raise UsageError(f"cannot write {path}: the folder {path.parent} does not exist")
        return cls(path)

    @property
    def per_sole(self) -> bool:
        return SOLE in self.path.name

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    def for_sole(self, number: int) -> Path:
        return self.path.with_name(self.path.name.replace(SOLE, str(number)))


def real(path: Path) -> Path:
    """Links are followed, or an old path would live on at their far end."""
    return Path(os.path.realpath(path))


def old_files(names: Sequence[OutputName]) -> list[Path]:
    """What stands where these outputs go, under any sole's number."""
    paths = [name.path for name in names if not name.per_sole]
    numbered = {_key(name.path) for name in names if name.per_sole}
    for folder in {name.path.parent for name in names if name.per_sole}:
        paths += [path for path in folder.iterdir() if numbered.intersection(_numbered_keys(path))]
    return [path for path in paths if path.exists()]


def check_distinct(names: Sequence[OutputName], protected: Sequence[Path]) -> None:
    """No two outputs are one file, and none is a protected file, however either is spelled or linked."""
    keys = [_key(name.path) for name in names]
    known = set(keys)
    seen = set()
    for name, key in zip(names, keys, strict=True):
        first = name.for_sole(1)
        if real(first) in seen or known.intersection(_numbered_keys(first)) - {key}:
            raise UsageError(
                f"{first} would be written twice; with several scans, put {{scan}} in each -o, "
                "and give the scans different names"
            )
        seen.add(real(first))
    identities = {_identity(path): path for path in protected if path.exists()}
    for path in old_files(names):
        if _identity(path) in identities:
            raise UsageError(f"-o {path} would overwrite the input {identities[_identity(path)]}")
        if not path.is_file():
            raise UsageError(f"cannot write {path}: it is not an ordinary file")
    for path in protected:
        if known.intersection([_key(path), *_numbered_keys(path)]):
            raise UsageError(f"-o names the input {path}")


def _identity(path: Path) -> object:
    status = path.stat()
    # Some network shares number no files.
    return (status.st_dev, status.st_ino) if status.st_ino else real(path)


def _key(path: Path) -> tuple[Path, str]:
    return real(path.parent), os.path.normcase(path.name)


def _numbered_keys(path: Path) -> Iterator[tuple[Path, str]]:
    """The key of each name with `{sole}` in it that this file could have come from."""
    folder, name = _key(path)
    for digits in re.finditer(rf"(?=([1-9][0-9]{{0,{len(str(MAX_SOLES)) - 1}}}))", name):
        for end in range(digits.start() + 1, digits.end(1) + 1):
            yield folder, name[: digits.start()] + SOLE + name[end:]
