"""Paging for lists. Draw the links with `{% include "paging.html" %}`."""

from __future__ import annotations

from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest

ROWS_A_PAGE = 50

# An endless list is counted only this many pages ahead.
PAGES_AHEAD = 10


def page_of(request: HttpRequest, rows: Any, size: int | None = None) -> Page[Any]:
    return Paginator(rows, size or ROWS_A_PAGE).get_page(request.GET.get("page"))


class _Counted(Paginator):
    def __init__(self, rows: QuerySet[Any], count: int, *, has_more: bool = False) -> None:
        super().__init__(rows, ROWS_A_PAGE)
        self.count, self.has_more = count, has_more


def page_of_counted(request: HttpRequest, rows: QuerySet[Any], count: int) -> Page[Any]:
    """For a list that is costly to count, and that the page has counted already."""
    return _Counted(rows, count).get_page(request.GET.get("page"))


def page_of_endless(request: HttpRequest, rows: QuerySet[Any]) -> Page[Any]:
    """For a list that grows with the whole installation, where counting it would cost more than the page."""
    asked = request.GET.get("page", "")
    number = int(asked) if asked.isdecimal() and len(asked) < 9 else 1
    most = (number + PAGES_AHEAD) * ROWS_A_PAGE
    count = rows.order_by()[:most].count()
    return _Counted(rows, count, has_more=count == most).get_page(number)
