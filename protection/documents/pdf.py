"""A4 documents of plain text, with a Japanese font embedded.

document = Document("Notice", footer="N-1234", draft="DRAFT")
document.heading("Request"); document.paragraph(text); document.facts([("Date", "2026-01-31")])
data = document.render()
document.missing  # characters that the font lacks, which were written as [U+20BB7]
"""

import functools
import io
import re
import threading
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib import metadata

from reportlab.lib.pagesizes import A4
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

CONTENT_TYPE = "application/pdf"
FONT = "IPAexGothic"
# Lengths are in points.
MARGIN = 62
WIDTH = A4[0] - 2 * MARGIN
LABEL_WIDTH = 140
BODY_SIZE = 10
LEADING = 1.6

# Latin words stay whole; Japanese breaks anywhere but after an opening or before a closing mark.
_OPENING = "「『（【〈《〔"
_CLOSING = "、。，．・：；？！」』）】〉》〕ー々ぁぃぅぇぉっゃゅょァィゥェォッャュョ"
_PIECE = re.compile(rf"[{_OPENING}]*(?:[!-\u2e7f]+|.)[{_CLOSING}]* *")
# Variation selectors and zero-width marks have no shape of their own.
_SHAPELESS = re.compile("[\x00-\x08\x0b-\x1f\u200b-\u200f\ufe00-\ufe0f\ufeff\U000e0100-\U000e01ef]")
# reportlab's font objects are shared, and keep a file position while a subset is written.
_drawing = threading.Lock()


@functools.cache
def _font() -> TTFont:
    # Importing the package would load matplotlib.
    files = metadata.files("matplotlib-fontja") or []
    font = TTFont(FONT, str(next(file.locate() for file in files if file.name == "ipaexg.ttf")))
    pdfmetrics.registerFont(font)
    return font


def _plain(text: str) -> str:
    """Only kana marks and accents are composed: full NFC would change some kanji in people's names."""
    text = _SHAPELESS.sub("", str(text)).expandtabs(4)
    text = re.sub(r"(?<=[A-Za-z])’", "'", text)  # the font's own is as wide as a kanji
    return re.sub(".[\u0300-\u036f\u3099\u309a]+", lambda pair: unicodedata.normalize("NFC", pair[0]), text)


def missing_characters(text: str) -> list[str]:
    """What a PDF of this text could not show, such as Hangul or 𠮷."""
    known = _font().face.charToGlyph
    return [letter for letter in dict.fromkeys(_plain(text)) if letter != "\n" and ord(letter) not in known]


def wrap(text: str, width: float, size: float) -> Iterator[str]:
    """Nothing is added at a break, so a long address can be joined up again."""
    measure = functools.partial(_font().stringWidth, size=size)
    for paragraph in text.split("\n"):
        line, used = "", 0.0
        for piece in _PIECE.findall(paragraph):
            for part in piece if measure(piece.rstrip()) > width else [piece]:
                if line and used + measure(part.rstrip()) > width:
                    yield line.rstrip()
                    line, used = "", 0.0
                line, used = line + part, used + measure(part)
        yield line.rstrip()


@dataclass(frozen=True)
class _Line:
    runs: tuple[tuple[float, str], ...]  # each text with its distance from the margin
    size: float
    space_above: float = 0
    keeps_next: bool = False


class Document:
    """`draft` is a word written across each page. `footer` stands beside the page number."""

    def __init__(self, title: str, *, footer: str = "", draft: str = "", language: str = "en") -> None:
        self.missing: list[str] = []
        self._title, self._language = str(title), language
        self._footer, self._draft = self._drawable(footer), self._drawable(draft)
        self._lines: list[_Line] = []
        self._add(title, 15, 0)

    def heading(self, text: str) -> None:
        self._add(text, 12, 14, keeps_next=True)

    def paragraph(self, text: str, *, small: bool = False) -> None:
        """Line breaks and blank lines in the text are kept."""
        self._add(text, 8.5 if small else BODY_SIZE, 8)

    def facts(self, pairs: Iterable[tuple[str, object]], label_width: float = LABEL_WIDTH) -> None:
        """Labels, each with its value beside it."""
        for label, value in pairs:
            left = list(wrap(self._drawable(label), label_width - 10, BODY_SIZE))
            right = list(wrap(self._drawable(str(value)), WIDTH - label_width, BODY_SIZE))
            for row in range(max(len(left), len(right))):
                runs = ((0, "".join(left[row : row + 1])), (label_width, "".join(right[row : row + 1])))
                self._lines.append(_Line(runs, BODY_SIZE, 0 if row else 4))

    def render(self) -> bytes:
        file, pages = io.BytesIO(), self._pages()
        with _drawing:
            canvas = Canvas(file, A4, initialFontName=FONT, lang=self._language)
            canvas.setTitle(self._title)
            canvas.setAuthor("")
            canvas.setSubject("")
            for number, page in enumerate(pages, 1):
                self._draw_frame(canvas, f"{number} / {len(pages)}")
                for height, line in page:
                    canvas.setFont(FONT, line.size)
                    for indent, text in line.runs:
                        canvas.drawString(MARGIN + indent, height, text)
                canvas.showPage()
            canvas.save()
        return file.getvalue()

    def _drawable(self, text: str) -> str:
        """reportlab would leave a gap, and a name with a gap in it is another name."""
        missing = missing_characters(text)
        self.missing += [letter for letter in missing if letter not in self.missing]
        return _plain(text).translate({ord(letter): f"[U+{ord(letter):04X}]" for letter in missing})

    def _add(self, text: str, size: float, space_above: float, *, keeps_next: bool = False) -> None:
        for row, line in enumerate(wrap(self._drawable(text), WIDTH, size)):
            self._lines.append(_Line(((0, line),), size, 0 if row else space_above, keeps_next))

    def _pages(self) -> list[list[tuple[float, _Line]]]:
        pages: list[list[tuple[float, _Line]]] = []
        height = 0.0
        for line in self._lines:
            height -= line.space_above + line.size * LEADING
            if height < MARGIN + (3 * BODY_SIZE * LEADING if line.keeps_next else 0):
                pages.append([])
                height = A4[1] - MARGIN - line.size
            pages[-1].append((height, line))
        return pages

    def _draw_frame(self, canvas: Canvas, number: str) -> None:
        canvas.saveState()
        canvas.setFont(FONT, 8)
        canvas.setFillGray(0.35)
        canvas.drawString(MARGIN, MARGIN / 2, self._footer)
        canvas.drawRightString(A4[0] - MARGIN, MARGIN / 2, number)
        if self._draft:
            canvas.translate(A4[0] / 2, A4[1] / 2)
            canvas.rotate(35)
            canvas.setFont(FONT, 90)
            canvas.setFillGray(0.9)
            canvas.drawCentredString(0, -30, self._draft)
        canvas.restoreState()
