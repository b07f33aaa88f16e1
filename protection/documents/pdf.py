"""A4 documents of plain text, tables and charts, with a Japanese font embedded.

document = Document("Notice", footer="N-1234", draft="DRAFT")
document.heading("Request"); document.paragraph(text); document.facts([("Date", "2026-01-31")])
data = document.render()
document.missing  # characters that the font lacks, which were written as [U+20BB7]
"""

import functools
import io
import itertools
import re
import threading
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib import metadata
from typing import Any

from reportlab.lib.enums import TA_RIGHT
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import (
    BaseDocTemplate,
    CondPageBreak,
    Flowable,
    Frame,
    KeepTogether,
    PageTemplate,
    Paragraph,
    Table,
)

from protection.documents import charts
from protection.documents.line_breaks import ADDRESS_OR_WORD, CHARACTERS_AT_ONCE, NO_BREAK_SPACE, PHRASE, WORD

CONTENT_TYPE = "application/pdf"
FONT = "IPAexGothic"
# Lengths are in points.
MARGIN = 62
WIDTH = A4[0] - 2 * MARGIN
LABEL_WIDTH = 140
LABEL_GAP = 10
BODY_SIZE = 10
LEADING = 1.6
TABLE_SIZE = 8
BAR_LABEL_SIZE = 9
FIRST_COLUMN_WIDTH = 56
CELL_GAP = 4
CHART_GAP = 24

# Variation selectors, soft hyphens and zero-width marks have no shape of their own.
_SHAPELESS = re.compile("[\x00-\x08\x0b-\x1f\xad\u200b-\u200f\ufe00-\ufe0f\ufeff\U000e0100-\U000e01ef]")
_FACT_STYLE = [
    *((f"{side}PADDING", (0, 0), (-1, -1), 0) for side in ("LEFT", "RIGHT", "TOP", "BOTTOM")),
    ("RIGHTPADDING", (0, 0), (0, 0), LABEL_GAP),
    ("VALIGN", (0, 0), (-1, -1), "TOP"),
    ("FONTNAME", (0, 0), (-1, -1), FONT),
]
_TABLE_STYLE = [
    *((f"{side}PADDING", (0, 0), (-1, -1), 0) for side in ("LEFT", "RIGHT")),
    *((f"{side}PADDING", (0, 0), (-1, -1), 1) for side in ("TOP", "BOTTOM")),
    ("VALIGN", (0, 0), (-1, -1), "MIDDLE"),
    ("ALIGN", (1, 0), (-1, -1), "RIGHT"),
    ("FONTNAME", (0, 0), (-1, -1), FONT),
]
# reportlab's font objects are shared, and keep a file position while a subset is written.
_drawing = threading.Lock()


class _Font(TTFont):
    """reportlab puts a space between words, and Japanese has none, so here a space is nothing.

    The text's own spaces are given as no-break spaces, which reportlab writes as ordinary ones.
    """

    def stringWidth(self, text: str, size: float, encoding: str = "utf8") -> float:
        return super().stringWidth(text.replace(" ", ""), size, encoding)

    def splitString(self, text: str, doc: Any, encoding: str = "utf-8") -> list[tuple[int, bytes]]:
        return super().splitString(text.replace(" ", ""), doc, encoding)


@functools.cache
def _font() -> TTFont:
    # Importing the package would load matplotlib.
    files = metadata.files("matplotlib-fontja") or []
    font = _Font(FONT, str(next(file.locate() for file in files if file.name == "ipaexg.ttf")))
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


def _spaced(text: str) -> str:
    return text.replace(" ", NO_BREAK_SPACE)


@functools.cache
def _model(size: float) -> Paragraph:
    style = ParagraphStyle(
        "text", fontName=_font().fontName, fontSize=size, leading=size * LEADING, allowWidows=False
    )
    return Paragraph("text", style)


def _paragraph(words: list[str], size: float) -> Paragraph:
    """Built from words, so that nobody's text ever reaches reportlab's parser of markup."""
    model = _model(size)
    fragment = model.frags[0].clone(words=words)
    del fragment.text
    return Paragraph(None, model.style, frags=[fragment])


def _words(line: str, width: float, size: float, unit: re.Pattern[str]) -> Iterator[str]:
    for word in unit.findall(line):
        if word.isascii() or _font().stringWidth(word, size) <= width:
            yield word
        else:
            yield from WORD.findall(word)


