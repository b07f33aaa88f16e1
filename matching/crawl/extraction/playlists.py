"""HLS and DASH: from a manifest to the pieces that, joined, are one video file."""

import itertools
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

import m3u8
from lxml import etree

from matching.crawl.extraction.charsets import UTF_8, decode
from matching.crawl.extraction.feeds import elements
from matching.crawl.extraction.normalisation import normalise
from matching.crawl.extraction.results import UnreadableDocument
from matching.crawl.extraction.sniffing import BodyFormat, sniff
from protection.vault import hls

# Four hours in half-second pieces, with room to spare.
MAX_SEGMENTS = 40_000
# Faces are large enough at this height, and a taller picture only costs bytes.
ENOUGH_LINES = 1080

_AUDIO_ONLY = re.compile(r"(?:\s*(?:mp4a|ac-3|ec-3|opus|flac)[\w.]*,?)+", re.I)
_PLACEHOLDER = re.compile(r"\$(RepresentationID|Number|Time|Bandwidth|)(?:%0(\d\d?)d)?\$")
_DURATION = re.compile(r"P(?:0+Y)?(?:0+M)?(?:([\d.]+)D)?T?(?:([\d.]+)H)?(?:([\d.]+)M)?(?:([\d.]+)S)?")


@dataclass(frozen=True, slots=True)
class Lock:
    """HLS's plain encryption, whose key the playlist names for every player to fetch. DRM is never opened."""

    key_url: str
    iv: bytes

    def open(self, key: bytes, segment: bytes) -> bytes:
        # A header that the playlist lists before the key is in clear.
        if sniff(segment) is BodyFormat.VIDEO:
            return segment
        try:
            return hls.decrypt(key, self.iv, segment)
        except ValueError:
            raise UnreadableDocument("encrypted_stream") from None


@dataclass(frozen=True, slots=True)
class Segment:
    url: str
    span: tuple[int, int] | None = None  # first and last byte
    lock: Lock | None = None


@dataclass(frozen=True, slots=True)
class Plan:
    segments: tuple[Segment, ...] = ()
    whole: bool = True  # false for a live stream, or where parts were left out
    variant: str | None = None  # another playlist to read in place of this one


def plan_hls(body: bytes, url: str) -> Plan:
    try:
        playlist = m3u8.loads(decode(body, UTF_8)[0])
        if playlist.playlists:
            return Plan(variant=_absolute(max(playlist.playlists, key=_variant_merit).uri, url))
        return _bounded(_hls_segments(playlist, url), playlist.is_endlist)
    except (ValueError, KeyError, IndexError, TypeError, AttributeError, OverflowError, m3u8.ParseError):
        raise UnreadableDocument("bad_manifest") from None


def plan_dash(body: bytes, url: str) -> Plan:
    root = next(elements(body, "", ("{*}MPD",)), None)
    if root is None:
        raise UnreadableDocument("bad_manifest")
    try:
        periods = root.findall("{*}Period")
        # Periods have headers of their own and cannot be joined; the short ones are advertisements.
        period = max(periods, key=lambda period: _seconds(period.get("duration")))
        videos = [found for found in period.iter("{*}Representation") if _is_video(found)]
        if not videos:
            raise UnreadableDocument("no_video")
        best = max(
            videos, key=lambda r: _merit(int(_inherited(r, "height") or 0), int(r.get("bandwidth", 0)))
        )
        if best.getparent().find(".//{*}ContentProtection") is not None:
            raise UnreadableDocument("encrypted_stream")
        seconds = _seconds(period.get("duration") or root.get("mediaPresentationDuration"))
        return _bounded(
            _dash_segments(best, url, seconds), len(periods) == 1 and root.get("type") != "dynamic"
        )
    except (ValueError, ArithmeticError):
        raise UnreadableDocument("bad_manifest") from None


def _bounded(segments: Iterator[Segment], whole: bool) -> Plan:
    taken = tuple(itertools.islice(segments, MAX_SEGMENTS))
    if not taken:
        raise UnreadableDocument("bad_manifest")
    return Plan(taken, whole and len(taken) < MAX_SEGMENTS)


def _absolute(reference: str | None, base: str) -> str:
    url = normalise(reference or "", base)
    if url is None:
        raise UnreadableDocument("bad_manifest")
    return url


def _merit(height: int, bandwidth: int) -> tuple[int, int]:
    return (height if height <= ENOUGH_LINES else -height), bandwidth


