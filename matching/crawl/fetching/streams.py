"""Joining the segments of an HLS or DASH stream into one video."""

import time
from collections.abc import Generator, Iterator
from dataclasses import replace

from matching.crawl.extraction import BodyFormat, UnreadableDocument, referrers, sniff
from matching.crawl.extraction.links.segments import Plan, Segment
from matching.crawl.extraction.sandbox.pool import plan_stream
from matching.crawl.extraction.sniffing import SNIFF_BYTES, is_transport_stream
from matching.crawl.fetching.results import Problem
from matching.crawl.fetching.visitor import PAGE_LIMITS, Visitor, refuse_errors, sent_from
from matching.vision.limits import MAX_VIDEO_BYTES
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


def file_headers(url: str, referer: str) -> dict[str, str]:
    """A player's script fetches a stream, and a browser names a script's origin to any other."""
    is_stream = url.partition("?")[0].rstrip("/").lower().endswith((".m3u8", ".mpd"))
    return _players_headers(url, referer) if is_stream else sent_from(referer)


def _players_headers(url: str, referer: str) -> dict[str, str]:
    origin = referrers.origin_of(referer)
    return sent_from(referer) | ({"Origin": origin} if origin not in ("", referrers.origin_of(url)) else {})


def read_whole(chunks: Iterator[bytes], limit: int) -> bytes:
    body, deadline = bytearray(), time.monotonic() + IMAGE_SECONDS
    for chunk in chunks:
        body += chunk
        if len(body) > limit:
            raise Problem("too_large")
        if time.monotonic() > deadline:
            raise Problem("too_slow")
    return bytes(body)


def plans(
    visitor: Visitor, manifest: bytes, url: str, referer: str, hops: int = 0
) -> Iterator[Plan | Problem]:
    """Each quality of a stream, best first, or why it cannot be had."""
    try:
        plan = plan_stream(manifest, url)
    except UnreadableDocument as error:
        yield Problem(error.reason)
        return
    if not plan.variant or hops >= MAX_VARIANT_HOPS:
        yield Problem("bad_manifest") if plan.variant else plan
        return
    for variant in (plan.variant, *(() if hops else plan.other_variants)):
        try:
            with visitor.open(variant, _players_headers(variant, referer)) as download:
                refuse_errors(download)
                body = read_whole(visitor.chunks(download), MAX_MANIFEST_BYTES)
        except Problem as problem:
            yield problem
        else:
            yield from plans(visitor, body, download.url, referer, hops + 1)


def best_plan(visitor: Visitor, manifest: bytes, url: str, referer: str) -> Plan:
    """A lesser quality is taken only if the better one is not there at all."""
    missing = Problem("bad_manifest")
    for plan in plans(visitor, manifest, url, referer):
        if isinstance(plan, Plan):
            return plan
        if not plan.is_gone:
            raise plan
        missing = plan
    raise missing


class SegmentJoiner:
    """A manifest's segments as one run of bytes."""

    def __init__(self, visitor: Visitor, referer: str, plan: Plan, limits: net.Limits = FILE_LIMITS) -> None:
        self._visitor, self._referer, self._plan, self._limits = visitor, referer, plan, limits
        self._keys: dict[str, bytes] = {}
        self.whole = plan.whole

    def pieces(self) -> Generator[bytes, None, None]:
        missed, any_arrived, last = 0, False, Problem("bad_manifest")
        for segment in self._plan.segments:
            try:
                for piece in self._segment(segment):
                    any_arrived = True
                    yield piece
                missed = 0
            except Problem as problem:
                self.whole, missed = False, missed + 1
                # One that is only refused must not be taken for gone along with its neighbours.
                last = last if problem.is_gone and missed > 1 else problem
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
        locked = read_whole(self._request(segment), MAX_LOCKED_SEGMENT_BYTES)
        try:
            yield lock.open(self._key(lock.key_url), locked)
        except UnreadableDocument as error:
            raise Problem(error.reason) from None

    def _key(self, url: str) -> bytes:
        if url not in self._keys:
            try:
                # Whatever is longer is no key, so the rest of it is not read.
                self._keys[url] = b"".join(_slice(self._request(Segment(url)), 0, hls.KEY_BYTES + 1))
            except Problem as problem:
                # Segments that outlive their key are not gone.
                raise (Problem("encrypted_stream") if problem.is_gone else problem) from None
        return self._keys[url]

    def _request(self, segment: Segment) -> Iterator[bytes]:
        span = {"Range": "bytes={}-{}".format(*segment.span)} if segment.span else {}
        headers = _players_headers(segment.url, self._referer) | span
        with self._visitor.open(segment.url, headers, self._limits) as download:
            refuse_errors(download)
            head, chunks = self._visitor.peek(download)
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
