"""What the server asks for when it has one piece of a video searched."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SearchVideo:
    size: int
    start: float
    seconds: float
    hashes_per_second: float
    # The piece ends early after this much work, well before the deadline would end the process.
    work_seconds: float
    max_seconds: float
    max_bytes: int
