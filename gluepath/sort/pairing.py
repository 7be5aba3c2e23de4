"""Pairing whatever has come in: photographed shoes with each other, and scanned soles with each other."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gluepath.errors import RefusedError
from gluepath.sole.descriptor import Form
from gluepath.sort.features import unit
from gluepath.sort.head import Matcher
from gluepath.sort.items import VIEWS, Aside, entries, photos_and_scans
from gluepath.sort.looks import Looker, Shoe
from gluepath.sort.matching import greedy_pairs
from gluepath.sort.scans import PARTNER_MM, Gauge, partner_distances_mm


@dataclass(frozen=True)
class Pairer:
    matcher: Matcher
    gauge: Gauge
    tolerance_mm: float = PARTNER_MM

    def pair(self, items: Mapping[str, Shoe | Form]) -> dict[str, Any]:
        """The names in `pairs`, closest first, with their `distances`; and the `singles`."""
        shoes = {name: item for name, item in items.items() if not isinstance(item, Form)}
        forms = {name: item for name, item in items.items() if isinstance(item, Form)}
        kinds = [(list(shoes), greedy_pairs(self.matcher.distances(list(shoes.values())), self.matcher.threshold))]
        if forms:
            kinds.append((list(forms), greedy_pairs(partner_distances_mm(list(forms.values())), self.tolerance_mm)))
        pairs = [[names[match.first], names[match.second]] for names, matches in kinds for match in matches]
        paired = {name for pair in pairs for name in pair}
        return {
            "pairs": pairs,
            "singles": [name for name in items if name not in paired],
            "distances": [round(match.distance, 3) for _, matches in kinds for match in matches],
        }

    def read(self, folder: Path, aside: Aside) -> dict[str, Shoe | Form]:
        photos, scans = photos_and_scans(folder, entries(folder))
        looker = Looker(self.matcher.backbone)
        shoes = aside.survey(photos, lambda item: self.matcher.known(looker.shoe(item)), "shoe")
        for stray in _strays(shoes, looker.backbone.gist):
            aside.refusals[stray] = RefusedError("no_shoe", f"{stray}: no shoe is seen: it is unlike all the others")
            del shoes[stray]
        forms = aside.survey(scans, self.gauge.read, "scan")
        return {str(path): item for found in (shoes, forms) for path, item in found.items()}


def _strays(shoes: Mapping[Path, Shoe], gist: slice) -> list[Path]:
    """The backbone has no word for a shoe, but where most pictures show one kind of thing, others stand out."""
    fitting = set()
    for view in range(len(VIEWS)):
        paths = [path for path in shoes if view in shoes[path]]
        likeness = np.ones(len(paths))
        if len(paths) >= 6:
            gists = unit(np.array([shoes[path][view][gist] for path in paths]))
            likeness = np.median(gists @ gists[:: len(paths) // 200 + 1].T, axis=1)
        least = 0.12 if likeness.max(initial=0) > 0.4 else -1
        fitting |= {path for path, like in zip(paths, likeness, strict=True) if like >= least}
    return [path for path in shoes if path not in fitting]
