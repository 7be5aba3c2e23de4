"""Knowing when not to glue. Each check raises `RefusedError`; docs/refusals.md says where the limits come from."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from gluepath import loops
from gluepath.arrays import Bools, Floats, as_complex
from gluepath.errors import RefusedError
from gluepath.scan.heightmap import HeightMap
from gluepath.sole.anatomy import Anatomy, anatomy_of
from gluepath.sole.find import LENGTHS_MM, MAX_WIDTH_MM, Part, is_sole_sized, size_mm
from gluepath.sole.rim import Rim

MAX_GAP_MM = 25.0
MAX_UNSEEN_SHARE = 0.4
MAX_DOUBT_MM = 0.62  # over any 12 mm of rim
MAX_BRIDGED_DOUBT_MM = 0.6  # over any 6 mm that no measured height supports
MAX_MEAN_DOUBT_MM = 0.25
RECHECKED_DOUBT_MM = 0.25  # measuring twice takes time, and a rim that is surer than this is hardly ever wrong
MAX_DISAGREEMENT_MM = 0.7  # over any 9 mm
MAX_UNSETTLED_MM = 0.8
MAX_OVERHANG_MM = 45.0
MIN_BONDING_ODDS = 3.0
TURNS_RAD = (-0.48, 2.2)  # in a sixtieth of the way round, which is 10 mm of an adult's sole; negative is hollow

_SUPPORT_MM = 1.5
_ACROSS_MM = np.arange(-2, 2.1, 0.25)


def _place(point_mm: Floats) -> tuple[float, float]:
    return float(point_mm[0]), float(point_mm[1])


def cut_off(part: Part) -> RefusedError:
    reason = "the sole runs off the edge of the scan: centre it on the belt, or start the scan earlier and end it later"
    return RefusedError("cut_off", reason, _place(part.cut_mm[len(part.cut_mm) // 2]))


def explained_by_cut(part: Part, refusal: RefusedError) -> RefusedError:
    """Whatever went wrong with a sole that runs off the scan, that is the thing to mend."""
    long_cut = len(part.cut_mm) * part.levelled.pitch_mm.min() > 30
    return cut_off(part) if long_cut or (refusal.at_mm and _near_cut(part, np.array([refusal.at_mm]))) else refusal


def _near_cut(part: Part, points_mm: Floats) -> bool:
    return bool((np.abs(as_complex(points_mm)[:, None] - as_complex(part.cut_mm)) < 2.5).any())


def check_whole(part: Part, line_mm: Floats) -> None:
    """Without a belt, a lug can end as squarely as a cut does, so only a cut at the line counts."""
    if _near_cut(part, line_mm):
        raise cut_off(part)


def touching(at_mm: Floats | None = None) -> RefusedError:
    reason = "the sole touches or overlaps another sole or object: lay them at least 10 mm apart"
    return RefusedError("touching", reason, None if at_mm is None else _place(at_mm))


def check_part(part: Part) -> None:
    """What can be told from the outline alone."""
    if part.belt and len(part.cut_mm):
        raise cut_off(part)
    if is_sole_sized(part.outline_mm):
        return
    length_mm, width_mm = size_mm(part.outline_mm)
    area_mm2 = loops.area_mm2(part.outline_mm)
    hull_mm2 = cv2.contourArea(cv2.convexHull((part.outline_mm - part.outline_mm[0]).astype(np.float32)))
    if area_mm2 > 6000 and area_mm2 < 0.93 * hull_mm2 and length_mm < 3 * LENGTHS_MM[1]:
        raise touching()
    raise RefusedError(
        "not_a_sole",
        f"the part measures {length_mm:.0f} x {width_mm:.0f} mm; a sole is {LENGTHS_MM[0]} to {LENGTHS_MM[1]} mm long, "
        f"slender, and under {MAX_WIDTH_MM} mm wide: take it off the belt",
    )


def check_bonding_side(part: Part, odds: float) -> None:
    """`odds` is the region network's log-odds that the part is a sole with its bonding side up."""
    if odds > MIN_BONDING_ODDS:
        return
    heights_mm = part.levelled.thinned(3).z_mm
    if np.ptp(np.nanpercentile(heights_mm, [10, 95])) > 45:
        raise RefusedError(
            "not_a_sole", "the part is tall and has no rim round a bed, like a shoe: take it off the belt"
        )
    hint = "" if part.belt else "; if the sensor reports distance, set scanner.z_down or give --z-down"
    reason = "no rim rises round a bed: turn the sole bonding side up, or if it is flat use a recipe with line: outline"
    raise RefusedError("tread_up", reason + hint)


def check_alone(part: Part, lines_mm: list[Floats]) -> None:
    """One bond line, with nothing but the sole's own side outside it."""
    if not lines_mm:
        raise RefusedError("not_a_sole", "no rim was found on the part: take it off the belt")
    if len(lines_mm) > 1 and loops.area_mm2(lines_mm[1]) > 0.15 * loops.area_mm2(lines_mm[0]):
        raise touching(lines_mm[1].mean(axis=0))
    outline_mm, line_mm = as_complex(part.outline_mm[::4]), as_complex(lines_mm[0][::4])
    overhang_mm = np.abs(outline_mm[:, None] - line_mm).min(axis=1)
    if overhang_mm.max() > MAX_OVERHANG_MM:
        raise touching(part.outline_mm[::4][overhang_mm.argmax()])


