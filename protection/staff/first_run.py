"""The one-time link that creates the first admin."""


def announcement(address: str) -> str | None:
    """What `serve` prints while there is no admin."""
    return None
