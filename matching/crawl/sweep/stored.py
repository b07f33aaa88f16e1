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


def _in_order(statement: str, *values: int) -> Iterator[Stored]:
    """Each part is a query of its own, so that no long read keeps the database from tidying up."""
    last = 0
    while True:
        with connection.cursor() as cursor:
            cursor.execute(statement, [last, *values])
            rows = cursor.fetchall()
        if not rows:
            return
        yield rows
        last = rows[-1][0]


def pictures(since: int, before: int) -> Iterator[Stored]:
    """The ids and fingerprints of files last compared in these generations. A video's is empty."""
    # The addition keeps the planner walking the table, which is all that it has to read.
    statement = (
        f"SELECT id, fingerprint FROM {Media._meta.db_table}"
        " WHERE id > %s AND generation + 0 >= %s AND generation + 0 < %s ORDER BY id LIMIT %s"
    )
    return _in_order(statement, since, before, PICTURES_AT_ONCE)


def videos(since: int, before: int) -> Iterator[Stored]:
    statement = (
        f"SELECT media_id, frames FROM {VideoHashes._meta.db_table}"
        f" JOIN {Media._meta.db_table} ON id = media_id"
        " WHERE media_id > %s AND generation + 0 >= %s AND generation + 0 < %s ORDER BY media_id LIMIT %s"
    )
    return _in_order(statement, since, before, VIDEOS_AT_ONCE)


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
