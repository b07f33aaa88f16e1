"""The keyed digests by which a case's rows and the crawl's know each other, without naming anything."""

from uuid import UUID

from protection.vault import keys


def media_hash(url: str) -> str:
    return keys.lookup_hash("candidate-media", url)


def lap_owner(case_id: UUID) -> str:
    return keys.lookup_hash("lap-owner", str(case_id))


def content_hash(digest: str) -> str:
    return keys.lookup_hash("candidate-content", digest)
