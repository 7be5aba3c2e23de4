"""What went wrong on a link, counted."""

from dataclasses import dataclass

_FAULTS = {
    "lost": "lost profiles",
    "repeated": "repeated profiles",
    "reordered": "reordered profiles",
    "corrupt": "corrupt messages",
    "unknown": "unknown messages",
    "bad_lengths": "absurd lengths",
    "restarts": "restarts of the frame counter",
    "silences": "silences",
    "dropped_links": "dropped links",
}


@dataclass
class Health:
    """Counts since the scanner was started. The reading thread writes them; any thread may look."""

    profiles: int = 0
    lost: int = 0
    repeated: int = 0
    reordered: int = 0
    corrupt: int = 0  # a bad checksum, or fields that contradict each other
    unknown: int = 0
    bad_lengths: int = 0
    restarts: int = 0
    silences: int = 0
    dropped_links: int = 0
    # Reads that ended inside a message, and reads that held several. Both are normal on a byte stream.
    split: int = 0
    joined: int = 0

    def faults(self) -> str:
        """Such as 'lost profiles: 3, corrupt messages: 1'. Empty if there were none."""
        return ", ".join(f"{words}: {count}" for name, words in _FAULTS.items() if (count := getattr(self, name)))
