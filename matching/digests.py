"""The keyed digests by which a case's rows know a file, without naming it."""

from protection.vault import keys


def media_hash(url: str) -> str:
    return keys.lookup_hash("candidate-media", url)


def content_hash(digest: str) -> str:
    return keys.lookup_hash("candidate-content", digest)
