"""Line breaking as a function of its own, from before reportlab laid the documents out."""

from collections.abc import Iterator

from protection.documents import pdf


def wrap(text: str, width: float, size: float) -> Iterator[str]:
    """The lines that a document would have. Nothing is added at a break."""
    for paragraph in pdf.paragraphs(text, width, size):
        for _unused_width, words in paragraph.breakLines(width).lines:
            yield "".join(words).replace(pdf.NO_BREAK_SPACE, " ").rstrip()
