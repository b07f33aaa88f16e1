"""What a visit adds to a finding's memory, and what the memory adds to the next visit."""

from dataclasses import replace

from matching.interface import Rendered, is_signed, site_of
from takedowns.checks import redirects, site_control
from takedowns.checks.fetching import Fetched, ResponseKind
from takedowns.checks.page_visit import PageVisit
from takedowns.models import Reason
from takedowns.models.memory import Memory
from takedowns.sites import cdns, hosts

MAX_HOMES = 6
MAX_PAGE_MEDIA = 200


def look_where_it_was(
    visit: PageVisit, memory: Memory, own: str, drawing: Rendered | None
) -> list[Reason | None]:
    """Goes no further than it takes to find the document that names the file. Gives each one's doubt."""
    doubts = []
    drawn_at = redirects.new_address(visit.url, drawing.url) if drawing else ""
    for url in dict.fromkeys((drawn_at, memory.moved_to)):
        if not visit.shows(own) and url not in ("", visit.page.landed):
            doubts.append(visit.open_remembered(url, is_page=True).doubt)
    if not visit.shows(own):
        visit.open_frames()
    if visit.wanted and not visit.shows(own):
        visit.open_viewers(memory.places, drawing)
    for url in memory.places:
        if not visit.offer_of(own) and all(frame.url != url for frame in visit.frames):
            doubt = visit.open_remembered(url, is_page=False).doubt
            doubts.append(None if is_signed(url) or doubt is Reason.SCRIPTED else doubt)
    return doubts


def surroundings(visit: PageVisit, memory: Memory, file: Fetched, *, is_drawn: bool) -> Memory:
    direct = [each for each in (*visit.pages, file) if hosts.host_of(each.landed) == hosts.host_of(each.url)]
    answers = {hosts.host_of(each.url): each.response for each in direct if each.response}
    shown = [url for url, offer in visit.offers.items() if offer.found.content and offer.on_page]
    if visit.page.answer is ResponseKind.GONE or not shown or (memory.drawn and not is_drawn):
        shown = list(memory.page_media)
    return replace(
        memory,
        page_media=tuple(shown[:MAX_PAGE_MEDIA]),
        servers={**memory.servers, **{host: answer.address for host, answer in answers.items()}},
        cdns={**memory.cdns, **{host: cdns.in_headers(a.headers) for host, a in answers.items()}},
    )


def homes(visit: PageVisit, memory: Memory, *answers: Fetched) -> Memory:
    """How each host's home page answers while the item is up, for comparing once it seems to be gone."""
    known = dict(memory.homes)
    for url in {site_control.home_of(each.url) for each in answers} - known.keys():
        home = visit.aside(url)
        if home.response and home.doubt is not Reason.SITE_FAULT:
            known[url] = site_control.outline(home)
    return replace(memory, homes=dict(list(known.items())[-MAX_HOMES:]))


def where_shown(visit: PageVisit, memory: Memory, file: Fetched) -> Memory:
    offer = visit.offer_of(file.url) if visit.shows(file.url) else None
    document = offer.document if offer else None
    is_page = document is not None and any(document.response is each.response for each in visit.pages)
    places = (document.url,) if document and not is_page else ()
    shown_on = document if document and is_page else visit.pages[-1]
    frames = {site_of(url) for page in visit.pages for url in page.content.frames}
    return replace(
        memory,
        embedded=document is not None or bool(memory.embedded and not offer),
        places=places if offer else memory.places,
        moved_to=redirects.new_address(visit.url, shown_on.landed) if offer else memory.moved_to,
        other_frames=tuple(sorted(frames - set(map(site_of, (visit.url, *places))))),
    )