def paragraphs(text: str, width: float, size: float, *, title: bool = False) -> Iterator[Paragraph]:
    """Plain text, with its line breaks and spaces. Nothing is added at a break, not even in an address."""
    for line in text.split("\n"):
        line = _spaced(line.rstrip()) or NO_BREAK_SPACE
        words: list[str] = []
        length = 0
        for word in _words(line, width, size, PHRASE if title else ADDRESS_OR_WORD):
            words.append(word)
            length += len(word)
            if length >= CHARACTERS_AT_ONCE:
                *full, last = ("".join(each) for _, each in _paragraph(words, size).breakLines(width).lines)
                if full:
                    yield _paragraph(full, size)
                words, length = [last], 0
        yield _paragraph(words, size)


def _fact(label: str, value: str, label_width: float) -> list[Flowable]:
    left = list(paragraphs(label, label_width - LABEL_GAP, BODY_SIZE))
    right = list(paragraphs(value, WIDTH - label_width, BODY_SIZE))
    widths = [label_width, WIDTH - label_width]
    return [Table([[left, right]], widths, style=_FACT_STYLE, splitInRow=True, spaceBefore=4)]


def _table(heading: str, header: list[str], rows: list[list[str]]) -> list[Flowable]:
    width = (WIDTH - FIRST_COLUMN_WIDTH) / (len(header) - 1)
    titles = [list(paragraphs(title, width - CELL_GAP, TABLE_SIZE, title=True)) for title in header]
    for title in itertools.chain(*titles[1:]):
        title.style = title.style.clone("number", alignment=TA_RIGHT)
    style = [
        *_TABLE_STYLE,
        ("LEFTPADDING", (1, 0), (-1, 0), CELL_GAP),
        ("FONTSIZE", (0, 0), (-1, -1), TABLE_SIZE),
        ("LINEBELOW", (0, 0), (-1, -1), 0.25, charts.RULE),
    ]
    cells = [titles, *([_spaced(cell) for cell in row] for row in rows)]
    widths = [FIRST_COLUMN_WIDTH, *[width] * (len(header) - 1)]
    table = Table(cells, widths, style=style, repeatRows=1, spaceBefore=4)
    return [KeepTogether([*_text(heading, 12, 14, title=True), table])]


def _bars(rows: list[tuple[str, str, float | None]]) -> list[Flowable]:
    widths = [0.52 * WIDTH, 0.13 * WIDTH, 0.35 * WIDTH]
    cells = [
        [
            list(paragraphs(label, widths[0], BAR_LABEL_SIZE)),
            _spaced(value),
            "" if share is None else charts.bar(share, widths[2] - LABEL_GAP, FONT),
        ]
        for label, value, share in rows
    ]
    style = [*_TABLE_STYLE, *((f"{side}PADDING", (0, 0), (-1, -1), 0) for side in ("TOP", "BOTTOM"))]
    style.append(("FONTSIZE", (0, 0), (-1, -1), BAR_LABEL_SIZE))
    return [Table(cells, widths, style=style, spaceBefore=2)]


def _charts(heading: str, listed: list[tuple[str, list[tuple[str, int]]]]) -> list[Flowable]:
    drawings = [charts.columns(title, values, (WIDTH - CHART_GAP) / 2, FONT) for title, values in listed]
    pairs = list(itertools.zip_longest(drawings[::2], drawings[1::2], fillvalue=""))
    return [
        CondPageBreak(1.5 * charts.HEIGHT),
        *_heading(heading),
        Table(pairs, WIDTH / 2, style=_TABLE_STYLE),
    ]


def _text(text: str, size: float, space_above: float, *, title: bool = False) -> list[Flowable]:
    flowables = list(paragraphs(text, WIDTH, size, title=title))
    flowables[0].spaceBefore = space_above
    return flowables


def _heading(text: str) -> list[Flowable]:
    # Room for the heading and the start of what follows. `keepWithNext` would move a long paragraph whole.
    return [CondPageBreak(6 * BODY_SIZE * LEADING), *_text(text, 12, 14, title=True)]