def _variant_merit(variant: m3u8.Playlist) -> tuple[bool, int, int]:
    info = variant.stream_info
    height = info.resolution[1] if info.resolution else 0
    return not _AUDIO_ONLY.fullmatch(info.codecs or ""), *_merit(height, info.bandwidth or 0)


def _hls_segments(playlist: m3u8.M3U8, base: str) -> Iterator[Segment]:
    header, position = None, 0
    for segment in playlist.segments:
        section, lock = segment.init_section, _lock(segment, base)
        if section and (section.uri, section.byterange) != header:
            header = (section.uri, section.byterange)
            yield Segment(_absolute(section.uri, base), _hls_span(section.byterange, 0), lock)
        if segment.uri:
            span = _hls_span(segment.byterange, position)
            position = span[1] + 1 if span else 0
            yield Segment(_absolute(segment.uri, base), span, lock)


def _lock(segment: m3u8.Segment, base: str) -> Lock | None:
    key = segment.key
    if key is None or key.method == "NONE":
        return None
    url = normalise(key.uri, base) if key.uri else None
    if key.method != "AES-128" or key.keyformat not in (None, "identity") or url is None:
        raise UnreadableDocument("encrypted_stream")
    return Lock(url, (int(key.iv, 16) if key.iv else segment.media_sequence).to_bytes(hls.KEY_BYTES))


def _hls_span(byterange: str | None, position: int) -> tuple[int, int] | None:
    if not byterange:
        return None
    length, _, offset = byterange.strip('"').partition("@")
    first = int(offset) if offset else position
    return first, first + int(length) - 1


def _seconds(duration: str | None) -> float:
    match = _DURATION.fullmatch(duration or "")
    parts = match.groups("0") if match else ("0",) * 4
    return sum(float(part) * unit for part, unit in zip(parts, (86400, 3600, 60, 1), strict=True))


def _inherited(element: etree._Element, name: str) -> str:
    return element.get(name) or element.getparent().get(name) or ""


def _is_video(representation: etree._Element) -> bool:
    declared = _inherited(representation, "mimeType") or _inherited(representation, "contentType")
    return declared.startswith("video") if declared else bool(_inherited(representation, "height"))


def _dash_segments(representation: etree._Element, base: str, seconds: float) -> Iterator[Segment]:
    template: dict[str, str] = {}
    timeline = listed = None
    for level in [*reversed(list(representation.iterancestors())), representation]:
        if reference := (level.findtext("{*}BaseURL") or "").strip():
            base = _absolute(reference, base)
        if (found := level.find("{*}SegmentTemplate")) is not None:
            template |= found.attrib
            timeline = found.findall("{*}SegmentTimeline/{*}S") or timeline
        if (found := level.find("{*}SegmentList")) is not None:
            listed = found
    if "media" in template:
        yield from _templated(template, timeline, representation, base, seconds)
    elif listed is not None:
        for part in listed.iter("{*}Initialization", "{*}SegmentURL"):
            first, _, last = (part.get("range") or part.get("mediaRange") or "").partition("-")
            url = _absolute(part.get("sourceURL") or part.get("media") or base, base)
            yield Segment(url, (int(first), int(last)) if last else None)
    else:
        yield Segment(base)


def _templated(
    template: dict[str, str],
    timeline: list[etree._Element] | None,
    representation: etree._Element,
    base: str,
    seconds: float,
) -> Iterator[Segment]:
    def filled(pattern: str, number: int = 0, time: int = 0) -> Segment:
        values = {"RepresentationID": representation.get("id"), "Bandwidth": representation.get("bandwidth")}
        values |= {"Number": number, "Time": time, "": "$"}
        return Segment(
            _absolute(_PLACEHOLDER.sub(lambda m: str(values[m[1]]).zfill(int(m[2] or 0)), pattern), base)
        )

    if "initialization" in template:
        yield filled(template["initialization"])
    ticks = seconds * int(template.get("timescale", 1))
    steps = [step.attrib for step in timeline] if timeline else [{"d": template.get("duration", 0), "r": -1}]
    number, time = int(template.get("startNumber", 1)), 0
    for step in steps:
        time, length, repeats = int(step.get("t", time)), int(float(step.get("d", 0))), int(step.get("r", 0))
        for _ in range(repeats + 1 if repeats >= 0 else math.ceil((ticks - time) / length)):
            yield filled(template["media"], number, time)
            number, time = number + 1, time + length
