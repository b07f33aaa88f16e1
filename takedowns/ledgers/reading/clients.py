"""Whose each row is. Two people in one case is the worse mistake, so a doubt keeps them apart."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache

from cases.casework.filters import folded
from takedowns.ledgers.reading import words
from takedowns.ledgers.reading.lines import LedgerLine, LineRemark, LineUse

# How alike two names under one number must be, to be one client's. Numbers may start again on each sheet.
ALIKE_ON_ONE_SHEET = 0.4
ALIKE_ELSEWHERE = 0.65
# With more names than this, a number is not a client's, and comparing them all would take minutes.
MOST_NAMES_A_NUMBER = 10


def number_key(number: str) -> str:
    """A spreadsheet drops leading zeros when it saves a number again. Hyphens tell 1-11 from 11-1."""
    key = words.plain(number).replace(" ", "").translate(dict.fromkeys(map(ord, "‐–—−ー"), "-"))
    return key.lstrip("0") or key


def name_key(name: str) -> str:
    key = folded(name)
    return key.removesuffix("さん").removesuffix("様") or key or name


def likeness(first: str, second: str) -> float:
    one, other = ("".join(sorted(map(folded, name.replace(",", " ").split()))) for name in (first, second))
    as_written = SequenceMatcher(None, name_key(first), name_key(second))
    return max(as_written.ratio(), SequenceMatcher(None, one, other).ratio())


def _script(name: str) -> str:
    key = name_key(name)
    if key.isascii():
        return "latin"
    return "kana" if all("ぁ" <= letter <= "ゖ" for letter in key) else "other"


@dataclass
class LedgerClient:
    name: str
    number: str
    sheet: int


class ClientSorter:
    """Takes the lines that name a client, in order."""

    def __init__(self, lines: Sequence[LedgerLine]) -> None:
        self.clients: list[LedgerClient] = []
        self._name_key, self._number_key = cache(name_key), cache(number_key)
        self._exact: dict[tuple[str, str], int] = {}
        self._by_number: dict[str, list[int]] = defaultdict(list)
        self._numbers_of: dict[str, dict[str, str]] = defaultdict(dict)
        for line in lines:
            if line.name and line.number:
                self._numbers_of[self._name_key(line.name)].setdefault(
                    self._number_key(line.number), line.number
                )

    def place(self, line: LedgerLine, sheet: int, above: LedgerLine | None) -> None:
        name = self._name_key(line.name)
        if not line.number and above and name == self._name_key(above.name):
            line.client, line.number = above.client, above.number
            return
        if not line.number and len(self._numbers_of[name]) > 1:
            line.use = LineUse.WHICH_CLIENT
            return
        line.number = line.number or next(iter(self._numbers_of[name].values()), "")
        number = self._number_key(line.number)
        if not name and above and number == self._number_key(above.number):
            line.client = above.client
        elif name and (number, name) in self._exact:
            line.client = self._exact[number, name]
        else:
            line.client = self._exact[number, name] = self._first_met(line, sheet, number)
        assert line.client is not None
        client = self.clients[line.client]
        client.name, client.sheet = client.name or line.name, sheet
        line.name = line.name or client.name

    def _first_met(self, line: LedgerLine, sheet: int, number: str) -> int:
        others = self._by_number[number][-MOST_NAMES_A_NUMBER:] if number else []
        for place in reversed(others):
            client = self.clients[place]
            if not line.name or not client.name:
                return place
            if self._is_spelling_of(line.name, client, sheet):
                line.remark(LineRemark.OTHER_SPELLING, client.name)
                return place
        if others:
            line.remark(LineRemark.SHARED_NUMBER, self.clients[others[-1]].name)
        self._by_number[number].append(len(self.clients))
        self.clients.append(LedgerClient(line.name, line.number, sheet))
        return len(self.clients) - 1

    @staticmethod
    def _is_spelling_of(name: str, client: LedgerClient, sheet: int) -> bool:
        if client.sheet != sheet:
            return likeness(name, client.name) >= ALIKE_ELSEWHERE
        if _script(name) != _script(client.name):
            return True  # such as a name and its reading, which cannot be compared
        # Any two names in Latin letters share some.
        return likeness(name, client.name) >= (ALIKE_ELSEWHERE if name.isascii() else ALIKE_ON_ONE_SHEET)
