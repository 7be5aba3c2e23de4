"""The decoders against bytes that no emulator made: recordings, the manuals' frames, and their tables."""

import struct

import numpy as np
import pytest

from gluepath_drivers import gocator, keyence, profiler2, riftek
from gluepath_drivers.errors import LinkError
from gluepath_drivers.health import Health


def laid_out(size, *fields):
    """Bytes with each (offset, format, values...) where a manual's table puts it."""
    data = bytearray(size)
    for offset, kind, *values in fields:
        struct.pack_into("<" + kind, data, offset, *values)
    return bytes(data)


def test_riftek_recordings(public_data):
    health = Health()
    datagrams = [(public_data / "riftek" / f"Profile_{k}.bin").read_bytes() for k in range(10)]
    (profiles,) = riftek.RiftekDecoder(health, serial=180000).decode(datagrams)
    assert profiles.z_mm.shape == (10, 648)
    assert profiles.frame.tolist() == list(range(1761460697, 1761460707))
    assert profiles.encoder.tolist() == [0] * 10
    assert profiles.time_s[0] == pytest.approx(1196262.293418220, abs=1e-9)
    np.testing.assert_allclose(np.diff(profiles.time_s), 2.062e-3, atol=1e-6)
    assert profiles.valid[0].sum() == 521
    assert profiles.valid[0, :4].tolist() == [False, False, False, True]
    assert (profiles.x_mm[0, 3], profiles.z_mm[0, 3]) == pytest.approx((-38.7644, 81.1646), abs=1e-4)
    assert health.faults() == ""


def datagram(kind=0x11, minor=0, scale=("H", 16384), serial=7, flags=0):
    header = (0, "BBHIQBBBBI", kind, flags, 627, serial, 2_000_000_000, 1, minor, 48, 64, 9), (28, "HH", 200, 166)
    points = (64, "hHhH", -3826, 6649, 5, 0)
    return laid_out(72 + 2 * flags, *header, (32, *scale), (56, "I", 2**32 - 1), (61, "HB", 8, 4), points)


@pytest.mark.parametrize(
    ("variant", "point_mm"),
    [
        ({}, (-38.7644, 81.1646)),
        ({"flags": 1}, (-38.7644, 81.1646)),
        ({"minor": 3, "scale": ("I", 65536)}, (-9.6911, 20.2911)),
        ({"kind": 0x20, "scale": ("f", 0.01)}, (-38.26, 66.49)),
    ],
)
def test_riftek_variants(variant, point_mm):
    (profiles,) = riftek.RiftekDecoder(Health()).decode([datagram(**variant)])
    assert (profiles.x_mm[0, 0], profiles.z_mm[0, 0]) == pytest.approx(point_mm, abs=1e-4)
    assert profiles.valid.tolist() == [[True, False]]
    assert (profiles.frame[0], profiles.encoder[0], profiles.time_s[0]) == (9, 2**32 - 1, 2.0)


def test_riftek_refuses_raw_profiles_and_never_mixes_two_scanners():
    with pytest.raises(LinkError, match="uncalibrated"):
        riftek.RiftekDecoder(Health()).decode([datagram(kind=0x10)])
    both = [datagram(serial=7), datagram(serial=8)] * 100
    with pytest.raises(LinkError, match="scanners 7 and 8"):
        riftek.RiftekDecoder(Health()).decode(both)
    assert len(riftek.RiftekDecoder(Health(), serial=8).decode(both)[0]) == 100


def stamp(stride=56, frame=3, last=0):
    return laid_out(14 + stride, (0, "IHIH", 14 + stride, 1 | last, 1, stride), (14, "QQq", frame, 2_048_000, -77))


def profile(kind, values, attributes=32, source=0, last=0x8000):
    size, points = 8 + attributes + 2 * len(values), len(values) // (2 if kind == 5 else 1)
    scales = (16, "IIiiB", 250_000, 2_000, -10_000, 5_000, source)
    head = (0, "IHHII", size, kind | last, attributes, 1, points)
    return laid_out(size, head, scales, (8 + attributes, f"{len(values)}h", *values))


@pytest.mark.parametrize(("stride", "attributes"), [(56, 32), (56, 40), (64, 48)])
def test_gocator_uniform_profile(stride, attributes):
    (profiles,) = gocator.GocatorDecoder(Health()).feed(stamp(stride) + profile(6, [1000, -32768, -500], attributes))
    np.testing.assert_allclose(profiles.x_mm, [-10, -9.75, -9.5])
    np.testing.assert_allclose(profiles.z_mm, [[7, np.nan, 4]])
    assert (profiles.frame[0], profiles.encoder[0], profiles.time_s[0]) == (3, -77, 2.0)


