"""Cut and corrupted streams: no hang, no crash, and no memory taken on the word of a length field."""

import tracemalloc
from contextlib import suppress
from itertools import pairwise

import numpy as np
import pytest
from drivers.test_wire_formats import datagram, keyence_decoder, profile, record, stamp
from hypothesis import given, settings
from hypothesis import strategies as st

from gluepath_drivers import gocator, profiler2, riftek
from gluepath_drivers.errors import LinkError
from gluepath_drivers.health import Health
from gluepath_drivers.profiles import Profiles
from gluepath_drivers.sequence import WINDOW, Sequencer

BYTE_STREAMS = {
    "gocator": (
        lambda: gocator.GocatorDecoder(Health()),
        b"".join(stamp(frame=k) + profile(5 + k % 2, [k, 2, 3, 4], 40) for k in range(4)),
    ),
    "keyence": (lambda: keyence_decoder(8), b"".join(record(range(8), trigger=k) for k in range(8))),
    "serial": (
        lambda: profiler2.FrameDecoder(Health()),
        b"".join(profiler2.frame(2, bytes(range(k, k + 40))) for k in range(8)),
    ),
}
CUTS = st.lists(st.integers(0, 600), max_size=12)
NASTY = st.binary(max_size=6) | st.sampled_from([b"\xff" * 4, b"\0" * 4, b"\xff\xff\xff\x7f", b"\xff\xff\xff\0"])
EDITS = st.lists(st.tuples(st.integers(0, 600), NASTY, st.booleans()), min_size=1, max_size=5)


def pieces(data, cuts):
    return [data[start:stop] for start, stop in pairwise([0, *sorted(cuts), len(data) + 600])]


def damaged(data, edits):
    for place, new, in_place in edits:
        place %= len(data) + 1
        data = data[:place] + new + data[place + (len(new) if in_place else 3) :]
    return data


def flat(items):
    rows = [item if isinstance(item, tuple) else [item[k : k + 1] for k in range(len(item))] for item in items]
    return [repr(row) for item in rows for row in item]


def survive(decode):
    tracemalloc.start()
    try:
        with suppress(LinkError):
            for item in decode():
                assert isinstance(item, tuple) or item.z_mm.shape == (len(item), item.x_mm.shape[-1])
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", BYTE_STREAMS)
@given(cuts=CUTS)
def test_cuts_change_nothing(name, cuts):
    make, data = BYTE_STREAMS[name]
    decoder = make()
    whole = flat(make().feed(data))
    assert whole
    assert flat(item for piece in pieces(data, cuts) for item in decoder.feed(piece)) == whole


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", BYTE_STREAMS)
@settings(max_examples=300)
@given(cuts=CUTS, edits=EDITS)
def test_corrupted_byte_streams(name, cuts, edits):
    make, data = BYTE_STREAMS[name]
    decoder = make()
    survive(lambda: [item for piece in pieces(damaged(data, edits), cuts) for item in decoder.feed(piece)])


@pytest.mark.filterwarnings("error")
@settings(max_examples=300)
@given(edits=EDITS, cut=st.integers(0, 200), kind=st.sampled_from([0x11, 0x13, 0x20]))
def test_corrupted_datagrams(edits, cut, kind):
    survive(lambda: riftek.RiftekDecoder(Health()).decode([datagram(), damaged(datagram(kind), edits)[:cut]]))


def numbered(frames):
    frames = np.array(frames, np.int64)
    return Profiles(np.zeros(1, np.float32), np.zeros((len(frames), 1), np.float32), frames % 2**32, encoder=frames)


def sequenced(batches):
    sequencer = Sequencer(health := Health())
    out = [ready for frames in batches for ready in sequencer.add(numbered(frames))] + sequencer.flush()
    return *(np.concatenate([getattr(batch, name) for batch in out]) for name in ("frame", "encoder")), health


@given(
    first=st.sampled_from([0, 2**31 - 20, 2**32 - 20]),
    copies=st.lists(st.lists(st.integers(0, WINDOW // 4), max_size=2), min_size=1, max_size=60),
    size=st.integers(1, 20),
)
def test_lost_repeated_and_late_profiles_are_put_in_order(first, copies, size):
    arrivals = sorted((k + delay, first + k) for k, delays in enumerate([[0], *copies]) for delay in delays)
    sent = [frame for _, frame in arrivals]
    frames, truth, health = sequenced(sent[start : start + size] for start in range(0, len(sent), size))
    assert truth.tolist() == frames.tolist() == sorted(set(sent))
    assert (health.lost, health.repeated) == (max(sent) - first + 1 - len(truth), len(sent) - len(truth))


def test_a_frame_counter_that_starts_again_leaves_a_hole_as_long_as_what_was_dropped():
    frames, truth, health = sequenced([range(5000, 5010), range(100)])
    assert frames.tolist() == [*range(5000, 5010), *range(5010 + WINDOW, 5110)]
    assert truth[10] == WINDOW
    assert (health.restarts, health.repeated) == (1, 0)
