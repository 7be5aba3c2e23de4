"""Grouping a folder: photos by their view, scans by their style."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gluepath.arrays import Floats, Image
from gluepath.errors import InputError, RefusedError, UsageError
from gluepath.sole.descriptor import SAME_STYLE_MM, Form
from gluepath.sort import sheet
from gluepath.sort.clusters import alike, clustered
from gluepath.sort.items import Aside, Found, entries, is_scan, photos_and_scans
from gluepath.sort.photo import on_white, read_photo
from gluepath.sort.scans import Gauge, styles
from gluepath.sort.silhouette import SAME_VIEW, silhouette, view_of

MOST_VIEWS = 12


@dataclass
class Sorter:
    gauge: Gauge
    aside: Aside = field(default_factory=Aside)
    _forms: dict[Path, Form] = field(default_factory=dict)

    def groups(self, folder: Path, count: int | None) -> list[list[Path]]:
        photos, scans = self._files(folder)
        if count and photos and scans:
            raise UsageError(f"{folder} holds both photos and scans: part them, or leave out --groups")
        groups = []
        for (paths, rows), within, most in (
            (self._views(photos), SAME_VIEW, MOST_VIEWS),
            (self._styles(scans), SAME_STYLE_MM, None),
        ):
            if paths:
                groups += [[paths[index] for index in members] for members in clustered(rows, count, within, most)]
        return groups

    def like(self, folder: Path, examples: Sequence[Path]) -> tuple[list[Path], list[Path]]:
        """The files that are like any of the examples, most alike first; and the others."""
        photos, scans = self._files(folder)
        if len({is_scan(example) for example in examples}) > 1:
            raise UsageError("the examples must be all photos or all scans")
        if is_scan(examples[0]):
            wanted = [_example(path, self.gauge.read) for path in examples]
            (paths, rows), within = self._styles(scans, wanted), SAME_STYLE_MM
            centres, rows = rows[: len(wanted)], rows[len(wanted) :]
        else:
            shapes = [_example(path, _silhouette) for path in examples]
            centres = np.array([view_of(points * (facing, 1)) for points in shapes for facing in (1, -1)])
            (paths, rows), within = self._views(photos), SAME_VIEW
        chosen = [paths[index] for index in alike(rows, centres, within)] if paths else []
        return chosen, sorted({*photos, *scans} - {*chosen, *self.aside.refusals})

    def tile(self, path: Path) -> Image | None:
        if path in self._forms:
            return sheet.line_tile(self._forms[path].points_mm)
        with suppress(InputError):
            return None if is_scan(path) else sheet.photo_tile(on_white(read_photo(path)))
        return None

    def _files(self, folder: Path) -> tuple[list[Path], list[Path]]:
        return photos_and_scans(folder, [path for path in entries(folder) if not path.is_dir()])

    def _views(self, photos: list[Path]) -> tuple[list[Path], Floats]:
        views = self.aside.survey(photos, lambda path: view_of(_silhouette(path)), "photo")
        return list(views), np.array(list(views.values()))

    def _styles(self, scans: list[Path], first: Sequence[Form] = ()) -> tuple[list[Path], Floats]:
        self._forms = self.aside.survey(scans, self.gauge.read, "scan")
        forms = [*first, *self._forms.values()]
        return list(self._forms), styles(forms) if forms else np.empty(0)


def _silhouette(path: Path) -> Floats:
    return silhouette(read_photo(path))


def _example(path: Path, read: Callable[[Path], Found]) -> Found:
    try:
        return read(path)
    except RefusedError as refusal:
        raise InputError(f"the example {path} cannot be used: {refusal}") from refusal
