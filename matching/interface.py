"""All that `takedowns` uses of this app. What flows the other way is in `matching.hooks`."""

from matching.crawl import renders
from matching.crawl.extraction import (
    BodyFormat,
    Extraction,
    Found,
    MediaKind,
    Purpose,
    UnreadableDocument,
    sniff,
)
from matching.crawl.extraction.links.outward import site_of
from matching.crawl.extraction.links.segments import Plan, Segment
from matching.crawl.extraction.links.signed import is_signed, is_unexpired, signed_again
from matching.crawl.extraction.pages.contacts import PublishedContacts
from matching.crawl.extraction.referrers import referer as referer_from
from matching.crawl.extraction.sandbox.pool import page_text, published_contacts
from matching.crawl.fetching.documents import next_move, page_headers
from matching.crawl.fetching.documents import read as read_document
from matching.crawl.fetching.results import Problem
from matching.crawl.fetching.streams import SegmentJoiner, file_headers, plans
from matching.crawl.fetching.visitor import DirectVisitor, Visitor, entry_cookies
from matching.crawl.handoff import is_barred
from matching.crawl.renders import NO_BROWSER, Rendered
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
from matching.stops.gate import begin_with as begin_stop_with
from matching.stops.gate import catch as catch_stopped
from matching.stops.gate import catch_file, is_stopped, stopped_rows, to_purge
from matching.stops.hashes import stopped as stopped_hashes
from matching.traits import SMALLEST_SIDE, Traits, as_frames, is_picture, picture_traits, video_traits
from matching.vision.copies import Fingerprint, Frame, HashList, KeypointIndex
from matching.watchlist.picked import entry_for_file
from matching.watchlist.resemblance import Appraisal, Appraiser, references_mark
from matching.watchlist.watching import add as watch
from matching.watchlist.watching import unwatch

__all__ = [  # noqa: RUF022 - grouped by subject
    # Visiting a page
    "DirectVisitor",
    "NO_BROWSER",
    "Plan",
    "Problem",
    "Rendered",
    "Segment",
    "SegmentJoiner",
    "Visitor",
    "entry_cookies",
    "file_headers",
    "is_barred",
    "next_move",
    "page_headers",
    "plans",
    "referer_from",
    "renders",
    # Reading what a site served
    "BodyFormat",
    "Extraction",
    "Found",
    "MediaKind",
    "PublishedContacts",
    "Purpose",
    "UnreadableDocument",
    "is_signed",
    "is_unexpired",
    "page_text",
    "published_contacts",
    "read_document",
    "signed_again",
    "site_of",
    "sniff",
    # Recognising a picture or video
    "Appraisal",
    "Appraiser",
    "Fingerprint",
    "Frame",
    "HashList",
    "KeypointIndex",
    "SMALLEST_SIDE",
    "Traits",
    "as_frames",
    "content_hash",
    "is_picture",
    "picture_traits",
    "references_mark",
    "video_traits",
    # Items that may show a minor
    "Bond",
    "HEAD_BYTES",
    "Links",
    "Occurrence",
    "Shown",
    "add_to_stop",
    "begin_stop_with",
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
