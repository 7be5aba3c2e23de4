"""The line protocol for robots: one command a line, answered with numbers and commas. docs/protocols.md has it all."""

import asyncio
import re

from gluepath.robot.angles import CONVENTIONS
from gluepath.serve.codes import Status
from gluepath.serve.core import Core
from gluepath.serve.transit import Answer

VERSION = 1
MAX_LINE = 120
MAX_PAGE = 100


class LineProtocol:
    def __init__(self, core: Core) -> None:
        self._core = core

    async def exchange(self, reader: asyncio.StreamReader) -> bytes | None:
        # Robots end a line with CR, LF or both.
        line = b""
        for _ in range(MAX_LINE):
            if (byte := await reader.readexactly(1)) not in b"\r\n":
                line += byte
            elif line.strip():
                break
        else:
            return None
        # A web page can make a browser post its lines to any port.
        if b"HTTP/" in line:
            return None
        return "".join(f"{reply}\r\n" for reply in self.replies(line.decode("ascii", "replace"))).encode()

    def replies(self, line: str) -> list[str]:
        core = self._core
        word, *rest = re.split(r"\s*,\s*|\s+", line.strip().upper())
        if not all(re.fullmatch(r"[-+]?[0-9]{1,18}(\.0*)?", number) for number in rest):
            word, rest = "", []
        match [word, *(int(number.partition(".")[0]) for number in rest)]:
            case ["HELLO"]:
                return [
                    _row(int(core.state), VERSION, convention_number(core), core.selected, len(core.transit.waiting()))
                ]
            case ["TRIGGER", int(request), *more] if len(more) <= 2:
                answer = core.trigger(request, *map(int, more))
            case ["STATUS", int(request)]:
                answer = core.answer(request)
            case ["POSES", int(job), int(first), int(count)] if first >= 1 and 1 <= count <= MAX_PAGE:
                answer = core.answer_for_job(job)
                page = answer.poses[first - 1 : first - 1 + count]
                return [_row(int(answer.status), job, first, len(page)), *(_row(*pose) for pose in page)]
            case ["POSES", *_]:
                return [_row(int(Status.BAD_COMMAND), 0, 0, 0)]
            case ["ACK", int(job)]:
                answer = core.acknowledge(job)
            case ["RECIPE", int(recipe)]:
                answer = core.select(recipe)
            case ["RESET"]:
                answer = core.reset()
            case _:
                answer = Answer(Status.BAD_COMMAND)
        recipe, count = (answer.offer.recipe, answer.offer.encoder_count or 0) if answer.offer else (0, 0)
        return [_row(int(answer.status), answer.request, answer.job, len(answer.poses), recipe, count)]


def convention_number(core: Core) -> int:
    return list(CONVENTIONS).index(core.cell.csv_angles) + 1 if core.cell else 1


def _row(*numbers: float) -> str:
    # Never with an exponent, which not every controller reads.
    return ",".join(str(n) if isinstance(n, int) else f"{n:.5f}".rstrip("0").rstrip(".") for n in numbers)
