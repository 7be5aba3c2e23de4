"""The floor of a sole as the spray meets it: pockets are passed over, and what the laser missed is filled in."""

from dataclasses import dataclass

import cv2
import numpy as np

from gluepath import loops
from gluepath.arrays import Floats, Image
from gluepath.path.envelope import UNSEEN_MM, without_streaks
from gluepath.scan.heightmap import HeightMap
from gluepath.sole.shape import Sole

_BORDER_MM = 4
_HEIGHT_SIGMA_MM, _SLOPE_SIGMA_MM = 1.0, 6.0


@dataclass(frozen=True)
class Bed:
    """On a 1 mm grid that turns with the sole: rows run from heel to toe, and columns to the right."""

    heights: HeightMap

    @classmethod
    def of(cls, sole: Sole, bridge_mm: float) -> "Bed":
        rim = loops.resample(sole.bond_line_mm.astype(float), 1.0)
        centred = rim[:, :2] - rim[:, :2].mean(axis=0)
        forward = np.linalg.eigh(centred.T @ centred)[1][:, 1]
        forward *= np.copysign(1, -forward @ centred[0])
        axes = np.array([[forward[1], -forward[0]], forward])
        flat = rim[:, :2] @ axes.T
        size = np.ceil(np.ptp(flat, axis=0)).astype(int) + 2 * _BORDER_MM
        corner = (flat.min(axis=0) + flat.max(axis=0) - size + 1) / 2
        grid = HeightMap(np.empty(size[::-1], np.float32), corner @ axes, axes)

        z_mm = sole.surface.sample(grid.to_mm(np.dstack(np.meshgrid(*(np.arange(float(n)) for n in size)))))
        z_mm = without_streaks(z_mm, z_mm, grid.pitch_mm)
        cells = np.rint(flat - corner).astype(np.int32)
        inside = cv2.fillPoly(np.zeros(z_mm.shape, np.uint8), [cells], (1,)) > 0
        z_mm = np.where(inside & np.isfinite(z_mm), z_mm, UNSEEN_MM).astype(np.float32)
        z_mm[cells[:, 1], cells[:, 0]] = rim[:, 2]
        known = z_mm > UNSEEN_MM
        # Unseen cells are filled in first, from their neighbours: a shadow at the foot of a wall is no pocket.
        z_mm = np.where(inside, _filled(z_mm, known), UNSEEN_MM).astype(np.float32)
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (int(bridge_mm) | 1,) * 2)
        z_mm = _filled(cv2.morphologyEx(z_mm, cv2.MORPH_CLOSE, disc), inside)
        smooth_mm: Image = cv2.GaussianBlur(z_mm, (0, 0), _HEIGHT_SIGMA_MM)
        return cls(HeightMap(smooth_mm, grid.origin_mm, axes))

    def points_mm(self, xy_mm: Floats) -> Floats:
        """(..., 3) on the bed. Beyond the grid, z is NaN."""
        return np.concatenate([xy_mm, self.heights.sample(xy_mm)[..., None]], axis=-1)

    def normals(self, xy_mm: Floats) -> Floats:
        """(N, 3), smoothed, and not of unit length."""
        origin_mm, axes = self.heights.origin_mm, self.heights.steps_mm
        slopes = np.gradient(cv2.GaussianBlur(self.heights.z_mm, (0, 0), _SLOPE_SIGMA_MM))[::-1]
        uphill = np.column_stack([HeightMap(slope, origin_mm, axes).sample(xy_mm) for slope in slopes]) @ axes
        return np.column_stack([-uphill, np.ones(len(xy_mm))])


def _filled(z_mm: Image, known: Image) -> Image:
    """Each unknown cell takes the height of the nearest known one."""
    unknown = (~known).astype(np.uint8)
    nearest: Image = cv2.distanceTransformWithLabels(unknown, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)[1]
    filled: Image = z_mm[known][nearest - 1]
    return filled