def test_gocator_point_cloud_in_a_group_of_any_order():
    health = Health()
    bottom, intensity = profile(5, [0, 0], source=1, last=0), profile(7, [0], last=0)
    cloud = profile(5, [40, 1000, -32768, 1, 8, -32768], last=0)
    (profiles,) = gocator.GocatorDecoder(health).feed(bottom + cloud + intensity + stamp(last=0x8000))
    np.testing.assert_allclose(profiles.x_mm, [[0, np.nan, np.nan]], atol=1e-6)
    np.testing.assert_allclose(profiles.z_mm, [[7, np.nan, np.nan]])
    assert health.faults() == ""


def test_gocator_never_pairs_a_profile_with_another_group_s_stamp():
    stream = stamp(frame=1) + profile(6, [0], last=0) + stamp(frame=2) + profile(6, [500]) + profile(6, [1000])
    (profiles,) = gocator.GocatorDecoder(health := Health()).feed(stream)
    assert (profiles.frame.tolist(), profiles.z_mm.tolist(), health.corrupt) == ([2], [[6]], 2)


def test_commands():
    assert gocator.HEAD.pack(gocator.HEAD.size, gocator.START) == bytes.fromhex("06000000 0D10")
    prepare = bytes.fromhex("14000000 0300F000 00000000 08000000 47000000 02000000")
    assert keyence.request(keyence.PREPARE, b"\2\0\0\0") == prepare


def record(heights, luminance=b"", trigger=5):
    packed = sum((height % 2**20) << 20 * k for k, height in enumerate(heights))
    data = laid_out(24, (4, "Ii", trigger, -9)) + packed.to_bytes(-(-20 * len(heights) // 32) * 4, "little") + luminance
    return data + struct.pack("<I", sum(struct.unpack(f"<{len(data) // 4}I", data)) % 2**32)


def keyence_decoder(points, kind=1, rate_hz=0):
    return keyence.KeyenceDecoder(Health(), keyence.Layout(kind, points, 100, -500_000, 25_000), rate_hz)


@pytest.mark.parametrize("luminance", [b"", b"\xff" * 12])
def test_keyence_record(luminance):
    data = record([1, -1, 74565, -524288, -524285, -524284, 524287], luminance)
    assert data[24:34] == bytes.fromhex("01 00 F0 FF FF 45 23 01 00 80")
    (profiles,) = keyence_decoder(7, 0x41 if luminance else 1).feed(data)
    np.testing.assert_allclose(profiles.z_mm, [[0.001, -0.001, 74.565, np.nan, np.nan, -524.284, 524.287]], rtol=1e-6)
    np.testing.assert_allclose(profiles.x_mm[:2], [-5, -4.75])
    assert (profiles.frame[0], profiles.encoder[0], profiles.time_s) == (5, -9, None)


def test_keyence_record_sizes():
    assert [keyence.Layout(kind, 3200, 1, 0, 1).record_bytes for kind in (0x01, 0x41)] == [8028, 12028]
    with pytest.raises(LinkError, match="several profiles"):
        keyence_decoder(8, kind=0x03)


def test_keyence_notices_and_time_across_a_wrap():
    decoder = keyence_decoder(8, rate_hz=1000)
    batch_complete, settings_changed = (b"\xff" * 4 + struct.pack("<I", bits) for bits in (1 << 16, 2))
    first, second = decoder.feed(record([0] * 8, trigger=2**32 - 1) + batch_complete + record([0] * 8, trigger=1))
    assert second.time_s[0] - first.time_s[0] == pytest.approx(0.002)
    assert not decoder.ended
    assert decoder.feed(settings_changed + record([0] * 8)) == []
    assert decoder.ended == "its settings changed"


def test_keyence_gives_up_when_it_has_lost_the_record_boundaries():
    with pytest.raises(LinkError, match="bad checksum"):
        keyence_decoder(8).feed((record(range(8)) * 40)[3:])


def test_serial_frames_of_the_manual():
    assert profiler2.frame(0x400B) == bytes.fromhex("02 00 40 0B 03 4B")
    for arguments, printed in [
        ("03062000 01 11", "02 03 00 02 03 06 20 00 01 11 03 34"),
        ("03062004 7E 21", "02 03 00 02 03 06 20 04 7E 21 03 7F"),
    ]:
        assert profiler2.frame(0x0002, bytes.fromhex(arguments)) == bytes.fromhex(printed)
    replies = bytes.fromhex("02 02 40 0B 03 06 20 00 03 6C" + "02 03 00 02 03 06 20 00 68 00 03 4C")
    expected = [(0x400B, bytes.fromhex("03062000")), (0x0002, bytes.fromhex("03062000 6800"))]
    assert profiler2.FrameDecoder(Health()).feed(replies) == expected
    x_mm, z_mm = profiler2.points_mm(bytes.fromhex("CC F9 10 35 00 00 7F FF"), profiler2.MM_PER_COUNT)
    np.testing.assert_allclose([x_mm, z_mm], [[-13.063, np.nan], [4.149, np.nan]], rtol=1e-6)
