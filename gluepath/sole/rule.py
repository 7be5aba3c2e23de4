"""A factory's own rule for the line: how far inside the rim it runs, at each place round the sole."""

from collections.abc import Sequence

import numpy as np

from gluepath import loops
from gluepath.arrays import Floats
from gluepath.sole.anatomy import anatomy_of

KNOTS = 24


def rule_weights(line_mm: Floats) -> Floats:
    """(N, KNOTS): what each knot counts for at each point. Knots run from the heel up the arch side and back."""
    anatomy = anatomy_of(line_mm)
    along_mm = line_mm[:, :2] @ anatomy.forward
    on_right = np.roll(along_mm, -1) > np.roll(along_mm, 1)
    half_turns = np.arccos(np.clip(1 - 2 * (along_mm - along_mm.min()) / np.ptp(along_mm), -1, 1)) / np.pi
    place = np.where(on_right == (anatomy.arch > 0), -half_turns, half_turns) * KNOTS / 2
    apart = np.abs((place[:, None] - np.arange(KNOTS) + KNOTS / 2) % KNOTS - KNOTS / 2)
    weights: Floats = np.maximum(1 - apart, 0)
    return weights


def moved_by_rule(line_mm: Floats, inward_mm: Sequence[float]) -> Floats:
    """The line in plan, moved inward by the rule whose knots have these values."""
    normals = loops.outward_normals(loops.smooth(line_mm, 2))
    return line_mm[:, :2] - normals * loops.smooth(rule_weights(line_mm) @ inward_mm, 1.5)[:, None]
