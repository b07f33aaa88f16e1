"""The columns by which a table says whose each row is. A list for one case should name one client at most."""

import re
from collections.abc import Sequence

from protection.documents import tables

# Matched against the whole of `tables.heading_key`.
NAME = re.compile(
    r"(?:ご?相談者|被害者|依頼[者人]|利用者|本人|対象者|クライアント)様?の?(?:氏名|名前?|お名前)?(?:仮名|匿名|漢字)?"
    r"|(?:氏名|お?名前)(?:仮名|漢字)?|仮名|呼び名"
    r"|(?:client|victim|survivor|complainant|serviceuser|person)s?(?:full)?(?:name)?|(?:full|display)?name|pseudonym"
)
NUMBER = re.compile(
    r"旧?(?:ケース|案件|管理|相談者?|受付|整理|台帳|事案|事件)(?:管理)?(?:番号|no|id|コード)|旧(?:番号|no|id)|ケース"
    r"|(?:old|former|legacy|previous)?(?:case|client|file)(?:number|num|no|id|ref|reference)"
    r"|(?:old|former|legacy|previous)(?:case|number|no|id|ref|reference)|case"
)


def clients_by_row(sheet: Sequence[tables.Row]) -> dict[str, str]:
    """By each row's place, the name or else the number that stands in it or above it."""
    for pattern in (NAME, NUMBER):
        for start, header in enumerate(sheet[: tables.HEADER_WITHIN_ROWS]):
            keys = (tables.heading_key(cell[:100]) for cell in header.cells)
            column = next((place for place, key in enumerate(keys) if pattern.fullmatch(key)), None)
            if column is not None and len(header.cells) > 1:
                return _filled_down(sheet[start + 1 :], column)
    return {}


def _filled_down(rows: Sequence[tables.Row], column: int) -> dict[str, str]:
    found, client = {}, ""
    for row in rows:
        cell = row.cell(column)
        client = client if cell in ("", "〃", "同上") else cell[:100]
        found[row.place] = client
    return found
