"""All that `takedowns` uses of this app. What flows the other way is in `matching.hooks`."""

from matching.crawl.extraction import (
    BodyFormat,
    Extraction,
    MediaKind,
    UnreadableDocument,
    decode,
    extract,
    sniff,
)
from matching.crawl.extraction.markup import parse as parse_html
from matching.crawl.extraction.playlists import plan_dash, plan_hls
from matching.crawl.extraction.walls import THIN_CHARACTERS, wall_in
from matching.crawl.sources.approvals import propose_source
from matching.digests import content_hash
from matching.hooks import Confirmation
from matching.models import Watched
from matching.occurrences import HEAD_BYTES, Bond, Links, Occurrence, Shown, digests_of
from matching.review.exposure import count_reveal
from matching.review.follow_up import denied_by_client
from matching.review.locations import confirmed as confirmed_locations
from matching.review.locations import files_of
from matching.review.reopening import retract_places
from matching.review.viewing import Clarity, draw
from matching.search.enrolment import may_list, may_watch
from matching.stops.gate import add as add_to_stop
from matching.stops.gate import catch as catch_stopped
from matching.stops.gate import catch_file, is_stopped, stopped_rows, to_purge
from matching.stops.hashes import stopped as stopped_hashes
from matching.traits import Traits, as_frames, is_picture, picture_traits, video_traits
from matching.vision.copies import Fingerprint, Frame, HashList, KeypointIndex
from matching.watchlist.picked import entry_for_file
from matching.watchlist.watching import add as watch
from matching.watchlist.watching import unwatch

__all__ = [  # noqa: RUF022 - grouped by subject
    # Reading what a site served
    "BodyFormat",
    "Extraction",
    "MediaKind",
    "THIN_CHARACTERS",
    "UnreadableDocument",
    "decode",
    "extract",
    "parse_html",
    "plan_dash",
    "plan_hls",
    "sniff",
    "wall_in",
    # Recognising a picture or video
    "Fingerprint",
    "Frame",
    "HashList",
    "KeypointIndex",
    "Traits",
    "as_frames",
    "content_hash",
    "is_picture",
    "picture_traits",
    "video_traits",
    # Items that may show a minor
    "Bond",
    "HEAD_BYTES",
    "Links",
    "Occurrence",
    "Shown",
    "add_to_stop",
    "catch_file",
    "catch_stopped",
    "digests_of",
    "is_stopped",
    "stopped_hashes",
    "stopped_rows",
    "to_purge",
    # Searching for what was found
    "Watched",
    "entry_for_file",
    "may_list",
    "may_watch",
    "propose_source",
    "unwatch",
    "watch",
    # What review decided, and how staff are shown a file
    "Clarity",
    "Confirmation",
    "confirmed_locations",
    "count_reveal",
    "denied_by_client",
    "draw",
    "files_of",
    "retract_places",
]
