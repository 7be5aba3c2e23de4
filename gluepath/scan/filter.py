"""The median filter against stray light."""

import cv2
import numpy as np

from gluepath.arrays import Floats

# Smaller departures from the median are kept, because a plain median would round off the creases that we measure.
# It is no multiple of a usual height step, so that rounding never decides.
SPIKE_MM = 0.811
_FAR_MM = np.float32(1e9)


def without_spikes(z_mm: Floats) -> Floats:
    """A copy in which spikes take the 3 x 3 median. Unseen cells stay NaN, unless both neighbours in line were seen."""
    z_mm = np.array(z_mm, np.float32, order="C")
    _close_pinholes(z_mm)
    # Unseen cells vote high and low in turn, so that they cancel and the median is that of the seen ones.
    votes = z_mm.copy()
    cv2.patchNaNs(votes, float(_FAR_MM))
    for half in (votes[::2, ::2], votes[1::2, 1::2]):
        half[half == _FAR_MM] = -_FAR_MM
    median = cv2.medianBlur(votes, 3)
    spikes = np.flatnonzero(cv2.absdiff(z_mm, median) > SPIKE_MM)
    instead = median.ravel()[spikes]
    z_mm.ravel()[spikes] = np.where(np.abs(instead) < _FAR_MM, instead, z_mm.ravel()[spikes])
    return z_mm


def _close_pinholes(z_mm: Floats) -> None:
    """Points that were thinned, or not measured on a grid, leave single empty cells all over it."""
    flat = z_mm.ravel()
    unseen = np.isnan(flat)
    for step in (1, z_mm.shape[1]):
        holes = np.flatnonzero(unseen[step:-step] & ~(unseen[: -2 * step] | unseen[2 * step :])) + step
        before, after = flat[holes - step], flat[holes + step]
        # Across a tall step the cell hides a wall, and there is no telling where on it the point would be.
        gentle = np.abs(before - after) < 3
        flat[holes[gentle]] = (before + after)[gentle] / 2
        unseen[holes[gentle]] = False
