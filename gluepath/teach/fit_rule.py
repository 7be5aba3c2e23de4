"""Learning from labels how far inside the networks' line a factory wants its own."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from gluepath import loops
from gluepath.arrays import Floats
from gluepath.sole.find import Part
from gluepath.sole.finders import NetworkLine
from gluepath.sole.rim import measure_rim
from gluepath.sole.rule import KNOTS, moved_by_rule, rule_weights
from gluepath.trace import SoleTrace

_AGREES_MM = 0.5
_NO_RULE_MM = 0.35


@dataclass(frozen=True)
class RuleFit:
    inward_mm: list[float]  # at each knot; empty if the labels run on the networks' line
    agreement: float  # the share of the labels' length that the rule alone gets right

    def undone(self, label_mm: Floats) -> Floats:
        """The line that the networks must find for the rule to give this label."""
        if not self.inward_mm:
            return label_mm
        label_mm = line_mm = loops.smooth(label_mm, 1.5)
        # The rule is laid out on the line that is sought, so it takes a few tries.
        for _ in range(4):
            line_mm = line_mm + loops.smooth(label_mm - moved_by_rule(line_mm, self.inward_mm), 3)
        return loops.resample(line_mm, 0.8)


def fit_rule(finder: NetworkLine, labelled: Sequence[tuple[Part, Floats]]) -> RuleFit:
    """A robust fit, so that stretches where the networks are wrong do not bend the rule."""
    weights: list[Floats] = []
    inward_mm: list[Floats] = []
    for part, label_mm in labelled:
        if lines_mm := finder.first_lines_mm(part, SoleTrace())[0]:
            line_mm = measure_rim(finder.model, part.levelled, lines_mm[0]).wall_mm[:, 0, :2]
            weights.append(rule_weights(line_mm))
            inward_mm.append(_inward_mm(line_mm, label_mm))
    if not weights:
        return RuleFit([], 0)
    terms, wanted_mm = np.vstack(weights), np.concatenate(inward_mm)
    bends = np.eye(KNOTS) - np.roll(np.eye(KNOTS), 1, axis=0)
    trust = np.ones(len(wanted_mm))
    for _ in range(15):
        knots_mm = np.linalg.solve(terms.T * trust @ terms + 5 * bends.T @ bends, terms.T @ (trust * wanted_mm))
        wrong_mm = np.abs(terms @ knots_mm - wanted_mm)
        trust = 1 / np.maximum(wrong_mm, 0.15)
    agreement = float(np.mean(wrong_mm < _AGREES_MM)) * len(weights) / len(labelled)
    return RuleFit(knots_mm.round(3).tolist() if np.abs(knots_mm).max() > _NO_RULE_MM else [], agreement)


def _inward_mm(line_mm: Floats, label_mm: Floats) -> Floats:
    """How far each point of the line must move along its normal to meet the label."""
    label_mm, normals = loops.resample(label_mm, 0.1), loops.outward_normals(loops.smooth(line_mm, 2))
    tree, inward_mm = KDTree(label_mm), np.zeros(len(line_mm))
    for _ in range(3):
        nearest_mm = label_mm[tree.query(line_mm - normals * inward_mm[:, None])[1]]
        inward_mm = np.sum((line_mm - nearest_mm) * normals, axis=1)
    return inward_mm
