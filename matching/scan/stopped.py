"""Keeps a file that is part of a stopped item from becoming anybody's candidate."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from uuid import UUID

from matching.occurrences import Occurrence
from matching.scan.matches import Match
from matching.stops import gate


def catch(file: Occurrence, pages: Collection[str], matches: Sequence[Match]) -> bool:
    """It joins the hotline list, as known to each case that it matched, and is never fetched again."""
    cases: list[UUID | None] = [match.case_id for match in matches] or [None]
    return gate.catch(*(replace(file, case_id=case, pages=pages, traced=case is not None) for case in cases))
