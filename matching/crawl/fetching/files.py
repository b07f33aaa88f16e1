"""Fetching one picture or video into the scratch store."""

import time
from collections.abc import Iterator
from dataclasses import replace

from matching.crawl import scratch
from matching.crawl.extraction import BodyFormat, MediaKind, UnreadableDocument, sniff
from matching.crawl.extraction.playlists import Plan, Segment, plan_dash, plan_hls
from matching.crawl.extraction.sniffing import SNIFF_BYTES, is_transport_stream
from matching.crawl.fetching.pacing import Postponed
from matching.crawl.fetching.politeness import PAGE_LIMITS, Fetcher, refuse_errors
from matching.crawl.fetching.results import FetchedFile, Problem
from matching.crawl.scratch.items import CHUNK_BYTES, Area
from matching.vision.limits import MAX_IMAGE_BYTES, MAX_VIDEO_BYTES
from protection import net
from protection.vault import hls

# Four gigabytes at five megabits a second.
VIDEO_SECONDS = 2 * 3600
IMAGE_SECONDS = 300
FILE_LIMITS = replace(PAGE_LIMITS, max_bytes=MAX_VIDEO_BYTES, seconds=VIDEO_SECONDS)
MAX_MANIFEST_BYTES = 16 << 20
MAX_VARIANT_HOPS = 3
# An encrypted segment is opened in memory. One usually holds a few seconds.
MAX_LOCKED_SEGMENT_BYTES = 64 << 20
# A stream with this many bad segments in a row has ended, or its links have expired.
MAX_MISSED_SEGMENTS = 5
# Downloads that fill the store between them would wait for each other, so one gives way after this.
ROOM_SECONDS = 30


class NoRoom(Postponed):
    """The scratch store cannot take this item yet."""


def fetch_file(fetcher: Fetcher, url: str, referer: str, video_bytes: int = MAX_VIDEO_BYTES) -> FetchedFile:
    headers = {"Referer": referer}
    with fetcher.open(url, headers, FILE_LIMITS) as download:
        refuse_errors(download)
        head, chunks = fetcher.peek(download)
        found = sniff(head)
        if found is BodyFormat.IMAGE:
            if (download.length or 0) > MAX_IMAGE_BYTES:
                raise Problem("too_large")
            return _store_image(_whole(chunks, MAX_IMAGE_BYTES))
        if found is BodyFormat.VIDEO:
            return _store_video(chunks, download.length, video_bytes)
        if found.kind is None:
            raise Problem("is_page" if found is BodyFormat.HTML else "not_media")
        manifest = _whole(chunks, MAX_MANIFEST_BYTES)
    stream = _Stream(fetcher, headers, _plan(fetcher, headers, found, manifest, download.url))
    stored = _store_video(stream.pieces(), None, video_bytes)
    return replace(stored, cut_short=stored.cut_short or not stream.whole)


def _whole(chunks: Iterator[bytes], limit: int) -> bytes:
    body, deadline = bytearray(), time.monotonic() + IMAGE_SECONDS
    for chunk in chunks:
        body += chunk
        if len(body) > limit:
            raise Problem("too_large")
        if time.monotonic() > deadline:
            raise Problem("too_slow")
    return bytes(body)


def _store_image(data: bytes) -> FetchedFile:
    store = scratch.store()
    if not store.has_room(Area.IMAGES, len(data)):
        raise NoRoom
    writer = store.writer(Area.IMAGES)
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


def _plan(fetcher: Fetcher, headers: dict[str, str], found: BodyFormat, manifest: bytes, url: str) -> Plan:
    try:
        plan = (plan_hls if found is BodyFormat.HLS else plan_dash)(manifest, url)
        for _ in range(MAX_VARIANT_HOPS):
            if not plan.variant:
                return plan
            with fetcher.open(plan.variant, headers) as download:
                refuse_errors(download)
                plan = plan_hls(_whole(fetcher.chunks(download), MAX_MANIFEST_BYTES), download.url)
    except UnreadableDocument as error:
        raise Problem(error.reason) from None
    raise Problem("bad_manifest")


class _Stream:
    """A manifest's segments as one run of bytes."""

    def __init__(self, fetcher: Fetcher, headers: dict[str, str], plan: Plan) -> None:
        self._fetcher, self._headers, self._plan = fetcher, headers, plan
        self._keys: dict[str, bytes] = {}
        self.whole = plan.whole

    def pieces(self) -> Iterator[bytes]:
        missed, any_arrived, last = 0, False, Problem("bad_manifest")
        for segment in self._plan.segments:
            try:
                for piece in self._segment(segment):
                    any_arrived = True
                    yield piece
                missed = 0
            except Problem as problem:
                self.whole, missed, last = False, missed + 1, problem
                if missed >= MAX_MISSED_SEGMENTS:
                    break
        if not any_arrived or (missed >= MAX_MISSED_SEGMENTS and last.passing):
            raise last

    def _segment(self, segment: Segment) -> Iterator[bytes]:
        started = False
        try:
            for piece in self._opened(segment):
                started = True
                yield piece
        except Problem as problem:
            if started or not problem.passing:
                raise
            yield from self._opened(segment)

    def _opened(self, segment: Segment) -> Iterator[bytes]:
        if (lock := segment.lock) is None:
            yield from self._request(segment)
            return
        if lock.key_url not in self._keys:
            # Whatever is longer is no key, so the rest of it is not read.
            answer = _slice(self._request(Segment(lock.key_url)), 0, hls.KEY_BYTES + 1)
            self._keys[lock.key_url] = b"".join(answer)
        locked = _whole(self._request(segment), MAX_LOCKED_SEGMENT_BYTES)
        try:
            yield lock.open(self._keys[lock.key_url], locked)
        except UnreadableDocument as error:
            raise Problem(error.reason) from None

    def _request(self, segment: Segment) -> Iterator[bytes]:
        span = {"Range": "bytes={}-{}".format(*segment.span)} if segment.span else {}
        with self._fetcher.open(segment.url, self._headers | span, FILE_LIMITS) as download:
            refuse_errors(download)
            head, chunks = self._fetcher.peek(download)
            if segment.span and download.status != 206:
                yield from _slice(chunks, segment.span[0], segment.span[1] + 1)
            else:
                yield from _slice(chunks, _disguise_length(head), MAX_VIDEO_BYTES)


def _disguise_length(head: bytes) -> int:
    """Segments kept on picture hosts start with a tiny picture, which players skip."""
    if sniff(head) is not BodyFormat.IMAGE:
        return 0
    return next((start for start in range(SNIFF_BYTES) if is_transport_stream(head, start)), 0)


def _slice(chunks: Iterator[bytes], start: int, stop: int) -> Iterator[bytes]:
    position = 0
    for chunk in chunks:
        if part := chunk[max(0, start - position) : stop - position]:
            yield part
        position += len(chunk)
        if position >= stop:
            return
