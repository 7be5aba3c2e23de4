"""Recordings (.gprec): the profiles as the scanner sent them, in blocks that each stand on their own.

The file is `GPREC`, a zero byte and a u16 format, then blocks: u32 length, u32 CRC-32, content. The first block is
JSON with the belt's scale. Each later one is a batch: `_BATCH`, then its arrays. All is little-endian.
"""

import json
import math
import os
import struct
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, Self

import numpy as np

from gluepath.errors import InputError, UsageError
from gluepath.live.whole import whole_stream
from gluepath.scan.cloud import Scan
from gluepath.scan.settings import ScannerSettings
from gluepath_drivers.profiles import MAX_POINTS, Profiles

SUFFIX = ".gprec"
FORMAT = 1
_MAGIC = b"GPREC\0"
_BLOCK = struct.Struct("<II")
_BATCH = struct.Struct("<IIQ???")  # profiles, points, encoder span; whether it has x for each, encoder, time
_MAX_BLOCK_BYTES = 1 << 26
_SCALES = ("mm_per_tick", "belt_speed_mm_s")


class Recorder:
    """The file is opened with the first batch, so a scanner that never starts leaves an older recording as it was."""

    def __init__(self, path: Path, settings: ScannerSettings) -> None:
        self._path = path
        self._scales = {name: getattr(settings, name) for name in _SCALES}
        self._file: BinaryIO | None = None
        self._closing = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.close()

    def write(self, batch: Profiles) -> None:
        try:
            if not self._file:
                self._file = self._closing.enter_context(self._path.open("wb", buffering=0))
                self._append(_MAGIC + struct.pack("<H", FORMAT) + _block(json.dumps(self._scales).encode()))
            for start in range(0, len(batch), 256):
                self._append(_block(_packed(batch[start : start + 256])))
        except OSError as error:
            kept = "; what was recorded until then can be read" if self._file else ""
            raise UsageError(f"cannot write {self._path}: {error.strerror}{kept}") from error

    def _append(self, data: bytes) -> None:
        assert self._file
        while data:
            data = data[self._file.write(data) :]


class Recording:
    """Reads up to the last whole batch. `notes` then says if that was not the end of the file."""

    def __init__(self, path: Path, settings: ScannerSettings) -> None:
        """`self.settings` takes the belt's scale from the recording, unless `settings` gives one."""
        self.path = path
        self.notes: list[str] = []
        try:
            scales = json.loads(next(self._blocks(), b""))
            scales = {name: scales[name] and float(scales[name]) for name in _SCALES}
            if not all(value is None or 0 < value < math.inf for value in scales.values()):
                raise ValueError
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
            raise InputError(f"{path}: the start of the recording is damaged") from None
        self.settings = settings if settings.mm_per_tick or settings.belt_speed_mm_s else replace(settings, **scales)
        for name, recorded in scales.items():
            if recorded and (given := getattr(self.settings, name)) and given != recorded:
                self.notes.append(f"recorded with scanner.{name} {recorded:g}, but read with {given:g}")

    def __iter__(self) -> Iterator[Profiles]:
        blocks = self._blocks()
        next(blocks, None)
        for content in blocks:
            try:
                yield _unpacked(content)
            except (ValueError, struct.error):
                raise InputError(f"{self.path}: a batch of profiles does not match its description") from None

    def _blocks(self) -> Iterator[bytes]:
        try:
            with self.path.open("rb") as file:
                self._check_start(file.read(len(_MAGIC) + 2))
                while head := file.read(_BLOCK.size):
                    size, checksum = _BLOCK.unpack(head.ljust(_BLOCK.size, b"\0"))
                    content = file.read(size) if size <= _MAX_BLOCK_BYTES else b""
                    if not size or len(content) != size or zlib.crc32(content) != checksum:
                        unread = os.fstat(file.fileno()).st_size - file.tell() + len(head) + len(content)
                        self.notes.append(f"the recording breaks off; its last {unread} bytes were not read")
                        return
                    yield content
        except OSError as error:
            raise InputError(f"cannot read {self.path}: {error.strerror}") from error

    def _check_start(self, start: bytes) -> None:
        if not start.startswith(_MAGIC):
            raise InputError(f"{self.path}: this is not a recording made by gluepath scan")
        if (version := int.from_bytes(start[len(_MAGIC) :], "little")) > FORMAT:
            raise InputError(f"{self.path}: the recording has format {version}; this gluepath reads up to {FORMAT}")


def read_recording(path: Path, settings: ScannerSettings) -> Scan:
    """The whole recording as one scan. Raises RefusedError if lost profiles have spoilt a sole in it."""
    recording = Recording(path, settings)
    scan = whole_stream(recording, recording.settings)
    return replace(scan, notes=(*recording.notes, *scan.notes))


def _block(content: bytes) -> bytes:
    return _BLOCK.pack(len(content), zlib.crc32(content)) + content


def _packed(batch: Profiles) -> bytes:
    has = batch.x_mm.ndim == 2, batch.encoder is not None, batch.time_s is not None
    arrays = (
        (batch.frame, "<i8"),
        (batch.encoder, "<i8"),
        (batch.time_s, "<f8"),
        (batch.x_mm, "<f4"),
        (batch.z_mm, "<f4"),
    )
    content = [np.asarray(values, kind).tobytes() for values, kind in arrays if values is not None]
    return b"".join([_BATCH.pack(*batch.z_mm.shape, batch.encoder_span, *has), *content])


def _unpacked(content: bytes) -> Profiles:
    rows, points, encoder_span, own_x, has_encoder, has_time = _BATCH.unpack_from(content)
    if not (rows and 0 < points <= MAX_POINTS and 1 < encoder_span < 2**63):
        raise ValueError
    shapes = (rows,), (rows * has_encoder,), (rows * has_time,), (rows, points)[not own_x :], (rows, points)
    arrays, at = [], _BATCH.size
    for shape, kind in zip(shapes, ("<i8", "<i8", "<f8", "<f4", "<f4"), strict=True):
        arrays.append(np.frombuffer(content, kind, math.prod(shape), at).reshape(shape).copy())
        at += arrays[-1].nbytes
    frame, encoder, time_s, x_mm, z_mm = arrays
    return Profiles(x_mm, z_mm, frame, encoder if has_encoder else None, time_s if has_time else None, encoder_span)
