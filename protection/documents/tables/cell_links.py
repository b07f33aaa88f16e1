"""The web addresses in a cell, and the column that holds them."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from protection.core import links
from protection.documents.tables.rows import MAX_COLUMNS, MAX_ROWS, Row

# So many rows show what a column holds, and so much of a cell.
SAMPLE_ROWS = 50
SAMPLE_CHARACTERS = 300


def links_in(row: Row, column: int) -> Iterator[links.Link]:
    """What the cell's hyperlink leads to or, if it has none, the addresses in its text."""
    text, hyperlink = "".join(row.cells[column : column + 1]), row.link_at(column)
    target = links.exact(hyperlink) if hyperlink else None
    if target is None:
        yield from links.find(text, cell=True)
        return
    written = [] if text == hyperlink else list(islice(links.find(text, cell=True), MAX_ROWS + 1))
    if len(written) > 1:
        # A cell has only one hyperlink, however many addresses are typed into it.
        yield from [target] if target.url not in {link.url for link in written} else []
        yield from written
    elif written and written[0].url.startswith(f"{target.url}#"):
        yield written[0]  # some programs drop the fragment from the link
    else:
        yield links.labelled(target, written)


def best_column(rows: Sequence[Row], headed: Sequence[int], taken: Collection[int], *, required: bool) -> int:
    """Of the columns whose headings fit, the one that holds addresses. If none does, any other that does."""
    sample = rows[:: len(rows) // SAMPLE_ROWS + 1]

    def score(column: int) -> int:
        return sum(_likeness(row, column) for row in sample)

    best = max(headed, key=score)
    if score(best) or not required or not any("".join(row.cells[best : best + 1]) for row in sample):
        return best
    width = min(MAX_COLUMNS, max(len(row.cells) for row in sample))
    other = max((column for column in range(width) if column not in taken), key=score, default=best)
    return other if score(other) > len(sample) else best


def _likeness(row: Row, column: int) -> int:
    """A written address counts for more than a linked title, and that for more than a site's name."""
    text = "".join(row.cells[column : column + 1])[:SAMPLE_CHARACTERS]
    link = next(links.find(text), None)
    if link and "/" in link.typed:
        return 4 if link.url.count("/") > 3 or not link.url.endswith("/") else 3
    return 2 if row.link_at(column) else int(link is not None)
