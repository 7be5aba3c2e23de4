"""The Modbus TCP front for PLCs. docs/protocols.md has the register map."""

import asyncio
import struct
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from pymodbus.constants import ExcCodes
from pymodbus.exceptions import ModbusIOException
from pymodbus.framer.base import FramerSocket
from pymodbus.pdu import ModbusPdu, PDUexception

from gluepath.serve.codes import Status
from gluepath.serve.core import Core
from gluepath.serve.line import VERSION, convention_number
from gluepath.serve.poses import MAX_POSES, Pose
from gluepath.serve.transit import Answer

STATE_AT, WINDOW_AT, PAGES_AT = 100, 200, 1000
POSES_PER_PAGE, PAGE_STRIDE = 6, 125
TEST_INTEGER, TEST_FLOAT = 0x12345678, 1234.5

# High word first, throughout.
_COMMANDS = struct.Struct(">IiIHHHHHH")
_STATE = struct.Struct(">HHIfHHHHHHIIHHqHHHH")
_PAGE_HEAD = struct.Struct(">IHH")
_POSE = struct.Struct(f">{len(Pose._fields)}f")
_PAGE_WORDS = (_PAGE_HEAD.size + POSES_PER_PAGE * _POSE.size) // 2
_FUNCTIONS = (3, 4, 6, 16, 23)


class _Commands(NamedTuple):
    request: int
    stop_count: int
    acknowledge: int
    recipe: int
    trigger: int
    reset: int
    select: int
    page: int
    heartbeat: int


class ModbusProtocol:
    """One set of registers for all connections, since many clients connect anew for each read."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._framer = FramerSocket(True, None)
        self._written = [0] * (_COMMANDS.size // 2)
        self._triggered: Answer | None = None  # what the rising edge was told

    async def exchange(self, reader: asyncio.StreamReader) -> bytes | None:
        head = await reader.readexactly(6)
        transaction, protocol, length = struct.unpack(">HHH", head)
        if protocol or not 2 <= length <= 254:
            return None
        body = await reader.readexactly(length)
        reply: ModbusPdu = PDUexception(body[0], body[1], ExcCodes.ILLEGAL_FUNCTION)
        if body[1] in _FUNCTIONS:
            try:
                _, request = self._framer.handleFrame(head + body, 0, 0)
            except ModbusIOException:
                request = None
            if request and not request.isError():
                reply = await request.build_response(self._read, self._write)
            else:
                reply = PDUexception(body[0], body[1], ExcCodes.ILLEGAL_VALUE)
        reply.dev_id, reply.transaction_id = body[0], transaction
        return self._framer.buildFrame(reply)

    async def _write(self, _device: int, _function: int, address: int, values: Sequence[int]) -> ExcCodes | None:
        """Many PLCs write all their outputs on every cycle, so only an edge, or a change, does anything."""
        if address + len(values) > len(self._written):
            return ExcCodes.ILLEGAL_ADDRESS
        written = [*self._written[:address], *values, *self._written[address + len(values) :]]
        before, now = _commands_in(self._written), _commands_in(written)
        if now.select not in (0, before.select) and self._core.select(now.select).status != Status.OK:
            return ExcCodes.ILLEGAL_VALUE
        self._written = written
        if now.reset and not before.reset:
            self._core.reset()
        if now.acknowledge != before.acknowledge:
            self._core.acknowledge(now.acknowledge)
        if not now.trigger:
            self._triggered = None
        elif not before.trigger:
            self._triggered = self._core.trigger(now.request, now.recipe, now.stop_count)
        return None

    async def _read(self, _device: int, _function: int, address: int, count: int) -> list[int] | ExcCodes:
        page, offset = divmod(address - PAGES_AT, PAGE_STRIDE)
        if address < STATE_AT:
            words, offset = self._written, address
        elif address < WINDOW_AT:
            words, offset = _words(self._state()), address - STATE_AT
        # A page can be read only from its start, so no pose ever comes without its job id.
        elif address == WINDOW_AT:
            words, offset = _words(self._page(_commands_in(self._written).page)), 0
        elif 0 <= page < MAX_POSES / POSES_PER_PAGE and not offset:
            words = _words(self._page(page))
        else:
            return ExcCodes.ILLEGAL_ADDRESS
        return words[offset : offset + count] if offset + count <= len(words) else ExcCodes.ILLEGAL_ADDRESS

    def _answer(self) -> Answer:
        if not self._triggered:
            return Answer(Status.OK)
        # A trigger that opened no request, or whose request is over, stays as it is until the trigger drops.
        if self._triggered.offer:
            self._triggered = replace(self._core.answer_for_job(self._triggered.job), request=self._triggered.request)
        elif self._triggered.status == Status.BUSY:
            self._triggered = self._core.answer(self._triggered.request)
        return self._triggered

    def _state(self) -> bytes:
        core, answer = self._core, self._answer()
        state, offer = core.state, answer.offer
        ready = not self._triggered and state in (Status.OK, Status.DISK_FAULT)
        error = answer.status >= Status.REFUSED and answer.status != Status.ACKNOWLEDGED
        error |= not self._triggered and state != Status.OK
        return _STATE.pack(
            *(VERSION, int(time.monotonic()) % 2**16, TEST_INTEGER, TEST_FLOAT),
            *(ready, answer.status == Status.BUSY, answer.status == Status.DONE, error, answer.status, state),
            *(answer.request, answer.job, len(answer.poses), offer.recipe if offer else 0),
            (offer and offer.encoder_count) or 0,
            *(
                len(core.transit.waiting()),
                core.selected,
                convention_number(core),
                _commands_in(self._written).heartbeat,
            ),
        )

    def _page(self, page: int) -> bytes:
        answer, first = self._answer(), page * POSES_PER_PAGE
        poses = answer.poses[first : first + POSES_PER_PAGE]
        head = _PAGE_HEAD.pack(answer.job, first + 1, len(poses)) if poses else b""
        return b"".join([head, *(_POSE.pack(*pose) for pose in poses)]).ljust(2 * _PAGE_WORDS, b"\0")


def _commands_in(words: list[int]) -> _Commands:
    return _Commands._make(_COMMANDS.unpack(struct.pack(f">{len(words)}H", *words)))


def _words(packed: bytes) -> list[int]:
    return list(struct.unpack(f">{len(packed) // 2}H", packed))
