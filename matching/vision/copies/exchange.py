"""Hashes in the text formats of ThreatExchange's tools: PDQ for pictures, vPDQ for videos."""

import csv
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from matching.vision.copies.fingerprints import Fingerprint
from matching.vision.copies.videos import Frame
from matching.vision.text import decode

# Room for 150,000 hashes, and read in a few seconds.
MAX_FILE_BYTES = 10 * 1024**2

_HASH = re.compile(r"(?:0x)?([0-9a-f]{64})")
# What a damaged hash or one of another kind looks like, so that it is never taken for a title.
_NEARLY_A_HASH = re.compile(r"[0-9a-f]{20}|\d[.,]\d+e\+\d\d")
_NUMBER = re.compile(r"\d{1,9}(?:[.,]\d*)?(?:e[+-]?\d{1,2})?")
_COLUMNS = {
    "hash": ("pdq", "pdqhash", "vpdq", "hash", "hex", "ハッシュ"),
    "quality": ("quality", "pdqquality", "品質"),
    "seconds": ("timestamp", "seconds", "秒"),
}
_BINARY = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\xff\xd8\xff", b"\x89PNG", b"%PDF", b"\x1f\x8b")


class HashFileProblem(StrEnum):
    TOO_LARGE = "too_large"
    NOT_TEXT = "not_text"
    EMPTY = "empty"
    NO_HASH = "no_hash"
    SEVERAL_HASHES = "several_hashes"
    BAD_QUALITY = "bad_quality"
    BAD_TIME = "bad_time"
    BAD_LIST = "bad_list"


_MESSAGES = {
    HashFileProblem.TOO_LARGE: f"The file is over {MAX_FILE_BYTES // 1024**2} MB.",
    HashFileProblem.NOT_TEXT: "This is not a text file. Save it as plain text or CSV.",
    HashFileProblem.EMPTY: "The file holds no PDQ hash, which is 64 hexadecimal digits.",
    HashFileProblem.NO_HASH: "There is no PDQ hash, which is 64 hexadecimal digits.",
    HashFileProblem.SEVERAL_HASHES: (
        "There are several hashes. Give each its own line, or head the right column pdq."
    ),
    HashFileProblem.BAD_QUALITY: "The quality must be a whole number from 0 to 100.",
    HashFileProblem.BAD_TIME: "The frame's time must be a number of seconds.",
    HashFileProblem.BAD_LIST: 'A vPDQ list must look like ["hash,quality,seconds", ...].',
}


class InvalidHashFile(ValueError):
    """`problem` and `line` (0 for the file as a whole) let a page say it in the user's language."""

    def __init__(self, problem: HashFileProblem, line: int = 0) -> None:
        super().__init__(f"Line {line}: {_MESSAGES[problem]}" if line else _MESSAGES[problem])
        self.problem = problem
        self.line = line


@dataclass(frozen=True)
class HashFile:
    """Everything in a file, without repeats. Hashes of low quality are there, but are not `usable`."""

    pictures: tuple[Fingerprint, ...]
    videos: tuple[tuple[Frame, ...], ...]


def write_pdq(pictures: Iterable[Fingerprint]) -> str:
    """One hash a line. A bordered picture gives its trimmed hash too, and a featureless one none."""
    hashes = dict.fromkeys(view.upright for picture in pictures for view in picture.watched_views)
    return "".join(f"{pdq.hex()}\n" for pdq in hashes)


def write_vpdq(videos: Iterable[Iterable[tuple[float, Fingerprint]]]) -> str:
    """One video a line, as a JSON list of "hash,quality,seconds"."""
    lists = ([f"{each.pdq.hex()},{each.quality},{max(at, 0):.3f}" for at, each in video] for video in videos)
    return "".join(f"{json.dumps(frames)}\n" for frames in lists if frames)


def read_hashes(data: bytes) -> HashFile:
    """Read any mixture of PDQ lines, vPDQ lines and vPDQ lists. Raises InvalidHashFile."""
    pictures: list[Fingerprint] = []
    videos: list[list[Frame]] = []
    columns: dict[str, int] = {}
    in_video = False
    for number, line in _lines(_decode(data)):
        if re.match(r"(vpdq\W*)?\[\s*[\"\]]", line):
            videos.append(_read_list(line[line.index("[") :], number))
            in_video = False
            continue
        cells = _cells(line)
        if not _NEARLY_A_HASH.search(line):
            # Titles come before the heading and the first hash; a heading may be repeated.
            if (named := _heading(cells)) or not (columns or pictures or videos):
                columns = named or columns
                continue
            raise InvalidHashFile(HashFileProblem.NO_HASH, number)
        seconds, hashed = _read_row(cells, columns, number)
        if seconds is None:
            pictures.append(hashed)
        elif in_video and seconds >= videos[-1][-1].seconds:
            videos[-1].append(Frame(seconds, hashed))
        else:
            videos.append([Frame(seconds, hashed)])
        in_video = seconds is not None
    if not pictures and not any(videos):
        raise InvalidHashFile(HashFileProblem.EMPTY)
    return HashFile(tuple(dict.fromkeys(pictures)), tuple(dict.fromkeys(map(tuple, filter(None, videos)))))


