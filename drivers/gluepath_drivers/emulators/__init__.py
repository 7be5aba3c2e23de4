"""Stand-ins for the scanners, which speak their wire formats on this machine only."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from gluepath_drivers.address import Address
from gluepath_drivers.errors import SetupError

if TYPE_CHECKING:
    from gluepath_drivers.emulators.emulator import Emulator

FAULTS = {
    "split": "send messages in pieces",
    "join": "hold messages back and send them together",
    "lose": "leave single profiles out",
    "repeat": "send profiles twice",
    "reorder": "swap neighbouring profiles",
    "checksum": "damage messages",
    "unknown": "add messages of an unknown type",
    "length": "send an absurd length field",
    "gap": "lose 40 mm of profiles in the middle of each scan",
    "silence": "stop sending in the middle of a scan",
    "drop": "close the link in the middle of a scan",
    "jerk": "slow down, stop and roll back in the middle of each scan",
    "wrap": "let the counters wrap in the middle of the first scan",
}

_EMULATORS = {
    "gocator": "gocator:GocatorEmulator",
    "keyence": "keyence:KeyenceEmulator",
    "riftek": "riftek:RiftekEmulator",
    "serial": "profiler2:Profiler2Emulator",
}


def emulator_for(address: Address) -> "type[Emulator]":
    if address.scheme not in _EMULATORS:
        raise SetupError(f"no emulator for {address.scheme}://; there are {', '.join(_EMULATORS)}")
    emulator: type[Emulator] = resolve_name(f"{__name__}.{_EMULATORS[address.scheme]}")
    return emulator
