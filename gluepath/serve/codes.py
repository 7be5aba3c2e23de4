"""The numbers that every front answers with. The hundreds tell whose problem it is."""

from enum import IntEnum


class Status(IntEnum):
    OK = 0
    BUSY = 1
    DONE = 2

    # The sole is refused: let it pass, and acknowledge its job. The names are the refusals' codes.
    REFUSED = 100
    NOT_A_SOLE = 101
    TREAD_UP = 102
    UPSIDE_DOWN = 103
    CUT_OFF = 104
    TOUCHING = 105
    RIM_UNSEEN = 106
    IRREGULAR_RIM = 107
    LINE_UNCERTAIN = 108
    LINE_UNSUPPORTED = 109
    NO_ROOM = 110
    UNKNOWN_STYLE = 111
    TOO_COARSE = 120
    PROFILES_LOST = 121
    POSITION_LOST = 122
    NOZZLE_COLLISION = 130
    OUTSIDE_WORK_BOX = 131
    OUT_OF_REACH = 132
    JOINT_LIMIT = 133
    CONFIGURATION_FLIP = 134
    TOO_MANY_POSES = 135

    # The cell has a fault.
    RESET_NEEDED = 201
    SCANNER_LOST = 202
    DISK_FAULT = 203
    NO_HANDOVER = 204
    INTERNAL_ERROR = 205

    # The request cannot be met.
    BAD_COMMAND = 301
    UNKNOWN_RECIPE = 302
    STOP_COUNT_NEEDED = 303
    UNACKNOWLEDGED = 304
    TIMED_OUT = 305
    ACKNOWLEDGED = 306
    EXPIRED = 307
    NOT_OPEN = 308

    @classmethod
    def of(cls, code: str | None) -> "Status":
        """For a job with this refusal code, or with none."""
        return cls.DONE if code is None else cls.__members__.get(code.upper(), cls.REFUSED)
