"""Tells scanning that what it compares with has changed. The caller holds `Search.locked()`."""

import uuid

from matching.crawl import handoff
from matching.models import Search


def revise(search: Search) -> None:
    """Every process reloads before its next batch. Enough when something was only taken away."""
    search.revision = uuid.uuid4()
    search.save()


def advance(search: Search, *, watch_list: bool = False, urgent: bool = False) -> None:
    """There is something new to look for, so what was searched before must be searched again."""
    search.generation += 1
    revise(search)
    handoff.mark_stale(search.generation, faceless_too=watch_list)
    if urgent:
        handoff.hurry_stale()
