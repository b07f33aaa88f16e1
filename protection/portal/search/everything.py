"""One search through the cases, notices, sites and findings that a person may see."""

import re
import unicodedata

from django.db.models import Q, Value
from django.db.models.functions import Replace
from django.urls import reverse
from django.utils.translation import gettext as _

from cases.casework import filters
from cases.models import Case
from protection.audit import listings
from protection.core.links import MAX_URL_LENGTH
from protection.core.refusals import Refused
from protection.portal.search import addresses
from protection.portal.search.hits import MOST_HITS, HitKind, SearchHit, SearchResults
from protection.staff.models import Staff
from protection.staff.roles import Role
from protection.vault import keys
from takedowns.models import Finding, Notice

# One group of a notice's reference is four characters. Fewer than three are in too many.
SHORTEST_PART = 3
# As it stands among other words, such as in the subject of a reply.
_NOTICE_REFERENCE = re.compile(r"(?<![A-Z0-9])[A-Z0-9]{4}-[A-Z0-9]{4}-[A-Z0-9]{4}(?![A-Z0-9])")


def _cases(staff: Staff, text: str) -> list[SearchHit]:
    visible, typed = Case.objects.visible_to(staff), filters.folded(text)
    found = filters.matching(visible.order_by("-created_at", "pk"), text)
    numbers = filters.old_numbers(visible.filter(pk__in=found) if len(found) <= MOST_HITS else visible)
    # A short number is part of many longer ones, which must not crowd it out.
    numbered = {pk for pk, number in numbers.items() if filters.folded(number) == typed}
    ids = sorted(found, key=lambda pk: pk not in numbered)[: MOST_HITS + 1]
    return [
        SearchHit(
            HitKind.CASE,
            case.pk,
            reverse("cases:detail", args=[case.pk]),
            case.display_name,
            " · ".join(filter(None, [case.get_state_display(), numbers.get(case.pk)])),
            case,
            typed == filters.folded(case.reference) or case.pk in numbered,
        )
        for case in visible.filter(pk__in=ids).order_by("-created_at", "pk")
    ]


def _notices(staff: Staff, text: str) -> list[SearchHit]:
    quoted = _NOTICE_REFERENCE.findall(unicodedata.normalize("NFKC", text).upper())
    wanted, typed = Q(reference__in=quoted), filters.folded(text).upper()
    if len(typed) >= SHORTEST_PART and typed.isascii() and typed.isalnum():
        wanted |= Q(plain__contains=typed)
    rows = Notice.objects.visible_to(staff).alias(plain=Replace("reference", Value("-"), Value("")))
    found = list(
        rows.filter(wanted).select_related("case", "recipient").defer("frozen", "answers")[: MOST_HITS + 1]
    )
    keys.preload(notice.case_id for notice in found)
    return [
        SearchHit(
            HitKind.NOTICE,
            notice.pk,
            reverse("takedowns:notice", args=[notice.pk]),
            " · ".join(
                filter(None, [notice.reference, notice.recipient.name if notice.recipient else notice.host])
            ),
            notice.get_state_display(),
            notice.case,
            notice.reference in quoted or typed == notice.reference.replace("-", ""),
        )
        for notice in found
    ]


def find(staff: Staff, text: str) -> SearchResults:
    """The cases that it shows go on record, and the text never does."""
    if len(text) > MAX_URL_LENGTH:
        raise Refused("too_long", _("That is too long to search for. Give one name, reference or address."))
    text, results = "".join(c for c in text if c.isprintable() or c.isspace()).strip(), SearchResults()
    if not filters.folded(text) or not staff.has_role(Role.CASEWORKER):
        return results
    # No name holds a scheme, and comparing them all is the larger part of the work.
    if "://" not in text:
        results.add(_cases(staff, text))
    results.add(_notices(staff, text))
    if not any(hit.exact for hit in results.hits):
        addresses.add_to(results, Finding.objects.visible_to(staff), text)
    shown = [hit.case.pk for hit in results.hits]
    keys.preload(shown)
    listings.record("cases.listed", shown, actor=staff, count=len(results.hits), searched=True)
    return results
