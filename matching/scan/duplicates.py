"""The same bytes at another address are not analysed again, as long as nothing new could be found in them."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID

from matching.crawl.handoff import AnalysedMedia, Media
from matching.crawl.models import Lap
from matching.crawl.sweep import laps, needs, stored
from matching.digests import content_hash
from matching.models import Location, MatchKind
from matching.models.candidates import BY_PAGE, VIEWABLE
from matching.scan.matches import Match
from matching.search.targets import Targets
from matching.vision.copies import Fingerprint, Frame, frames_from_bytes


@dataclass(frozen=True)
class Duplicate:
    """What the analysis of the earlier file came to."""

    earlier: Media
    frames: list[Frame]
    stored_frames: bytes
    matches: list[Match]

    @property
    def is_video(self) -> bool:
        return bool(self.stored_frames)

    def summary(self, media: Media, watch: Targets) -> AnalysedMedia:
        earlier = self.earlier
        return AnalysedMedia(
            media,
            watch.generation,
            earlier.faces,
            bytes(earlier.fingerprint),
            earlier.partly_searched,
            earlier.digest,
            self.stored_frames,
            earlier.indexed_on,
            faces_skipped=earlier.faces_skipped,
            owes_closer_search=bool(earlier.owes_closer_search),
        )


def short_digest(sha256: str) -> UUID:
    return UUID(sha256[:32])


def needs_pictures(location: Location) -> bool:
    return location.candidate.state in VIEWABLE and not location.candidate.picture_file


def awaiting_pictures(content_hashes: Collection[str]) -> dict[str, list[Match]]:
    """For files that are fetched again after an Undo. No comparison would lead back to these candidates."""
    rows = Location.objects.filter(
        content_hash__in=content_hashes,
        candidate__kind__in=BY_PAGE,
        candidate__state__in=VIEWABLE,
        candidate__picture_file="",
    )
    found = defaultdict(list)
    for content, case_id, kind, score in set(
        rows.values_list("content_hash", "case", "candidate__kind", "candidate__score")
    ):
        found[content].append(Match(case_id, MatchKind(kind), score))
    return found


def _is_behind(earlier: Media, open_laps: list[Lap]) -> bool:
    """A look-up's hits may still be on their way, so what the index or the hashes cover counts too."""
    past = needs.Past.of(earlier)
    missed = [lap for lap in open_laps if needs.missed(lap, past)]
    return any(past.has_face or lap.seeks != Lap.Seeks.FACES for lap in missed)


def among(sha256s: Collection[str], *, by_face: bool = True, hurried: bool = False) -> dict[str, Duplicate]:
    """Call it after reading the targets whose generation the files are to be noted at."""
    known = stored.latest_with([short_digest(each) for each in sha256s])
    open_laps, found = list(laps.in_force()) if known else [], {}
    for sha256 in sha256s:
        earlier = known.get(short_digest(sha256))
        if earlier is None or (by_face and earlier.faces_skipped) or _is_behind(earlier, open_laps):
            continue
        if by_face and earlier.owes_closer_search and not hurried:
            continue
        rows = Location.objects.filter(content_hash=content_hash(sha256)).select_related("candidate")
        latest = {row.case_id: row for row in rows.defer("page_url", "media_url", "candidate__frames")}
        if any(map(needs_pictures, latest.values())):
            continue
        matches = [
            Match(row.case_id, MatchKind(row.candidate.kind), row.candidate.score, seconds=row.seconds)
            for row in latest.values()
        ]
        if earlier.fingerprint:
            frames = [Frame(0, Fingerprint.from_bytes(bytes(earlier.fingerprint)))]
            found[sha256] = Duplicate(earlier, frames, b"", matches)
        elif not earlier.partly_searched and (data := stored.frames_of(earlier)):
            found[sha256] = Duplicate(earlier, frames_from_bytes(data), data, matches)
    return found
