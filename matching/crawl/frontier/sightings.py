"""Adds media, and the places where it was seen. Use it under `frontier_lock`."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from django.db.models import Count

from matching.crawl.extraction import Found
from matching.crawl.extraction.links.signed import unsigned
from matching.crawl.frontier import scheduling
from matching.crawl.frontier.bulk import insert_all
from matching.crawl.models import Barred, Media, Sighting, Source, key_of
from protection.core.chunking import chunks
from protection.jobs import dispatch, ledger, meters

# A logo is on every page. No takedown needs more places than this for one file.
MAX_SIGHTINGS = 1000


@dataclass(frozen=True, slots=True)
class _Known:
    pk: int
    # Media that has yet to be fetched for the first time will be analysed with all its places.
    unfetched: bool


def save(
    source: Source,
    seen: Sequence[tuple[Found, int]],
    places: Mapping[int, list[int]],
    referers: Mapping[str, str] | None = None,
) -> set[int]:
    """Takes media with the id of the document it was in. Gives the documents with media new to this source.

    `places` names the pages that stand for a document which is only part of a page. `referers` has those
    that are not a browser's default.
    """
    keyed = [(key_of(found.url), found, document) for found, document in seen]
    keys = {key for key, _, _ in keyed}
    old = _known(keys)
    barred = _barred({key: found.url for key, found, _ in keyed if key not in old})
    foreign = _of_other_sources(source, old)
    new, fruitful = {}, set()
    for key, found, document in keyed:
        if key in foreign:
            fruitful.add(document)
            if foreign[key]:
                _adopt(source, old[key].pk, document)
        elif key not in old and key not in new and key not in barred:
            fruitful.add(document)
            new[key] = (
                found.url,
                key,
                found.kind.value,
                document,
                found.linked,
                (referers or {}).get(found.url),
            )
    scheduling.add(Media(source=source), ("key", "kind", "page_id", "linked", "referer"), list(new.values()))
    source.media_found += len(new)
    meters.CACHE.add("media", "hit", amount=len(old))
    meters.CACHE.add("media", "miss", amount=len(new))
    known = old | _known(new)
    wanted = (
        (known[k], page)
        for k, _, document in keyed
        if k in known
        for page in places.get(document, [document])
    )
    _insert(dict.fromkeys(wanted), old.values())
    return fruitful


def _barred(urls: Mapping[int, str]) -> set[int]:
    """A new signature lifts no bar."""
    bare = {key: key_of(unsigned(url)) if "?" in url else key for key, url in urls.items()}
    barred = Barred.among({*urls, *bare.values()})
    return {key for key in urls if key in barred or bare[key] in barred}


def _known(keys: Iterable[int]) -> dict[int, _Known]:
    rows = Media.objects.values_list("key", "pk", "stage", "generation")
    return {
        key: _Known(pk, stage == Media.Stage.FETCH and generation is None)
        for chunk in chunks(keys)
        for key, pk, stage, generation in rows.filter(key__in=chunk)
    }


def _of_other_sources(source: Source, keys: Iterable[int]) -> dict[int, bool]:
    """For each such item, whether its source is paused."""
    rows = Media.objects.exclude(source=source).values_list("key", "source__state")
    return {
        key: state == Source.State.PAUSED
        for chunk in chunks(keys)
        for key, state in rows.filter(key__in=chunk)
    }


def _adopt(source: Source, media_id: int, document: int) -> None:
    """A paused source must not keep a file from being searched for an active one."""
    media = Media.objects.filter(pk=media_id).exclude(stage__in=Media.WAITING)
    media.update(source=source, page=document)
    scheduling.wake_hosts(media.values_list("host", flat=True))
    ledger.enqueue(scheduling.START_SWEEPS)


def _insert(wanted: Iterable[tuple[_Known, int]], old: Iterable[_Known]) -> None:
    counts: Counter[int] = Counter()
    for chunk in chunks(media.pk for media in old):
        counts.update(
            dict(Sighting.objects.filter(media__in=chunk).values_list("media").annotate(Count("pk")))
        )
    due: list[tuple[int, int]] = []
    noted: list[tuple[int, int]] = []
    for media, page_id in wanted:
        counts[media.pk] += 1
        if counts[media.pk] <= MAX_SIGHTINGS:
            (noted if media.unfetched else due).append((media.pk, page_id))
    insert_all(Sighting(due_at=None), ("media_id", "page_id"), noted)
    insert_all(Sighting(), ("media_id", "page_id"), due)
    if due:
        dispatch.wake(scheduling.LOCATIONS)
