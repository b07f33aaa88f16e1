"""Where a HYPERLINK formula leads. A workbook stores at most the text that it shows."""

import re
from collections.abc import Callable

from openpyxl.utils import column_index_from_string

from protection.core.links.spelling import MAX_URL_LENGTH

# An address is made of a few texts and cells.
MAX_TERMS = 12
_CALL = re.compile(r"HYPERLINK\(", re.I)
_TERM = re.compile(
    r'\s*+(?:"(?P<text>(?:[^"]|"")*+)"|(?P<column>\$?[A-Z]{1,3})(?P<row>\$?\d{1,7}))\s*+(?P<next>[&,;)])',
    re.I,
)


def is_link(formula: str) -> bool:
    return _CALL.search(formula) is not None


def target(formula: str, text_at: Callable[[int, int], str], moved: tuple[int, int]) -> str:
    """Empty unless its first argument only joins texts and cells of the same sheet.

    A formula that was filled down is stored once. `moved` is how many rows and columns away this use is.
    """
    call = _CALL.search(formula)
    position, address = call.end() if call else len(formula), ""
    for _count in range(MAX_TERMS):
        term = _TERM.match(formula, position)
        if term is None or len(address) > MAX_URL_LENGTH:
            break
        if term["text"] is not None:
            address += term["text"].replace('""', '"')
        else:
            row, column = term["row"], term["column"]
            value = text_at(
                int(row.lstrip("$")) + (0 if "$" in row else moved[0]),
                column_index_from_string(column.lstrip("$")) - 1 + (0 if "$" in column else moved[1]),
            )
            if not value:
                break
            address += value
        if term["next"] != "&":
            return address
        position = term.end()
    return ""