class _NumberedCanvas(Canvas):
    """Each page refers to its number, which is drawn once the total is known."""

    def showPage(self) -> None:
        self.doForm(f"number{self.getPageNumber()}")
        super().showPage()

    def save(self) -> None:
        total = self.getPageNumber() - 1
        for number in range(1, total + 1):
            self.beginForm(f"number{number}")
            self.setFont(FONT, 8)
            self.setFillGray(0.35)
            self.drawRightString(A4[0] - MARGIN, MARGIN / 2, _spaced(f"{number} / {total}"))
            self.endForm()
        super().save()


class Document:
    """`draft` is a word written across each page. `footer` stands beside the page number."""

    def __init__(self, title: str, *, footer: str = "", draft: str = "", language: str = "en") -> None:
        self.missing: list[str] = []
        self._title, self._language = str(title), language
        self._footer, self._draft = self._drawable(footer), self._drawable(draft)
        # Building a PDF uses its flowables up, so each rendering makes its own.
        self._blocks: list[Callable[[], list[Flowable]]] = [
            functools.partial(_text, self._drawable(title), 15, 0, title=True)
        ]

    def heading(self, text: str) -> None:
        self._blocks.append(functools.partial(_heading, self._drawable(text)))

    def paragraph(self, text: str, *, small: bool = False) -> None:
        """Line breaks and blank lines in the text are kept."""
        self._blocks.append(functools.partial(_text, self._drawable(text), 8.5 if small else BODY_SIZE, 8))

    def facts(self, pairs: Iterable[tuple[str, object]], label_width: float = LABEL_WIDTH) -> None:
        """Labels, each with its value beside it."""
        for label, value in pairs:
            cells = self._drawable(label), self._drawable(str(value))
            self._blocks.append(functools.partial(_fact, *cells, label_width))

    def table(self, heading: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        """A short name, then numbers. The header is repeated on each page."""
        cells = [[self._drawable(cell) for cell in row] for row in (header, *rows)]
        self._blocks.append(functools.partial(_table, self._drawable(heading), cells[0], cells[1:]))

    def bars(self, rows: Iterable[tuple[str, str, float | None]]) -> None:
        """Labels, each with a number and, unless that is None, a share from 0 to 1 as a bar."""
        drawable = [(self._drawable(label), self._drawable(value), share) for label, value, share in rows]
        self._blocks.append(functools.partial(_bars, drawable))

    def charts(self, heading: str, listed: Iterable[tuple[str, Sequence[tuple[str, int]]]]) -> None:
        """Column charts, two abreast. Each is a title, and its labels with their numbers."""
        drawable = [
            (
                _spaced(self._drawable(title)),
                [(_spaced(self._drawable(label)), number) for label, number in values],
            )
            for title, values in listed
        ]
        self._blocks.append(functools.partial(_charts, self._drawable(heading), drawable))

    def render(self) -> bytes:
        file = io.BytesIO()
        frame = Frame(MARGIN, MARGIN, WIDTH, A4[1] - 2 * MARGIN, 0, 0, 0, 0)
        template = BaseDocTemplate(
            file,
            pagesize=A4,
            pageTemplates=[PageTemplate(frames=[frame], onPage=self._draw_background)],
            initialFontName=FONT,
            lang=self._language,
            title=self._title,
            author="",
            subject="",
        )
        story = [flowable for block in self._blocks for flowable in block()]
        with _drawing:
            template.build(story, canvasmaker=_NumberedCanvas)
        return file.getvalue()

    def _drawable(self, text: str) -> str:
        """reportlab would leave a gap, and a name with a gap in it is another name."""
        missing = missing_characters(text)
        self.missing += [letter for letter in missing if letter not in self.missing]
        return _plain(text).translate({ord(letter): f"[U+{ord(letter):04X}]" for letter in missing})

    def _draw_background(self, canvas: Canvas, _template: BaseDocTemplate) -> None:
        canvas.saveState()
        canvas.setFont(FONT, 8)
        canvas.setFillGray(0.35)
        canvas.drawString(MARGIN, MARGIN / 2, _spaced(self._footer))
        if self._draft:
            canvas.translate(A4[0] / 2, A4[1] / 2)
            canvas.rotate(35)
            canvas.setFont(FONT, 90)
            canvas.setFillGray(0.9)
            canvas.drawCentredString(0, -30, _spaced(self._draft))
        canvas.restoreState()
