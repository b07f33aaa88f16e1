"""Fetching one picture or video into the scratch store."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import replace

from matching.crawl import scratch
from matching.crawl.extraction import BodyFormat, MediaKind, sniff
from matching.crawl.fetching import streams
from matching.crawl.fetching.pacing import Postponed
from matching.crawl.fetching.results import FetchedFile, Problem
from matching.crawl.fetching.streams import FILE_LIMITS, MAX_MANIFEST_BYTES, VIDEO_SECONDS, read_whole
from matching.crawl.fetching.visitor import Visitor, refuse_errors
from matching.crawl.scratch.items import CHUNK_BYTES, Area
from matching.vision.limits import MAX_IMAGE_BYTES, MAX_VIDEO_BYTES
from protection import net
from protection.core.links import is_inline

# Downloads that fill the store between them would wait for each other, so one gives way after this.
ROOM_SECONDS = 30


class NoRoom(Postponed):
    """The scratch store cannot take this item yet."""


def fetch_file(
    fetcher: Visitor,
    url: str,
    referer: str,
    video_bytes: int = MAX_VIDEO_BYTES,
    *,
    read_at_once: bool = False,
) -> FetchedFile:
    """A picture that is `read_at_once` joins no backlog, so it need not wait for room."""
    if is_inline(url):
        raise Problem("link_expired")  # its bytes come only with its page
    with fetcher.open(url, streams.file_headers(url, referer), FILE_LIMITS) as download:
        refuse_errors(download)
        head, chunks = fetcher.peek(download)
        found = sniff(head)
        if found is BodyFormat.IMAGE:
            if (download.length or 0) > MAX_IMAGE_BYTES:
                raise Problem("too_large")
            return (_write_image if read_at_once else _store_image)(read_whole(chunks, MAX_IMAGE_BYTES))
        if found is BodyFormat.VIDEO:
            return _store_video(chunks, download.length, video_bytes)
        if found.kind is None:
            raise Problem("is_page" if found is BodyFormat.HTML else "not_media")
        manifest = read_whole(chunks, MAX_MANIFEST_BYTES)
    stream = streams.SegmentJoiner(
        fetcher, referer, streams.best_plan(fetcher, manifest, download.url, referer)
    )
    stored = _store_video(stream.pieces(), None, video_bytes)
    return replace(stored, cut_short=stored.cut_short or not stream.whole)


def store_inlined(pictures: Mapping[str, bytes]) -> dict[str, FetchedFile]:
    """All of a page's or none, or a page with more than the store takes would never get past its first."""
    if pictures and not scratch.store().has_room(Area.IMAGES, sum(map(len, pictures.values()))):
        raise NoRoom
    return {url: _write_image(data) for url, data in pictures.items()}


def _store_image(data: bytes) -> FetchedFile:
    if not scratch.store().has_room(Area.IMAGES, len(data)):
        raise NoRoom
    return _write_image(data)


def _write_image(data: bytes) -> FetchedFile:
    writer = scratch.store().writer(Area.IMAGES)
    try:
        writer.write(data)
        writer.finish()
    except scratch.Full:
        writer.discard()
        raise NoRoom from None
    return FetchedFile(MediaKind.IMAGE, writer.name, writer.size)


def _store_video(chunks: Iterator[bytes], announced: int | None, limit: int) -> FetchedFile:
    store = scratch.store()
    limit = min(limit, store.share(Area.VIDEOS))
    if not store.has_room(Area.VIDEOS, min(announced or 1, limit)):
        raise NoRoom
    writer, deadline, cut_short = store.writer(Area.VIDEOS), time.monotonic() + VIDEO_SECONDS, False
    try:
        try:
            for chunk in chunks:
                _await_room(store, writer.size)
                room = limit - writer.size
                writer.write(chunk[:room])
                if cut_short := len(chunk) > room or time.monotonic() > deadline:
                    break
        except net.FetchError as error:
            # A lost line is worth another try; a limit would only be met again.
            if not writer.size or (error.passing and time.monotonic() < deadline - 60):
                raise
            cut_short = True
        writer.finish()
    except BaseException as error:
        writer.discard()
        if isinstance(error, scratch.Full):
            raise NoRoom from None
        raise
    return FetchedFile(MediaKind.VIDEO, writer.name, writer.size, cut_short)


def _await_room(store: scratch.Scratch, own: int) -> None:
    deadline = time.monotonic() + ROOM_SECONDS
    # One chunk of slack, so that a video which has the area to itself never waits.
    while store.used(Area.VIDEOS) > max(own, store.share(Area.VIDEOS)) + CHUNK_BYTES:
        if time.monotonic() > deadline:
            raise NoRoom
        time.sleep(0.25)
