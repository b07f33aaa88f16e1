"""HLS and DASH: from a manifest to the pieces that, joined, are one video file."""

import itertools
import math
import re
from collections.abc import Iterator

import m3u8
from lxml import etree

from matching.crawl.extraction.charsets import UTF_8, decode
from matching.crawl.extraction.feeds import elements
from matching.crawl.extraction.links.segments import Lock, Plan, Segment
from matching.crawl.extraction.normalisation import normalise
from matching.crawl.extraction.results import UnreadableDocument
from protection.vault import hls

# Four hours in half-second pieces, with room to spare.
MAX_SEGMENTS = 40_000
# Faces are large enough when the shorter side has this many, and a larger picture only costs bytes.
ENOUGH_LINES = 1080
MAX_VARIANTS = 8

_AUDIO_ONLY = re.compile(r"(?:\s*(?:mp4a|ac-3|ec-3|opus|flac)[\w.]*,?)+", re.I)
_PLACEHOLDER = re.compile(r"\$(RepresentationID|Number|Time|Bandwidth|)(?:%0(\d\d?)d)?\$")
_DURATION = re.compile(r"P(?:0+Y)?(?:0+M)?(?:([\d.]+)D)?T?(?:([\d.]+)H)?(?:([\d.]+)M)?(?:([\d.]+)S)?")


def plan_hls(body: bytes, url: str) -> Plan:
    try:
        playlist = m3u8.loads(decode(body, UTF_8)[0])
        if playlist.playlists:
            ranked = sorted(playlist.playlists, key=_variant_merit, reverse=True)[:MAX_VARIANTS]
            best, *others = [each for each in ranked if each is ranked[0] or _variant_merit(each)[0]]
            spare = filter(None, (normalise(each.uri or "", url) for each in others))
            return Plan(variant=_absolute(best.uri, url), other_variants=tuple(spare))
        return _bounded(_hls_segments(playlist, url), playlist.is_endlist)
    except (ValueError, KeyError, IndexError, TypeError, AttributeError, OverflowError, m3u8.ParseError):
        raise UnreadableDocument("bad_manifest") from None


def plan_dash(body: bytes, url: str) -> Plan:
    root = next(elements(body, "", ("{*}MPD",)), None)
    if root is None:
        raise UnreadableDocument("bad_manifest")
    try:
        periods = root.findall("{*}Period")
        # Only periods with one header can be joined. Of such runs, the shorter ones are advertisements.
        runs: dict[Segment, list[tuple[etree._Element, float]]] = {}
        for period, seconds in zip(periods, _lengths(root, periods), strict=True):
            if (best := _best_video(period)) is not None:
                header = next(_dash_segments(best, url, seconds), Segment(url))
                runs.setdefault(header, []).append((best, seconds))
        if not runs:
            raise UnreadableDocument("no_video")
        run = max(runs.values(), key=lambda run: sum(seconds for _, seconds in run))
        if any(best.getparent().find(".//{*}ContentProtection") is not None for best, _ in run):
            raise UnreadableDocument("encrypted_stream")
        segments = (each for best, seconds in run for each in _dash_segments(best, url, seconds))
        plan = _bounded(segments, len(run) == len(periods) and root.get("type") != "dynamic")
        return Plan(tuple(dict.fromkeys(plan.segments)), plan.whole)
    except (ValueError, ArithmeticError):
        raise UnreadableDocument("bad_manifest") from None


def _lengths(root: etree._Element, periods: list[etree._Element]) -> Iterator[float]:
    """A period may give its length, or only its start, or neither."""
    ends = [period.get("start") for period in periods[1:]] + [root.get("mediaPresentationDuration")]
    start = 0.0
    for period, end in zip(periods, ends, strict=False):
        start = _seconds(period.get("start")) or start
        length = _seconds(period.get("duration")) or max(0, _seconds(end) - start) or _listed_seconds(period)
        yield length
        start += length


def _listed_seconds(period: etree._Element) -> float:
    for holder in period.iter("{*}SegmentTemplate", "{*}SegmentList"):
        ticks = sum(float(s.get("d", 0)) * (abs(int(s.get("r", 0))) + 1) for s in holder.iter("{*}S"))
        if ticks := ticks or float(holder.get("duration", 0)) * len(holder.findall("{*}SegmentURL")):
            return ticks / int(holder.get("timescale", 1))
    return 0


def _best_video(period: etree._Element) -> etree._Element | None:
    def merit(video: etree._Element) -> tuple[int, int]:
        return _merit(*(int(_inherited(video, name) or 0) for name in ("width", "height", "bandwidth")))

    return max(filter(_is_video, period.iter("{*}Representation")), key=merit, default=None)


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


def _merit(width: int, height: int, bandwidth: int) -> tuple[int, int]:
    lines = min(width or height, height)
    return (lines if lines <= ENOUGH_LINES else -lines), bandwidth


def _variant_merit(variant: m3u8.Playlist) -> tuple[bool, int, int]:
    info = variant.stream_info
    width, height = info.resolution or (0, 0)
    return not _AUDIO_ONLY.fullmatch(info.codecs or ""), *_merit(width, height, info.bandwidth or 0)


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