def _decode(data: bytes) -> str:
    if len(data) > MAX_FILE_BYTES:
        raise InvalidHashFile(HashFileProblem.TOO_LARGE)
    if data.startswith(_BINARY) or (text := decode(data)) is None:
        raise InvalidHashFile(HashFileProblem.NOT_TEXT)
    # UTF-16 without its mark is ASCII between zero bytes.
    return re.sub("[\0\x1a\u200b\ufeff]", "", unicodedata.normalize("NFKC", text)).lower()


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Numbered lines with content; a list that is spread over several lines comes as one."""
    lines = enumerate((line.strip() for line in re.split(r"\r\n|\r|\n", text)), 1)
    for number, line in lines:
        if re.match(r"(vpdq\W*)?\[\s*(\"|$)", line):
            parts = [line]
            while "]" not in parts[-1] and (following := next(lines, None)):
                parts.append(following[1])
            yield number, "".join(parts)
        elif line.strip(",;|\t \"'") and not line.lstrip('"').startswith(("#", "//", "```")):
            yield number, line


def _cells(line: str) -> list[str]:
    delimiter = next((mark for mark in "\t;|," if mark in line), None)
    try:
        cells = (
            next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            if delimiter
            else line.split()
        )
    except csv.Error:
        cells = [line]
    if len(cells) == 1 and "," in cells[0]:  # a whole CSV line that a spreadsheet kept in one cell
        cells = cells[0].split(",")
    return [cell.strip(" \"'=") for cell in cells]


def _heading(cells: Sequence[str]) -> dict[str, int]:
    plain = [re.sub(r"[\W_]", "", cell) for cell in cells]
    found = {
        column: plain.index(name)
        for column, names in _COLUMNS.items()
        for name in reversed(names)
        if name in plain
    }
    return found if "hash" in found else {}


def _read_row(cells: list[str], columns: dict[str, int], line: int) -> tuple[float | None, Fingerprint]:
    """The time, if the row is a video's frame, and its hash."""
    named = dict(cell.split("=", 1) for cell in cells if "=" in cell)
    if "hash" in named:
        return None, _fingerprint(named["hash"], named.get("quality", ""), line)
    if max(columns.values(), default=0) > 0:
        named = {column: "".join(cells[place : place + 1]) for column, place in columns.items()}
        seconds = _seconds(named["seconds"], line) if named.get("seconds") else None
        return seconds, _fingerprint(named["hash"], named.get("quality", ""), line)
    # Some tools put the kind of hash before it.
    cells = [re.sub(r"^pdq[ :]+", "", cell) for cell in cells if cell and cell != "pdq"]
    places = [place for place, cell in enumerate(cells) if _HASH.fullmatch(cell)]
    if len(places) != 1:
        raise InvalidHashFile(HashFileProblem.SEVERAL_HASHES if places else HashFileProblem.NO_HASH, line)
    place = places[0]
    if len(cells) == 4 and place in (1, 2) and _NUMBER.fullmatch(cells[0]):
        # vPDQ's C++ tools write frame, quality, hash, time; its Python example swaps the middle two.
        return _seconds(cells[3], line), _fingerprint(cells[place], cells[3 - place], line)
    quality, third = [*cells[place + 1 :], "", ""][:2]
    hashed = _fingerprint(cells[place], quality if _NUMBER.fullmatch(quality.lstrip("-")) else "", line)
    is_frame = place == 0 and _NUMBER.fullmatch(third) and not third.isdigit()
    return (_seconds(third, line) if is_frame else None), hashed


def _read_list(text: str, line: int) -> list[Frame]:
    try:
        triples = [entry.split(",") for entry in json.loads(text)]
    except (ValueError, AttributeError, RecursionError):
        raise InvalidHashFile(HashFileProblem.BAD_LIST, line) from None
    if any(len(triple) != 3 for triple in triples):
        raise InvalidHashFile(HashFileProblem.BAD_LIST, line)
    return [Frame(_seconds(at, line), _fingerprint(pdq, quality, line)) for pdq, quality, at in triples]


def _fingerprint(text: str, quality: str, line: int) -> Fingerprint:
    if not (digits := _HASH.fullmatch(text.strip())):
        raise InvalidHashFile(HashFileProblem.NO_HASH, line)
    # Whoever shares a hash without its quality has already judged it good.
    number = _number(quality.strip() or "100")
    if number is None or number > 100 or not number.is_integer():
        raise InvalidHashFile(HashFileProblem.BAD_QUALITY, line)
    return Fingerprint.from_pdq(bytes.fromhex(digits[1]), int(number))


def _seconds(text: str, line: int) -> float:
    if (seconds := _number(text.strip())) is None:
        raise InvalidHashFile(HashFileProblem.BAD_TIME, line)
    return seconds


def _number(text: str) -> float | None:
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None
