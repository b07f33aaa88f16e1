import re

from tests import material

# The style sheet shows the line breaks inside these.
KEEPS_LINES = r'<pre\b[^>]*>|<\w+[^>]* class="[^"]*\b(?:lines|document|clipped)\b[^"]*"[^>]*>'


def test_formatting_puts_no_blank_line_on_top_of_text_whose_line_breaks_are_shown():
    """Where it would, put the class on a `span` around the text, or turn djLint off for that element."""
    first_characters = [
        (path.name, first)
        for path in (material.ROOT / "templates").rglob("*.html")
        for first in re.findall(f"(?:{KEEPS_LINES})(.)", path.read_text(), re.DOTALL)
    ]
    assert first_characters
    assert [name for name, first in first_characters if first.isspace()] == []
