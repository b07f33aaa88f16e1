"""The reference that a notice carries, by which replies find it again."""

import secrets

# No letter that can be mistaken for another when it is read aloud or typed again.
_LETTERS = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"
PATTERN = f"(?:[{_LETTERS}]{{4}}-){{2}}[{_LETTERS}]{{4}}"


def new_reference() -> str:
    return "-".join("".join(secrets.choice(_LETTERS) for _ in range(4)) for _group in range(3))
