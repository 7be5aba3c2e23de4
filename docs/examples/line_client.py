"""Reads paths from `gluepath serve` over its line protocol, as a robot would. Needs only Python."""

import argparse
import socket
import time

OK, BUSY, DONE = 0, 1, 2


class Cell:
    def __init__(self, host: str, port: int) -> None:
        self._link = socket.create_connection((host, port), timeout=5).makefile("rw", encoding="ascii")

    def ask(self, *words: object) -> list[int]:
        print(*words, sep=",", file=self._link, flush=True)
        return [int(number) for number in self._line()]

    def poses(self, job: int, count: int) -> list[list[float]]:
        """All of the path, or an error: a robot must never start on a part of one."""
        poses: list[list[float]] = []
        while len(poses) < count:
            status, _, _, lines = self.ask("POSES", job, len(poses) + 1, 20)
            if status != DONE:
                raise SystemExit(f"job {job} was withdrawn: status {status}")
            poses += [[float(number) for number in self._line()] for _ in range(lines)]
        return poses

    def _line(self) -> list[str]:
        if not (line := self._link.readline()).endswith("\n"):
            raise ConnectionError("the service hung up")
        return line.split(",")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=8751)
    parser.add_argument("--soles", type=int, default=3, help="how many to read")
    parser.add_argument("--reset", action="store_true", help="vouch that there is no sole between laser and robot")
    args = parser.parse_args()

    cell = Cell(args.host, args.port)
    if args.reset and (status := cell.ask("RESET")[0]) != OK:
        raise SystemExit(f"cannot reset: status {status}")
    # A number that was used lately would be taken for a retry.
    first = time.time_ns() // 10**6 % 2**31 + 1
    for request in range(first, first + args.soles):
        while (answer := cell.ask("TRIGGER", request))[0] == BUSY:
            time.sleep(0.05)
        status, _, job, count, _, encoder_count = answer
        if status == DONE:
            poses = cell.poses(job, count)
            glued = sum(pose[-1] == 1 for pose in poses)
            print(f"job {job}: {len(poses)} poses, {glued} with the gun on, at encoder count {encoder_count}")
        elif 100 <= status < 200:
            print(f"job {job}: refused with status {status}, so let the sole pass")
        else:
            raise SystemExit(f"status {status}: see the operator's page")
        cell.ask("ACK", job)


if __name__ == "__main__":
    main()
