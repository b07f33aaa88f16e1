"""Lists of addresses that staff paste or upload. Nothing is fetched until they have seen the preview."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from itertools import chain, compress

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from cases import minors
from cases.access import changed
from cases.casework import long_actions
from cases.models import Case
from protection.core import links
from protection.core.refusals import Conflict, Refused
from protection.staff.models import Staff
from takedowns import access
from takedowns.findings import actions
from takedowns.findings.actions import NewLocation
from takedowns.findings.address_lists import Line, Outcome, read
from takedowns.findings.in_steps import opening
from takedowns.models import Import

# A preview that nobody confirmed.
KEPT_FOR = timedelta(days=1)
# While a request opens the parts itself, the job is only there in case that request dies.
JOB_WAITS = timedelta(minutes=1)


@dataclass(frozen=True)
class ImportBegun:
    opened: int
    # Addresses that were left to the job.
    waiting: int


def _offered(line: Line) -> list[NewLocation]:
    return [line.location_with(url) for url in line.choices] or [line.location]


def _judged(case: Case, lines: Sequence[Line]) -> Iterator[Line]:
    known = set(case.findings.filter(retracted_at=None).values_list("page_key", "media_key"))
    anchorless = actions.keys_without_anchors(case)
    for keys in (known, anchorless):
        keys |= {(page_key, "") for page_key, _media_key in keys}  # a page whose files were picked
    stopped = actions.stopped_among(location for line in lines for location in _offered(line))
    earlier: set[tuple[str, str]] = set()
    for line in lines:
        if not line.page_url:
            yield line
            continue
        offered = _offered(line)
        keys_offered = [location.keys for location in offered]
        fresh = [key not in known and key not in earlier for key in keys_offered]
        if any(not stopped.isdisjoint((each.page_url, each.media_url)) for each in offered):
            yield Line(line.row, Outcome.STOPPED)
        elif not all(fresh):
            # One reading is there already, so the others are added only if staff ask for them.
            outcome = Outcome.KNOWN if earlier.isdisjoint(keys_offered) else Outcome.REPEATED
            yield replace(line, outcome=outcome, choices=list(compress(line.choices, fresh)))
        elif anchorless and not line.choices and actions.without_anchors(line.location).keys in anchorless:
            yield replace(line, outcome=Outcome.KNOWN, choices=[line.page_url])
        else:
            yield line
        if line.outcome == Outcome.NEW:
            earlier.add(keys_offered[0])


def preview(case: Case, data: bytes | str, name: str = "", *, actor: Staff) -> Import:
    lines = [asdict(line) for line in _judged(case, read(data, name))]
    with transaction.atomic():
        case = access.working(case, actor)
        Import.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()
        made = Import.objects.create(case=case, lines=lines)
        changed("findings.previewed", case, actor, made, rows=len(lines))
    return made


def lines_of(waiting: Import) -> list[Line]:
    return [Line(**line) for line in waiting.lines]


def _taken(line: Line, chosen: Collection[str] | None) -> list[NewLocation]:
    if chosen is None:
        return [line.location] if line.outcome == Outcome.NEW else []
    return [line.location_with(url) for url in chosen]


def _sorted_out(
    waiting: Import, may_be_minor: Collection[int], chosen: Mapping[int, Collection[str]]
) -> tuple[list[NewLocation], set[str]]:
    """What is to be opened, and the addresses to stop."""
    lines = dict(enumerate(lines_of(waiting)))
    if not all(place in lines and lines[place].page_url for place in may_be_minor):
        raise Refused("no_such_line", _("A line that was marked as a possible minor holds no address."))
    if not all(place in lines and set(urls) <= set(lines[place].choices) for place, urls in chosen.items()):
        raise Refused("no_such_choice", _("An address was chosen that its line does not offer."))
    taken = {place: _taken(line, chosen.get(place)) for place, line in lines.items()}
    marked = [location for place in may_be_minor for location in taken[place] or _offered(lines[place])]
    doubtful = {url for location in marked for url in location.item_urls}
    whole = set(map(links.without_anchor, doubtful))
    cleared = [
        location
        for location in chain.from_iterable(taken.values())
        if whole.isdisjoint(map(links.without_anchor, (location.page_url, location.media_url)))
    ]
    return cleared, doubtful


def begin(
    waiting: Import,
    may_be_minor: Collection[int],
    *,
    actor: Staff,
    chosen: Mapping[int, Collection[str]] | None = None,
    rest_at: datetime | None = None,
) -> ImportBegun:
    """`may_be_minor` holds places in the preview. Those are stopped at once, and never fetched.

    `chosen` holds the addresses taken from a line's choices, by its place. Without, only a new line is added.
    """
    cleared, doubtful = _sorted_out(waiting, may_be_minor, chosen or {})
    parts = opening.cut(waiting.case, cleared, waiting.pk)
    with transaction.atomic():
        case = access.working(waiting.case, actor)
        if not Import.objects.filter(pk=waiting.pk).delete()[0]:
            raise Conflict("already_imported", _("This list has already been imported."))
        if doubtful:
            minors.stop(case, doubtful, actor=actor)
        begun = ImportBegun(
            opening.begin(case, parts, rest_at=rest_at), max(0, len(cleared) - opening.ROWS_A_STEP)
        )
        changed("findings.imported", case, actor, waiting, stopped=len(may_be_minor), **asdict(begun))
    return begun


def confirm(
    waiting: Import,
    may_be_minor: Collection[int],
    *,
    actor: Staff,
    chosen: Mapping[int, Collection[str]] | None = None,
) -> int:
    """As `begin`, but it returns only when the list is done or work has stopped. Gives the count opened."""
    begun = begin(waiting, may_be_minor, actor=actor, chosen=chosen, rest_at=timezone.now() + JOB_WAITS)
    if not begun.waiting:
        return begun.opened
    case = waiting.case
    opening.work_through(case, opening.waiting(case).filter(batch=waiting.pk), long_actions.Steps())
    return begun.opened + opening.opened_later(case, waiting.pk)
