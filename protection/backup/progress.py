"""Shows a terminal how far a backup or a restore has come."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from rich.console import Console
from rich.progress import FileSizeColumn, Progress, SpinnerColumn, TimeElapsedColumn

from protection.backup import creation


@contextmanager
def shown(label: str) -> Iterator[creation.Progress]:
    console = Console(stderr=True)
    columns = SpinnerColumn(), label, FileSizeColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as display:
        yield partial(display.advance, display.add_task(label, total=None))
