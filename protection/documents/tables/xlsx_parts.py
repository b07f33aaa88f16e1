"""The XML inside an xlsx file, read as a stream and within one budget, whatever the file claims."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NoReturn
from xml.parsers import expat

from django.utils.translation import gettext as _

from protection.core.refusals import Refused
from protection.documents.tables.rows import USUAL_LIMITS, TableLimits

MAX_UNPACKED_BYTES = USUAL_LIMITS.unpacked_bytes
_CHUNK_BYTES = 1 << 20
# Formatting a column writes one of these for every row. They are dropped unparsed, which is far quicker.
_BLANK_CELL = re.compile(rb'<c r="[^<>/]*+/>')
_BLANK_ROW = re.compile(rb'<row r="[^<>/]*+(?:/>|></row>)')

# Its name without a prefix, its attributes, and the text directly inside it.
Element = tuple[str, dict[str, str], str]


@dataclass(frozen=True)
class Relation:
    kind: str
    target: str


def too_large() -> Refused:
    detail = _(
        "The workbook holds too many cells or too much text. Formatted blank cells count too. "
        "Copy the rows that you need into a new workbook, or save it as CSV."
    )
    return Refused("file_too_large", detail)


class Package:
    def __init__(self, data: bytes, limits: TableLimits = USUAL_LIMITS) -> None:
        self.limits = limits
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        self._names = set(self._archive.namelist())
        self._steps = self._bytes = 0
        if sum(entry.file_size for entry in self._archive.infolist()) > limits.unpacked_bytes:
            raise too_large()

    def spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > self.limits.steps:
            raise too_large()

    def elements(self, path: str) -> Iterator[Element]:
        """Each element as it ends, so that children come before their parent."""
        opened: list[dict[str, str]] = []
        text: list[str] = []
        ended: list[Element] = []

        def start(_name: str, attributes: dict[str, str]) -> None:
            opened.append(attributes)
            text.clear()

        def end(name: str) -> None:
            ended.append((name.rpartition(":")[2], opened.pop(), "".join(text)))
            text.clear()

        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = start, end
        parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = text.append, _refuse_entities
        self.spend(100)
        with self._archive.open(path) as file:
            while chunk := file.read(_CHUNK_BYTES):
                # Counted again here, because many sheets can name the same part.
                self._bytes += len(chunk)
                if self._bytes > self.limits.unpacked_bytes:
                    raise too_large()
                chunk = _BLANK_ROW.sub(b"", _BLANK_CELL.sub(b"", chunk))
                self.spend(chunk.count(b"<") - chunk.count(b"</"))
                parser.Parse(chunk)
                yield from ended
                ended.clear()
        parser.Parse(b"", True)
        yield from ended

    def relations(self, path: str = "") -> dict[str, Relation]:
        """What a part refers to, by id: other parts by their paths, and hyperlinks as they are."""
        folder, name = posixpath.split(path)
        listing, found = posixpath.join(folder, "_rels", f"{name}.rels"), {}
        for tag, attributes, _text in self.elements(listing) if listing in self._names else ():
            if tag == "Relationship":
                kind, target = attributes["Type"].rpartition("/")[2], attributes.get("Target", "")
                if kind != "hyperlink":
                    target = posixpath.normpath(posixpath.join(folder, target)).lstrip("/")
                found[attributes["Id"]] = Relation(kind, target)
        return found


def relation_id(attributes: dict[str, str]) -> str:
    return next((value for name, value in attributes.items() if name.endswith(":id")), "")


def _refuse_entities(*_declaration: object) -> NoReturn:
    raise ValueError("a workbook declares no entities")
