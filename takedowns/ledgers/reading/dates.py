"""Dates as offices write them. One that can be read in two ways is never guessed."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, timedelta
from enum import StrEnum, auto

from django.db import models
from django.utils.translation import gettext_lazy as _

# Nothing that a ledger records is older, so such a reading is a wrong one.
EARLIEST = date(2000, 1, 1)
_ERAS = {"令和": 2018, "令": 2018, "r": 2018, "平成": 1988, "平": 1988, "h": 1988}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DAY_ZERO = date(1899, 12, 30)
_DIGITS = str.maketrans("〇一二三四五六七八九", "0123456789")
_TENS = re.compile(r"([一二三])?十([一二三四五六七八九])?")
_DASHES = dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2014\u2015\u2212\u30fc"), "-")
# The other calendar's year, as in 2025年(令和7年)4月3日.
_SECOND_YEAR = re.compile(r"\((?:令和|平成|r|h)?\s*(?:\d+|元)年?\)(?=年?\s*\d+\s*月)")
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]*\.?"
_DATE = re.compile(
    rf"""(?<!\d)(?:
        (?:(?<![a-z])(?P<era>{"|".join(_ERAS)})\.?\s*)?
        (?P<a>\d{{1,4}}|元)\s*(?P<mark>[年./\-・])\s*(?P<b>\d{{1,2}})\s*[月./\-・]\s*(?P<c>\d{{1,4}})
      | (?P<day>\d{{1,2}})(?:st|nd|rd|th)?[\s\-/]*(?P<month>{_MONTH})[\s\-/,]*(?P<year>\d{{4}}|\d\d)
      | (?P<month2>{_MONTH})\s*(?P<day2>\d{{1,2}})(?:st|nd|rd|th)?[\s,]+(?P<year2>\d{{4}})
      | ^(?P<packed>20\d{{6}})$
      | ^(?P<serial>[3-6]\d{{4}})(?:[.,]\d+)?$
    )(?!\d)""",
    re.X | re.M,
)
# A date's cell is short. This keeps a pasted essay from being searched.
_LONGEST = 300

Parts = tuple[int, int, int]


class DateOrder(models.TextChoices):
    YMD = "ymd", _("Year, month, day: 25/4/3")
    REIWA = "reiwa", _("Year of Reiwa, month, day: 7.4.3")
    DMY = "dmy", _("Day, month, year: 3/4/2025")
    MDY = "mdy", _("Month, day, year: 4/3/2025")


class DateFault(StrEnum):
    UNREADABLE = auto()
    AMBIGUOUS = auto()
    FUTURE = auto()


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", text[:_LONGEST]).casefold().translate(_DASHES)
    text = _TENS.sub(lambda found: (found[1] or "1") + (found[2] or "0"), text).translate(_DIGITS)
    return _SECOND_YEAR.sub("", text)


def _full_year(digits: str) -> int:
    return int(digits) + 2000 * (len(digits) == 2)


def _in_numbers(found: re.Match[str]) -> dict[str, Parts]:
    first, second, third = found["a"].replace("元", "1"), int(found["b"]), found["c"]
    if found["era"]:
        return {"": (_ERAS[found["era"]] + int(first), second, int(third))}
    if len(first) == 4:
        return {"": (int(first), second, int(third))}
    readings: dict[str, Parts] = {}
    if len(third) < 3:
        readings[DateOrder.YMD] = _full_year(first), second, int(third)
        readings[DateOrder.REIWA] = _ERAS["r"] + int(first), second, int(third)
    if found["mark"] != "年":
        readings[DateOrder.DMY] = _full_year(third), second, int(first)
        readings[DateOrder.MDY] = _full_year(third), int(first), second
    return readings


def _parts(found: re.Match[str]) -> dict[str, Parts]:
    """By the order that gives each. A date that states its own order has the one key ""."""
    if found["a"]:
        return _in_numbers(found)
    if packed := found["packed"]:
        return {"": (int(packed[:4]), int(packed[4:6]), int(packed[6:]))}
    if found["serial"]:
        day = _DAY_ZERO + timedelta(days=int(found["serial"]))
        return {"": (day.year, day.month, day.day)}
    month = _MONTHS.index((found["month"] or found["month2"])[:3]) + 1
    return {"": (_full_year(found["year"] or found["year2"]), month, int(found["day"] or found["day2"]))}


def _readings(text: str) -> list[dict[str, date]]:
    """For each date in the text, the days that it could be."""
    written = []
    for found in _DATE.finditer(_plain(text)):
        days = {}
        for order, parts in _parts(found).items():
            with suppress(ValueError):
                days[order] = date(*parts)
        written.append({order: day for order, day in days.items() if day >= EARLIEST})
    return written


def holds_date(text: str) -> bool:
    return any(_readings(text))


class DateReader:
    """For one file. Its dates that fit only some orders, such as 25/04/2025, settle the order of the rest."""

    def __init__(self, cells: Iterable[str], today: date, order: str = "") -> None:
        self._today, self._written = today, {cell: _readings(cell) for cell in set(cells)}
        self._orders = {order} if order else self._orders_that_fit()

    def _orders_that_fit(self) -> set[str]:
        orders = set(DateOrder.values)
        for written in self._written.values():
            for days in written:
                past = {order for order, day in days.items() if order and day <= self._today}
                orders &= past or orders
        # None fits a file that mixes orders. Then only a date that has one reading is used.
        return orders or set(DateOrder.values)

    def _day(self, readings: dict[str, date]) -> date | DateFault:
        days = {day for order, day in readings.items() if not order or order in self._orders}
        past = {day for day in days if day <= self._today}
        if len(past) > 1:
            return DateFault.AMBIGUOUS
        if past:
            return past.pop()
        return DateFault.FUTURE if days else DateFault.UNREADABLE

    def read(self, cell: str) -> tuple[list[date], DateFault | None]:
        """The days of one of the file's cells, and what was wrong with any other."""
        found = [self._day(readings) for readings in self._written[cell]] or [DateFault.UNREADABLE]
        faults = (each for each in found if isinstance(each, DateFault))
        return [each for each in found if isinstance(each, date)], next(faults, None)
