"""Paging for lists. Draw the links with `{% include "paging.html" %}`."""

from __future__ import annotations

from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest

ROWS_A_PAGE = 50

# An endless list is counted only this many pages ahead.
PAGES_AHEAD = 10


def page_of(request: HttpRequest, rows: Any, size: int = ROWS_A_PAGE) -> Page[Any]:
    return Paginator(rows, size).get_page(request.GET.get("page"))


class _Endless(Paginator):
    def __init__(self, rows: QuerySet[Any], most: int) -> None:
        super().__init__(rows, ROWS_A_PAGE)
        self.count = rows.order_by()[:most].count()
        self.has_more = self.count == most


def page_of_endless(request: HttpRequest, rows: QuerySet[Any]) -> Page[Any]:
    """For a list that grows with the whole installation, where counting it would cost more than the page."""
    asked = request.GET.get("page", "")
    number = int(asked) if asked.isdecimal() and len(asked) < 9 else 1
    return _Endless(rows, (number + PAGES_AHEAD) * ROWS_A_PAGE).get_page(number)
