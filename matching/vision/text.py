"""Text from a list that a person saved. The engine stands alone, so it has a call of its own."""

import charset_normalizer


def decode(data: bytes) -> str | None:
    """None if it is not UTF-8, UTF-16 or Shift_JIS."""
    best = charset_normalizer.from_bytes(
        data,
        cp_isolation=["ascii", "utf_8", "utf_16", "cp932"],
        # Hashes and full-width digits count as noise, and would have a good file given up.
        threshold=10,
        preemptive_behaviour=False,
    ).best()
    return None if best is None else str(best)
