"""The rim unrolled: a cross-section of the full scan at each station of a line. The rim network sees this."""

from dataclasses import dataclass

import cv2
import numpy as np

from gluepath import loops
from gluepath.arrays import Floats, Ints
from gluepath.scan.heightmap import HeightMap

STATION_MM = 1.25
SAMPLE_MM = 0.3
OUTWARD_MM = (np.arange(80) - 48) * SAMPLE_MM
_ON_RIM = (OUTWARD_MM > -1.3) & (OUTWARD_MM < 1.6)


@dataclass(frozen=True)
class Strip:
    z_mm: Floats  # (S, 80): heights at OUTWARD_MM from each station
    datum_mm: Floats  # (S,): a smooth first guess at the rim's height
    curvature_per_mm: Floats  # (S,): of the line in plan

    def sections(self) -> Floats:
        """(4, S, 80): what was seen, height near the rim, height overall, and slope across the rim."""
        seen = np.isfinite(self.z_mm)
        below_mm = np.where(seen, self.z_mm - self.datum_mm[:, None], np.float32(0))
        slope = np.diff(self.z_mm, axis=1, append=np.float32(np.nan)) / np.float32(SAMPLE_MM)
        slope[np.isnan(slope)] = 0
        near, overall = 2 * below_mm / (np.abs(below_mm) + 1), below_mm.clip(-24, 12) / 6
        return np.stack([seen, near, overall, 2 * slope / (np.abs(slope) + 1)], dtype=np.float32)

    def course(self) -> Floats:
        """(3, S): how the line turns, climbs and arches, which is what carries it across a gap."""
        climb = np.gradient(self.datum_mm, STATION_MM)
        course = np.stack([20 * self.curvature_per_mm, 2 * climb, 20 * np.gradient(climb, STATION_MM)])
        return course.clip(-5, 5).astype(np.float32)


def cut_strip(levelled: HeightMap, line_mm: Floats, stations: Ints) -> Strip:
    """`line_mm` is a counter-clockwise loop with points STATION_MM apart; `stations` is a run of its indices."""
    normals = loops.outward_normals(line_mm)
    turned = loops.tangents(normals)
    curvature = (normals[:, 0] * turned[:, 1] - normals[:, 1] * turned[:, 0]) / (2 * STATION_MM)
    z_mm = levelled.sample_lines(line_mm[stations], normals[stations], OUTWARD_MM)
    return Strip(z_mm, _datum_mm(z_mm), curvature[stations])


def _datum_mm(z_mm: Floats) -> Floats:
    top_mm = np.fmax.reduce(z_mm[:, _ON_RIM], axis=1)
    seen = np.flatnonzero(np.isfinite(top_mm))
    if not len(seen):
        return np.zeros(len(z_mm), np.float32)
    column = np.interp(np.arange(len(z_mm)), seen, top_mm[seen]).astype(np.float32)[:, None]
    # The median drops streaks of stray light, and the closing bridges slots.
    bridged = cv2.morphologyEx(cv2.medianBlur(column, 5), cv2.MORPH_CLOSE, np.ones((13, 1), np.uint8))
    return np.asarray(cv2.GaussianBlur(bridged, (1, 13), 0, sigmaY=2, borderType=cv2.BORDER_REPLICATE)[:, 0])
