"""A finite stream of profiles as one scan."""

from collections.abc import Iterable

from gluepath.errors import RefusedError
from gluepath.live.cutter import Cutout, Cutter, jump_refusal
from gluepath.live.track import EVERYWHERE
from gluepath.scan.cloud import Scan
from gluepath.scan.heightmap import HeightMap
from gluepath.scan.settings import ScannerSettings
from gluepath_drivers.profiles import Profiles

MAX_CELLS = 30_000_000
MAX_TRAVEL_MM = 20_000


def whole_stream(batches: Iterable[Profiles], settings: ScannerSettings) -> Scan:
    """All that was seen, except soles that were half past at the start or the end, if a whole one is there."""
    cutter = Cutter(settings, forgetful=False)
    cutouts: list[Cutout] = []
    for batch in batches:
        cutouts += cutter.add(batch)
        if cutter.track.cells > MAX_CELLS or cutter.track.odometer.furthest_mm > MAX_TRAVEL_MM:
            raise RefusedError(
                "too_large",
                f"one scan holds at most {MAX_CELLS:,} points and {MAX_TRAVEL_MM:,} mm of belt: "
                "record less, or read the recording with --scanner replay://FILE",
            )
    cutouts += cutter.finish()
    for refusal in (*(cutout.refusal for cutout in cutouts), jump_refusal(cutter.track.breaks(), EVERYWHERE)):
        if refusal:
            raise refusal
    partial = cutter.partial if cutouts else []
    if not (seen := cutter.track.height_map(blanks=[patch for shape in partial for patch in shape.patches])):
        raise RefusedError("empty_belt", "no stretch of belt was seen: check the laser, the trigger and the encoder")
    return as_scan(*seen, notes=(f"parts left out because they were not seen whole: {len(partial)}",) * bool(partial))


def as_scan(height_map: HeightMap, encoder_count: int | None, notes: tuple[str, ...] = ()) -> Scan:
    origin = () if encoder_count is None else (f"y = 0 is at encoder count {encoder_count}",)
    return Scan(height_map.to_points(), notes=notes + origin, encoder_count=encoder_count, timed=encoder_count is None)
