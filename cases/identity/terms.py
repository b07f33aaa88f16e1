"""The client's personal details that may be posted with the images: a name, a school, a handle."""

from collections.abc import Iterable
from typing import NamedTuple

from django.db import transaction
from django.utils.translation import gettext as _

from cases import hooks
from cases.access import changed, locked_for
from cases.identity import names, searchable_terms
from cases.models import Case, ConsentKind, Term, TermState
from protection.core.refusals import Conflict, Refused
from protection.staff.models import Staff

MAX_TERMS = 50
MAX_CHARACTERS = 100
# Terms are kept while the client has not withdrawn both.
CONSENTS = (ConsentKind.REMOVAL, ConsentKind.SEARCH)


class NewTerm(NamedTuple):
    text: str
    search: bool = False


def _checked(terms: Iterable[NewTerm]) -> list[NewTerm]:
    distinct: dict[str, NewTerm] = {}
    for term in terms:
        text = " ".join("".join(c for c in term.text if c.isprintable() or c.isspace()).split())
        if len(text) > MAX_CHARACTERS:
            raise Refused(
                "term_too_long", _("A term has up to %(count)d characters.") % {"count": MAX_CHARACTERS}
            )
        if not names.is_long_enough(text):
            raise Refused(
                "term_too_short",
                _("“%(text)s” is so short that it would be found on any page.") % {"text": text},
            )
        if term.search:
            searchable_terms.check(text)
        first = distinct.get(names.letters_of(text), NewTerm(text))
        distinct[names.letters_of(text)] = NewTerm(first.text, first.search or term.search)
    if len(distinct) > MAX_TERMS:
        raise Refused("too_many_terms", _("A case has up to %(count)d terms.") % {"count": MAX_TERMS})
    return list(distinct.values())


@transaction.atomic
def replace(case: Case, terms: Iterable[NewTerm], *, actor: Staff) -> list[Term]:
    """Emptying the list needs no consent. A term that stays keeps its approval."""
    case, wanted = locked_for(case, actor), _checked(terms)
    if wanted and not any(map(case.has_consent, CONSENTS)):
        raise Conflict("consent_needed", _("The client has not agreed to removal requests."))
    if any(term.search for term in wanted) and not case.has_consent(ConsentKind.SEARCH):
        raise Conflict("consent_needed", _("The client has not agreed to the search."))
    before = {NewTerm(term.text, term.state != TermState.MARKING): term for term in case.terms.all()}
    if list(before) != wanted:
        kept = {(names.letters_of(text), search): row for (text, search), row in before.items()}
        rows = [
            kept.get((names.letters_of(text), search))
            or Term(case=case, search=search, requested_by=actor if search else None)
            for text, search in wanted
        ]
        case.terms.exclude(pk__in=[row.pk for row in rows if row.pk]).delete()
        for position, (row, term) in enumerate(zip(rows, wanted, strict=True)):
            row.text, row.position = term.text, position
            row.save()
        hooks.terms_changed(case)
        hooks.search_changed(case)
        changed("terms.changed", case, actor, terms=len(wanted))
    return list(case.terms.all())


def to_mark(case: Case) -> list[str]:
    """What checks look for on the pages of the case's findings."""
    texts = [term.text for term in case.terms.all()]
    return texts if texts and case.has_consent(ConsentKind.REMOVAL) else []


def forget(case: Case) -> None:
    """For a case that the caller holds."""
    hooks.terms_withdrawn(case)
    if case.terms.exists():
        hooks.terms_ending(case)
        case.terms.all().delete()
        hooks.terms_changed(case)
