"""Reads what is stored of analysed files, so that they can be searched without being fetched."""

from collections.abc import Collection, Iterable, Iterator
from uuid import UUID

from django.db import connection
from django.db.models import Q

from matching.crawl.models import Media, VideoHashes, key_of
from protection.core.chunking import chunks

PICTURES_AT_ONCE = 10_000
# The hashes of four hours take 2 MB for each framing.
VIDEOS_AT_ONCE = 20

Stored = list[tuple[int, bytes]]


def _in_order(key: str, column: str, tables: str, since: int, before: int, at_once: int) -> Iterator[Stored]:
    """Each part is a query of its own, so that no long read keeps the database from tidying up."""
    # Were the generations tested in WHERE, a planner might scan and sort the whole table for each part.
    statement = (
        f"SELECT {key}, CASE WHEN generation >= %s AND generation < %s THEN {column} ELSE %s END"
        f" FROM {tables} WHERE {key} > %s ORDER BY {key} LIMIT %s"
    )
    last = 0
    while True:
        with connection.cursor() as cursor:
            cursor.execute(statement, [since, before, b"", last, at_once])
            rows = cursor.fetchall()
        if not rows:
            return
        yield rows
        last = rows[-1][0]


def pictures(since: int, before: int) -> Iterator[Stored]:
    """Each file's id and fingerprint. That is empty for a video, and outside these generations."""
    return _in_order("id", "fingerprint", Media._meta.db_table, since, before, PICTURES_AT_ONCE)


def videos(since: int, before: int) -> Iterator[tuple[int, bytes]]:
    tables = f"{VideoHashes._meta.db_table} JOIN {Media._meta.db_table} ON id = media_id"
    parts = _in_order("media_id", "frames", tables, since, before, VIDEOS_AT_ONCE)
    return ((pk, bytes(frames)) for part in parts for pk, frames in part if frames)


def frames_of(media: Media) -> bytes | None:
    frames = VideoHashes.objects.filter(media=media).values_list("frames", flat=True).first()
    return None if frames is None else bytes(frames)


def by_id(ids: Iterable[int]) -> list[Media]:
    return [media for chunk in chunks(ids) for media in Media.objects.filter(pk__in=chunk)]


def with_the_bytes_of(urls: Iterable[str]) -> Iterator[list[Media]]:
    """The files at these addresses, and the same files at others, some at a time."""
    for chunk in chunks(map(key_of, urls)):
        digests = list(
            Media.objects.filter(key__in=chunk).exclude(digest=None).values_list("digest", flat=True)
        )
        ids = list(
            Media.objects.filter(Q(key__in=chunk) | Q(digest__in=digests)).values_list("pk", flat=True)
        )
        yield from map(by_id, chunks(ids))


def latest_with(digests: Collection[UUID]) -> dict[UUID, Media]:
    """For each digest, an analysed file that has it: the most recently compared of the newest few."""
    analysed = Media.objects.filter(stage=Media.Stage.ANALYSED)
    found = {}
    seen = set(Media.objects.filter(digest__in=digests).values_list("digest", flat=True).distinct())
    for digest in (digest for digest in digests if digest in seen):
        if newest := list(analysed.filter(digest=digest).order_by("-pk")[:20]):
            found[digest] = max(newest, key=lambda media: media.generation or 0)
    return found
