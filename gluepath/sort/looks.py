"""Features of photos, kept between runs under a hash of the photo's bytes."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np

from gluepath.arrays import Floats
from gluepath.cache import cached
from gluepath.errors import RefusedError
from gluepath.sort import photo
from gluepath.sort.features import Backbone, augmented
from gluepath.sort.items import VIEWS, views_of

# Of caches and trained heads alike: raise it whenever a photo's features change.
FORMAT = 1

Shoe: TypeAlias = dict[int, Floats]  # the features of each view that was photographed, by its place in `VIEWS`


@dataclass(frozen=True)
class Looker:
    backbone: Backbone
    cache: bool = True

    def shoe(self, item: Path, copy: int = 0) -> Shoe:
        """Copies other than 0 are augmented, the same way each time."""
        return self.seen({view: (photo.photo_bytes(path), path) for view, path in views_of(item).items()}, copy)

    def seen(self, photos: dict[int, tuple[bytes, object]], copy: int = 0) -> Shoe:
        """From each view's bytes and name. Empty views are left out; raises `RefusedError` if all are empty."""
        looks = {view: self._look(data, name, copy) for view, (data, name) in photos.items()}
        shoe = {view: look[:-1] for view, look in looks.items() if copy or look[-1] >= self.backbone.least_subject}
        if not shoe:
            where = "" if len(looks) == 1 else f" in the {', '.join(VIEWS[view] for view in looks)} views"
            raise RefusedError("no_shoe", f"no shoe is seen{where}: nothing stands out from the background")
        return shoe

    def _look(self, data: bytes, name: object, copy: int) -> Floats:
        """The features, then how far the subject stands out."""
        digest = hashlib.sha256(data).hexdigest()[:32]

        def look() -> Floats:
            rgb = photo.on_white(photo.decoded(data, name))
            if copy:
                rgb = augmented(rgb, np.random.default_rng([int(digest, 16), copy]))
            return np.append(*self.backbone.look(rgb)).astype(np.float32)

        entry = f"features-{FORMAT}/{self.backbone.name}/{digest}-{copy}.f32"
        return cached(entry, self.backbone.size + 1, look) if self.cache else look()
