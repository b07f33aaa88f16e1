"""The first release's readers of typed addresses, over the one parser."""

from protection.core import links


def find(text: str) -> list[str | None]:
    """Each address in the text, normalised, or None for one that is malformed or unclear."""
    found: list[str | None] = []
    for link in links.find(text):
        found.append(None if link.fault or link.is_unsure else link.url)
        found += [link.file] if link.file else []
    return found


def one(text: str) -> str | None:
    """For a field that holds exactly one address."""
    try:
        return links.one(text).url
    except links.NotOneAddress:
        return None
