"""Every term that is searched for, decrypted and held in memory. Only new ones are read."""

import threading
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple
from uuid import UUID

from ahocorasick_rs import AhoCorasick

from cases.identity import names
from cases.models import Term
from matching.models import Enrolment, Search
from protection.core.chunking import chunks
from protection.vault import keys


class SearchedTerm(NamedTuple):
    id: int
    case_id: UUID
    text: str


class TermIndex:
    """One pass over a text costs the same however many terms there are."""

    def __init__(self, terms: Mapping[int, SearchedTerm]) -> None:
        self.terms = terms
        by_letters = defaultdict(list)
        for term in terms.values():
            by_letters[names.letters_of(term.text)].append(term)
        self._alike = list(by_letters.values())
        self._automaton = AhoCorasick(list(by_letters))

    def perhaps_in(self, text: str) -> list[SearchedTerm]:
        """Those whose letters it has. `names.around` then says whether they stand there as the term."""
        found = self._automaton.find_matches_as_indexes(names.letters_of(text), overlapping=True)
        return [term for number in {number for number, _start, _end in found} for term in self._alike[number]]


_lock = threading.Lock()
_held: tuple[UUID | None, TermIndex] = None, TermIndex({})


def _brought_up_to_date(index: TermIndex) -> TermIndex:
    wanted = {pk for own in Enrolment.objects.exclude(terms=[]).values_list("terms", flat=True) for pk in own}
    if wanted == index.terms.keys():
        return index
    terms = {pk: term for pk, term in index.terms.items() if pk in wanted}
    for chunk in chunks(wanted - terms.keys()):
        rows = list(Term.objects.filter(pk__in=chunk))
        keys.preload(row.case_id for row in rows)
        terms |= {row.pk: SearchedTerm(row.pk, row.case_id, row.text) for row in rows}
    return TermIndex(terms)


def current() -> TermIndex:
    global _held
    with _lock:
        if (revision := Search.current().revision) != _held[0]:
            _held = revision, _brought_up_to_date(_held[1])
        return _held[1]


def forget() -> None:
    """Drops this process's decrypted copy, so that an erased client's name does not linger in memory."""
    global _held
    with _lock:
        _held = None, TermIndex({})
