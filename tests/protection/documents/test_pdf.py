import io

from pypdf import PdfReader

from protection.documents import pdf


def text_of(document):
    return "\n".join(page.extract_text() for page in PdfReader(io.BytesIO(document.render())).pages)


def test_japanese_is_embedded_and_markup_stays_text():
    document = pdf.Document("削除依頼", draft="下書き")
    document.facts([("宛先", "<b>御中</b> & Co")])
    assert b"/FontFile2" in document.render()
    assert all(words in text_of(document) for words in ("削除依頼", "下書き", "<b>御中</b> & Co"))
    assert document.missing == []


def test_a_character_that_the_font_lacks_is_reported_and_leaves_a_mark():
    document = pdf.Document("Name")
    document.paragraph("𠮷田 한")
    assert document.missing == ["𠮷", "한"]
    assert "[U+20BB7]田" in text_of(document)


def test_a_long_address_wraps_within_the_page_and_loses_nothing():
    url = "https://a.test/" + "W%E5" * 200
    lines = list(pdf.wrap(url, 200, 10))
    assert "".join(lines) == url
    assert len(lines) > 20


def test_no_japanese_line_starts_with_a_closing_mark():
    lines = list(pdf.wrap("「削除」を、お願いします。" * 30, 95, 10))
    assert not any(line[0] in "、。」" or line[-1] == "「" for line in lines)


def test_a_long_document_runs_onto_numbered_pages():
    document = pdf.Document("Long", footer="N-1")
    document.paragraph("\n".join(f"line {number}" for number in range(100)))
    assert all(words in text_of(document) for words in ("line 99", "3 / 3", "N-1"))
