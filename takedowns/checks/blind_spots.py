"""Why a visitor may be shown something that a visit was not. While any of these holds, nothing is removed."""

import time

from matching.interface import Rendered, is_signed, is_unexpired, site_of
from takedowns.checks.fetching import Fetched, ResponseKind, doubt_in
from takedowns.checks.page_visit import PageVisit
from takedowns.models import Reason
from takedowns.models.memory import Memory

# With no picture, no link and less text than this, a page's scripts may be all that it is.
BARE_CHARACTERS = 200


def is_bare(visit: PageVisit) -> bool:
    content = visit.page.content
    is_thin = content.characters < BARE_CHARACTERS and not content.has_content and not content.links
    return (content.has_scripts and is_thin) or any(frame.doubt is Reason.SCRIPTED for frame in visit.frames)


def scripts_matter(visit: PageVisit, memory: Memory) -> bool:
    page = visit.page
    if page.answer is ResponseKind.GONE:
        # Some applications are served with this status for every address.
        return visit.has_scripts and (bool(memory.drawn) or is_bare(visit))
    return visit.has_scripts and not page.sent_home and page.doubt in (None, Reason.SCRIPTED)


def in_scripts(visit: PageVisit, memory: Memory, rendered: Rendered) -> Reason | None:
    """For a page whose scripts matter."""
    was_named = memory.embedded or not visit.wanted
    if rendered.problem == "no_browser":
        # A source that never named the file would not name a new address for it either.
        return None if was_named and not is_bare(visit) else Reason.NO_BROWSER
    if rendered.problem:
        return Reason.BROWSER_FAILED
    if memory.embedded is False and not memory.drawn:
        return Reason.SCRIPTED
    faults = set(rendered.faults) - set(memory.faults)
    if (memory.drawn and faults) or (is_bare(visit) and site_of(rendered.url) in faults):
        return Reason.SITE_FAULT
    doubt = None if visit.wanted and visit.shows(visit.wanted) else doubt_in(rendered.found)
    return None if doubt is Reason.SCRIPTED and memory.drawn else doubt


def in_frames(visit: PageVisit, memory: Memory) -> Reason | None:
    """Frames that were there beside the item, from other sites, are advertisements and may fail."""
    if visit.frames_left_out and not visit.offer_of(visit.wanted) and (memory.places or not memory.embedded):
        return Reason.TOO_MANY
    telling = (frame for frame in visit.frames if site_of(frame.url) not in memory.other_frames)
    return next((frame.doubt for frame in telling if frame.doubt not in (None, Reason.SCRIPTED)), None)


def in_file(visit: PageVisit, memory: Memory, file: Fetched, doubt: Reason | None) -> Reason | None:
    """`doubt` is what the answer to the finding's own address would mean if it were not signed."""
    if doubt is Reason.SCRIPTED and file.digest == visit.page.digest:
        return None  # an application's shell is served for every address, and is judged as the page
    if doubt not in (None, Reason.REFUSED) or not (is_signed(file.url) or visit.fresh_links(file.url)):
        return doubt
    if offer := visit.offers.get(file.url):
        # A site's own link is as fresh as any. One that a poster pasted in may be long dead.
        is_own = site_of(offer.document.landed if offer.document else visit.url) == site_of(file.url)
        return doubt if is_own or is_unexpired(file.url, time.time()) else Reason.LINK_EXPIRED
    # A link that has expired says nothing. The page that used to hand them out is asked instead.
    gave_links = bool(visit.wanted) and (memory.embedded is not False or memory.drawn)
    return None if gave_links else Reason.LINK_EXPIRED
