"""Which kind's examples a reply resembles most: ridge regression on character n-grams.

It is fitted on first use, so the examples are all there is to ship and to improve.
"""

import re
import zlib
from collections.abc import Iterator, Sequence
from functools import cache
from importlib import resources
from unicodedata import normalize

import numpy as np

from takedowns.models import MailKind

# How much each kind's sentences count. A reply of any kind also has a greeting, and often a receipt.
SAY = {
    MailKind.REMOVED: 1.0,
    MailKind.REFUSED: 1.0,
    MailKind.USE_FORM: 1.0,
    MailKind.NEEDS_MORE: 1.0,
    MailKind.ACKNOWLEDGEMENT: 0.7,
    MailKind.OTHER: 0.4,
}
KINDS = list(SAY)
# An example itself scores about 0.6.
LEAST_VOTE = 0.15
MAX_SENTENCES = 60
COLUMNS = 1 << 14
RIDGE = 0.5


def _examples() -> Iterator[tuple[str, MailKind]]:
    for language in ("en", "ja"):
        text = (resources.files(__package__) / "examples" / f"{language}.txt").read_text(encoding="utf-8")
        for kind, lines in re.findall(r"^\[(\w+)\]\n([^[]+)", normalize("NFKC", text), re.MULTILINE):
            yield from ((line, MailKind(kind)) for line in lines.splitlines())


def _grams(sentence: str) -> Iterator[str]:
    """A Japanese character says about as much as three Latin ones."""
    text = re.sub(r"\d+", "0", re.sub(r"https?://[!-~]+", " http ", sentence.lower()))
    words = re.findall(r"[a-z0']+|\?", text)
    yield from map(" ".join, zip(["^", *words], [*words, "$"], strict=True))
    for word in words:
        yield from (f" {word} "[start : start + 4] for start in range(len(word) - 1))
        yield word
    for run in re.findall(r"[^\0-\x7f、。]+", text):
        yield from re.findall(r"[一-龥]", run)
        for size in (2, 3, 4):
            yield from (run[start : start + size] for start in range(len(run) - size + 1))


def _marks(sentences: Sequence[str]) -> np.ndarray:
    rows = np.zeros((len(sentences), COLUMNS), np.float32)
    for row, sentence in zip(rows, sentences, strict=True):
        row[[zlib.crc32(gram.encode()) % COLUMNS for gram in _grams(sentence)]] = 1
    return rows


def _weighted(marks: np.ndarray, rarity: np.ndarray) -> np.ndarray:
    rows = marks * rarity
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1))


@cache
def _fitted() -> tuple[np.ndarray, np.ndarray]:
    sentences, kinds = zip(*_examples(), strict=True)
    marks = _marks(sentences)
    rarity = np.log(len(marks) / (1 + marks.sum(axis=0)))
    rows = _weighted(marks, rarity)
    wanted = np.eye(len(KINDS))[list(map(KINDS.index, kinds))] - 1 / len(KINDS)
    return rarity, rows.T @ np.linalg.solve(rows @ rows.T + RIDGE * np.eye(len(rows)), wanted)


def likeliest(sentences: Sequence[str], *, is_receipt: bool) -> MailKind:
    """One clear sentence outweighs several faint ones. A receipt may go on to say more."""
    rarity, weights = _fitted()
    scores = (_weighted(_marks(sentences[:MAX_SENTENCES]), rarity) @ weights).clip(min=0)
    votes = np.linalg.norm(scores, axis=0) * list(SAY.values())
    votes[KINDS.index(MailKind.ACKNOWLEDGEMENT)] += is_receipt * LEAST_VOTE
    return KINDS[votes.argmax()] if votes.max() >= LEAST_VOTE else MailKind.OTHER
