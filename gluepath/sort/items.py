"""What a folder holds, and going through it without letting one bad file stop the rest."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from tqdm import tqdm

from gluepath.errors import InputError, RefusedError, UsageError
from gluepath.scan.formats import READERS
from gluepath.sort.photo import PHOTO_SUFFIXES, holds_heights

MAX_ITEMS = 10_000
VIEWS = ("vamp", "sole", "heel")
_VIEW_WORDS = {"vamp": 0, "top": 0, "sole": 1, "bottom": 1, "heel": 2, "rear": 2, "back": 2}

Found = TypeVar("Found")


@dataclass
class Aside:
    """The items that were left out, each with a stable code and a reason."""

    refusals: dict[Path, RefusedError] = field(default_factory=dict)

    @property
    def exit_status(self) -> int:
        return InputError.exit_status if any(why.code == "unreadable" for why in self.refusals.values()) else 0

    def survey(self, paths: Collection[Path], look: Callable[[Path], Found], unit: str) -> dict[Path, Found]:
        """What `look` finds in each item. Those that it cannot read, or refuses, are noted here instead."""
        found = {}
        for path in tqdm(paths, unit=unit, delay=2, mininterval=1, leave=False):
            try:
                found[path] = look(path)
            except RefusedError as refusal:
                self.refusals[path] = RefusedError(refusal.code, f"{path}: {refusal}")
            except InputError as error:
                self.refusals[path] = RefusedError("unreadable", str(error))
        return found

    def to_json(self) -> list[dict[str, str]]:
        return [{"item": str(path), "code": why.code, "reason": why.reason} for path, why in self.refusals.items()]


def entries(folder: Path) -> list[Path]:
    """Its photos, scans and folders, by name, without the hidden files that file managers leave."""
    try:
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX", "@eaDir")))
    except OSError as error:
        raise InputError(f"cannot read the folder {folder}: {error.strerror}") from error
    paths = [path for path in paths if path.suffix.lower() in (*PHOTO_SUFFIXES, *READERS) or path.is_dir()]
    if len(paths) > MAX_ITEMS:
        raise UsageError(f"{folder} holds {len(paths):,} items; the limit is {MAX_ITEMS:,}")
    return paths


def is_scan(path: Path) -> bool:
    return not path.is_dir() and (path.suffix.lower() not in PHOTO_SUFFIXES or holds_heights(path))


def photos_and_scans(folder: Path, paths: Iterable[Path]) -> tuple[list[Path], list[Path]]:
    """A folder among `paths` counts as photos. Text files among photos are notes and lists, not scans."""
    kinds = {path: is_scan(path) for path in paths}
    if not kinds:
        raise InputError(f"{folder} holds no photos or scans")
    photos, scans = ([path for path in kinds if kinds[path] == wanted] for wanted in (False, True))
    notes_only = len(scans) < len(photos) and all(path.suffix.lower() in (".txt", ".csv", ".tsv") for path in scans)
    return photos, [] if notes_only else scans


def views_of(item: Path) -> dict[int, Path]:
    """A shoe's photos by their place in `VIEWS`. Those that do not name their view fill the free places in order."""
    if not item.is_dir():
        return {0: item}
    photos = [path for path in entries(item) if not path.is_dir() and not is_scan(path)]
    if not 1 <= len(photos) <= len(VIEWS):
        raise RefusedError("not_one_shoe", f"it holds {len(photos)} photos; a shoe's folder holds 1 to {len(VIEWS)}")
    views, unnamed = {}, []
    for photo in photos:
        named = [_VIEW_WORDS[word] for word in re.findall("[a-z]+", photo.stem.lower()) if word in _VIEW_WORDS]
        if named and named[-1] not in views:
            views[named[-1]] = photo
        else:
            unnamed.append(photo)
    return views | dict(zip((view for view in range(len(VIEWS)) if view not in views), unnamed, strict=False))
