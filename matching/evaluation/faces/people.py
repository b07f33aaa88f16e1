"""Reads a folder of people."""

import csv
import hashlib
import io
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from matching.vision import limits
from matching.vision.images.formats import HEAD_BYTES, FormatKind, sniff
from matching.vision.text import decode

GROUPS_FILE = "groups.csv"
KEY_DIGITS = 8


class UnusableFolder(Exception):
    """The message tells the user what to change."""


@dataclass(frozen=True)
class Person:
    # A short hash of their first photo. It survives renaming, and names nobody.
    key: str
    photos: tuple[Path, ...]
    # From `groups.csv`: each column's heading and this person's value.
    groups: Mapping[str, str]


def is_profile(photo: Path) -> bool:
    return "profile" in photo.stem.lower()


def read_people(folder: Path) -> list[Person]:
    if not folder.is_dir():
        raise UnusableFolder(f"{folder} is not a folder.")
    groups = _read_groups(folder / GROUPS_FILE)
    people = []
    for subfolder in _visible(folder):
        if subfolder.is_dir() and (photos := pictures_in(subfolder)):
            key = hashlib.sha256(read_photo(photos[0])).hexdigest()[:KEY_DIGITS]
            people.append(Person(key, tuple(photos), groups.get(subfolder.name, {})))
    if not people:
        raise UnusableFolder(f"{folder} has no subfolder with photos. Give each person a subfolder.")
    return people


def share_of(people: Sequence[Person], share: float) -> list[Person]:
    """A draw by lot that is the same on every machine."""
    return sorted(people, key=lambda person: person.key)[: math.ceil(share * len(people))]


def pictures_in(folder: Path) -> list[Path]:
    """In order of name. Whatever else people leave in folders is passed over."""
    return [path for path in _visible(folder) if path.is_file() and _is_picture(path)]


def read_photo(path: Path) -> bytes:
    """Enough of an oversized file for the analyser to refuse it."""
    with path.open("rb") as file:
        return file.read(min(path.stat().st_size, limits.MAX_IMAGE_BYTES + 1))


def _visible(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith("."))


def _is_picture(path: Path) -> bool:
    with path.open("rb") as file:
        found = sniff(file.read(HEAD_BYTES))
    return found is not None and found.kind is FormatKind.IMAGE


def _read_groups(path: Path) -> dict[str, dict[str, str]]:
    """The first column is the subfolder's name; every other is a way of grouping."""
    if not path.is_file():
        return {}
    if (text := decode(path.read_bytes())) is None:
        raise UnusableFolder(f"{path} cannot be read. Save it again as UTF-8.")
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    try:
        rows = [
            [cell.strip() for cell in row]
            for row in csv.reader(io.StringIO(text, None), delimiter=delimiter)
            if row
        ]
    except csv.Error as error:
        raise UnusableFolder(f"{path} cannot be read: {error}.") from error
    return {
        row[0]: {heading: value for heading, value in zip(rows[0][1:], row[1:], strict=False) if value}
        for row in rows[1:]
    }