def check_shape(line_mm: Floats, anatomy: Anatomy) -> None:
    """A sole's line has no kink, and is wider at one end than a tray's or a dish's."""
    widths = anatomy.widths_mm / anatomy.widths_mm.max()
    if not is_sole_sized(line_mm[:, :2], slack=0.1) or np.abs(widths - widths[::-1]).max() < 0.04:
        raise RefusedError("not_a_sole", "the rim does not have the shape of a sole: take the part off the belt")
    line_mm = loops.resample(line_mm, loops.arc_mm(line_mm)[-1] / (8 * 60))
    normals = as_complex(loops.outward_normals(line_mm))
    turn_rad = np.angle(np.roll(normals, -4) / np.roll(normals, 4))
    if (excess_rad := np.maximum(TURNS_RAD[0] - turn_rad, turn_rad - TURNS_RAD[1])).max() > 0:
        reason = "the rim has a kink that no sole has: look for damage, or for another sole or an object against it"
        raise RefusedError("irregular_rim", reason, _place(line_mm[excess_rad.argmax()]))


def check_seen(levelled: HeightMap, line_mm: Floats) -> Floats:
    """Returns the heights at `_ACROSS_MM` from each point of the line."""
    z_mm = levelled.sample_lines(line_mm[:, :2], loops.outward_normals(line_mm), _ACROSS_MM)
    unseen = np.isfinite(z_mm).sum(axis=1) == 0
    gap_mm, middle = _longest_run(unseen, line_mm)
    remedy = "raise the exposure, and check for dirt on the scanner or lost profiles"
    if gap_mm > MAX_GAP_MM:
        reason = f"{gap_mm:.0f} mm of rim in one piece was not seen, and {MAX_GAP_MM:.0f} mm can be bridged: {remedy}"
        raise RefusedError("rim_unseen", reason, middle)
    if unseen.mean() > MAX_UNSEEN_SHARE:
        raise RefusedError("rim_unseen", f"{unseen.mean():.0%} of the rim was not seen: {remedy}")
    return z_mm


def check_supported(levelled: HeightMap, line_mm: Floats) -> Bools:
    """The measured surface passes through the line, but for gaps short enough to bridge. Returns where those are."""
    z_mm = check_seen(levelled, line_mm)
    bridged: Bools = (np.hypot(z_mm - line_mm[:, 2:], _ACROSS_MM / 2) < _SUPPORT_MM).sum(axis=1) == 0
    gap_mm, middle = _longest_run(bridged, line_mm)
    if gap_mm > MAX_GAP_MM:
        reason = f"for {gap_mm:.0f} mm the measured heights do not follow the rim: look for damage or an object there"
        raise RefusedError("line_unsupported", reason, middle)
    return bridged


def check_certain(rim: Rim, bridged: Bools, disagreement_mm: Callable[[], Floats]) -> None:
    """`disagreement_mm` measures the rim a second time, and is called only for one that is in some doubt."""
    doubt_mm = loops.smooth(rim.doubt_mm, 4)
    of_limit = np.maximum(doubt_mm / MAX_DOUBT_MM, np.abs(rim.moved_mm) / MAX_UNSETTLED_MM)
    of_limit = np.maximum(of_limit, loops.smooth(rim.doubt_mm * bridged, 2) / MAX_BRIDGED_DOUBT_MM)
    vague = rim.doubt_mm.mean() > MAX_MEAN_DOUBT_MM
    if not vague and of_limit.max() <= 1 and doubt_mm.max() > RECHECKED_DOUBT_MM:
        of_limit = np.maximum(of_limit, loops.smooth(disagreement_mm(), 3) / MAX_DISAGREEMENT_MM)
    if vague or of_limit.max() > 1:
        reason = "the rim cannot be placed surely enough here: clean the sole or turn it round, and scan it again"
        raise RefusedError("line_uncertain", reason, _place(rim.wall_mm[of_limit.argmax(), 0]))


def check_rule_applies(line_mm: Floats, rule_mm: Sequence[float]) -> None:
    """A taught rule that tells heel from toe, or arch from outside, needs a sole on which those can be told."""
    anatomy, knots_mm = anatomy_of(line_mm), np.array(rule_mm)
    lengthwise = np.abs(knots_mm - np.roll(knots_mm, len(knots_mm) // 2)).max() > 1
    sidewise = np.abs(knots_mm[1:] - knots_mm[:0:-1]).max() > 1
    if (lengthwise and not anatomy.ends_differ) or (sidewise and anatomy.side == "unknown"):
        reason = "the taught line differs round the sole, and this outline does not show its heel or its arch clearly"
        raise RefusedError("side_unclear", f"{reason}: glue this style with a model that needs neither")


def _longest_run(flagged: Bools, line_mm: Floats) -> tuple[float, tuple[float, float]]:
    """The length in plan and the middle of the longest unbroken stretch of flagged points round the loop."""
    perimeter_mm, clear = float(loops.arc_mm(line_mm[:, :2])[-1]), np.flatnonzero(~flagged)
    if not len(clear):
        return perimeter_mm, _place(line_mm[0])
    runs = np.diff(clear, append=clear[0] + len(flagged)) - 1
    middle = (clear[runs.argmax()] + runs.max() // 2) % len(flagged)
    return perimeter_mm * int(runs.max()) / len(flagged), _place(line_mm[middle])
