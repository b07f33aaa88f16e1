"""Links and cookies that hold only for a while. Use it under `frontier_lock`.

A file keeps the address under which it was first seen, and `Media.link` follows the signature. One that is
refused waits while its page is read again.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta

from django.utils import timezone

from matching.crawl.extraction import Found
from matching.crawl.extraction.links.signed import is_signed, unsigned
from matching.crawl.frontier import scheduling
from matching.crawl.frontier.bulk import save_all
from matching.crawl.models import FrameLink, Media, Page, Sighting, key_of
from protection.core.chunking import chunks

WAITING = "link_expired"
MAX_RENEWALS = 2
# Then it is tried with the link that it has, in case its page was never read.
LONGEST_WAIT = timedelta(minutes=10)
_REFUSALS = ("http_400", "http_401", "http_403", "is_page")

Seen = tuple[Found, int]  # with the id of the document it was in


def may_help(media: Media, code: str) -> bool:
    if media.renewals >= MAX_RENEWALS or code not in (
        *_REFUSALS,
        "http_404",
        "http_410",
        "not_media",
        WAITING,
    ):
        return False
    if code == WAITING or is_signed(media.url):
        return True
    return code in _REFUSALS and Page.objects.filter(pk=media.page_id).exclude(cookies="").exists()


def wait(media: Media) -> None:
    """In memory. Pass its page to `read_again` once the batch's own pages are saved."""
    media.settle(timezone.now() + LONGEST_WAIT)
    media.problem, media.renewals = WAITING, media.renewals + 1


def read_again(page_ids: Collection[int]) -> None:
    """A frame whose own address is signed needs the page around it too."""
    for _level in range(3):
        rows = Page.objects.filter(pk__in=page_ids, tier=Page.Tier.HTTP)
        rows.update(
            due_at=timezone.now(), priority=scheduling.PRESSING, etag="", last_modified="", digest=None
        )
        scheduling.wake_hosts(rows.values_list("host", flat=True))
        frames = rows.filter(role=Page.Role.FRAME).values_list("url", "parent")
        if not (page_ids := {parent for url, parent in frames if parent and is_signed(url)}):
            return


def under_known_addresses(seen: Sequence[Seen]) -> list[Seen]:
    """Files that their document has signed anew, as they were first seen."""
    signed = _signed_once((document, found.url) for found, document in seen)
    known = _signed_once(
        row
        for chunk in chunks({document for document, _ in signed})
        for row in Sighting.objects.filter(page__in=chunk).values_list("page", "media__url")
    )
    first = {(place[0], url): known[place] for place, url in signed.items() if place in known}
    for chunk in chunks(first.items()):
        links = {key_of(old): "" if url == old else url for (_, url), old in chunk}
        rows = list(Media.objects.filter(key__in=links).exclude(stage__in=Media.WAITING).only("key"))
        for row in rows:
            row.link = links[row.key]
        save_all(rows, ["link"])
    return [
        (
            replace(found, url=first[document, found.url]) if (document, found.url) in first else found,
            document,
        )
        for found, document in seen
    ]


def known_frames(shown: Iterable[tuple[int, str]]) -> dict[tuple[int, str], int]:
    """Of pairs of a page's id and a frame's address, those that are signed anew, with the frame's key."""
    signed, keys = _signed_once(shown), {}
    for chunk in chunks({page for page, _ in signed}):
        rows = FrameLink.objects.filter(page__in=chunk).values_list(
            "page", "frame__url", "frame", "frame__key"
        )
        frames = {(page, url): (pk, key) for page, url, pk, key in rows}
        for (page, bare), old in _signed_once(frames).items():
            if (url := signed.get((page, bare))) is None:
                continue
            pk, keys[page, url] = frames[page, old]
            if url != old:
                frame = Page.objects.filter(pk=pk)
                frame.update(url=url, final_url="")
                frame.filter(tier=Page.Tier.HTTP).exclude(problem="").update(due_at=timezone.now())
                scheduling.wake_hosts(frame.exclude(due_at=None).values_list("host", flat=True))
    return keys


def resume(seen: Sequence[Seen], documents: Mapping[int, bool]) -> None:
    """Settles the files that waited for these documents. False says that the browser is still to come."""
    waiting = [
        row
        for chunk in chunks(documents)
        for row in Media.objects.filter(page__in=chunk, problem=WAITING).exclude(stage__in=Media.WAITING)
    ]
    shown = {(document, found.url) for found, document in seen} if waiting else set()
    for chunk in chunks(row for row in waiting if (row.page_id, row.url) in shown and row.due_at):
        Media.objects.filter(pk__in=[row.pk for row in chunk]).update(
            due_at=timezone.now(), priority=scheduling.PRESSING, problem=""
        )
        scheduling.wake_hosts(row.host_id for row in chunk)
    for chunk in chunks(
        row for row in waiting if (row.page_id, row.url) not in shown and documents[row.page_id]
    ):
        Media.objects.filter(pk__in=[row.pk for row in chunk]).update(
            due_at=None, stage=Media.Stage.FAILED, problem="no_longer_shown"
        )


def _signed_once(shown: Iterable[tuple[int, str]]) -> dict[tuple[int, str], str]:
    """Two addresses in one document that differ only in a token are two files, whatever it is called."""
    groups: dict[tuple[int, str], set[str]] = defaultdict(set)
    for document, url in shown:
        if "?" in url and (bare := unsigned(url)) != url:
            groups[document, bare].add(url)
    return {place: min(urls) for place, urls in groups.items() if len(urls) == 1}
