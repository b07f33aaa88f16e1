"""Made-up analysed files for benchmarks, written straight to the database."""

import os
from datetime import timedelta
from uuid import uuid4

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Model
from django.utils import timezone

from matching.crawl.frontier.bulk import insert_all
from matching.crawl.models import Media, Page, Source, key_of
from matching.lookback import store as lookback
from matching.vision.copies.fingerprints import Fingerprint, View
from matching.vision.copies.pdq import HASH_BYTES, TURNS

# Made one by one. The rest are copies of these under other addresses.
SEED = 1000
FILES_A_PAGE = 10
# Of every ten files, so many have a face, and one was fetched this long ago.
WITH_A_FACE = 6
OLD = timedelta(days=40)


def random_fingerprint() -> Fingerprint:
    return Fingerprint((View(os.urandom(TURNS * HASH_BYTES), 100),))


def analysed(
    start: Page, url: str, fingerprint: Fingerprint, *, faces: int, age: timedelta = timedelta()
) -> Media:
    """Not yet saved. It was compared before any client came, and its faces count as indexed."""
    return Media(
        **{"source_id": start.source_id, "host_id": start.host_id, "page": start},
        key=key_of(url),
        url=url,
        kind="image",
        stage=Media.Stage.ANALYSED,
        due_at=None,
        analysed_at=timezone.now() - age,
        generation=0,
        first_generation=0,
        faces=faces,
        fingerprint=fingerprint.to_bytes(),
        digest=uuid4(),
        indexed_on=lookback.today(),
    )


def _multiply(model: type[Model], ids: list[int], times: int) -> None:
    quote = connection.ops.quote_name
    names = [str(field.column) for field in model._meta.concrete_fields if not field.primary_key]
    fresh = "gen_random_uuid()" if connection.vendor == "postgresql" else "lower(hex(randomblob(16)))"
    differing = {"key": '"key" / 2 + n', "url": "url || '?copy=' || n"} | (
        {"digest": fresh} if model is Media else {}
    )
    values = ", ".join(differing.get(name, quote(name)) for name in names)
    for first in range(1, times, 100):
        with connection.cursor() as cursor:
            cursor.execute(
                "WITH RECURSIVE copies(n) AS"
                f" (SELECT {first} UNION ALL SELECT n + 1 FROM copies WHERE n < %s)"
                f" INSERT INTO {model._meta.db_table} ({', '.join(map(quote, names))}) SELECT {values}"
                f" FROM copies CROSS JOIN {model._meta.db_table} WHERE id BETWEEN %s AND %s",
                [min(first + 99, times - 1), min(ids), max(ids)],
            )


def add(start: Page, folder: str, count: int) -> None:
    """`count` files, a multiple of `SEED`, at `folder` + a number, on the source and the host of `start`."""
    if not settings.PRACTICE:
        raise RuntimeError("Made-up files belong in a practice installation.")
    files = [
        analysed(
            start,
            f"{folder}{n}",
            random_fingerprint(),
            faces=int(n % 10 < WITH_A_FACE),
            age=OLD * (n % 10 == 0),
        )
        for n in range(SEED)
    ]
    read = Page(source_id=start.source_id, host_id=start.host_id, due_at=None, depth=1, has_content=True)
    read.fetched_at, read.next_pass = timezone.now(), 1000
    urls = [f"{folder}page/{n}" for n in range(SEED // FILES_A_PAGE)]
    with transaction.atomic():
        Media.objects.bulk_create(files, batch_size=200)
        insert_all(read, ("url", "key"), [(url, key_of(url)) for url in urls])
    _multiply(Media, [media.pk for media in files], count // SEED)
    _multiply(Page, list(Page.objects.filter(url__in=urls).values_list("pk", flat=True)), count // SEED)
    Source.objects.filter(pk=start.source_id).update(
        media_found=Media.objects.count(), pages_known=Page.objects.count()
    )
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")
