"""Log lines that hold ids and never case data."""

import json
import logging
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

OWN_PACKAGES = ("protection", "cases", "matching", "takedowns")
LEFT_OUT = "[left out]"
# The bounds keep a very long word from costing quadratic time.
_ADDRESS = re.compile(r"\w{1,16}://\S+|[^\s@]{1,64}@[^\s@]{1,255}\.\w+")

_context: ContextVar[tuple[tuple[str, str], ...]] = ContextVar("log_context", default=())


@contextmanager
def about(**ids: object) -> Iterator[None]:
    """Adds these ids to every line that is logged in the block."""
    token = _context.set((*_context.get(), *((name, str(value)) for name, value in ids.items())))
    try:
        yield
    finally:
        _context.reset(token)


def _message(record: logging.LogRecord) -> str:
    """A library may put a path, a header or an exception's text into its message, so only numbers stay."""
    text = str(record.msg)
    if record.name.partition(".")[0] in OWN_PACKAGES:
        text = record.getMessage()
    elif record.args and isinstance(record.args, tuple):
        with suppress(TypeError, ValueError):
            text %= tuple(
                value if isinstance(value, int | float | UUID) else LEFT_OUT for value in record.args
            )
    return _ADDRESS.sub(LEFT_OUT, text)


def _details(record: logging.LogRecord) -> dict[str, str]:
    details = dict(_context.get())
    if match := getattr(getattr(record, "request", None), "resolver_match", None):
        details["view"] = match.view_name
    if record.exc_info and record.exc_info[0]:
        # Without the exception's text, which may quote a name or a URL.
        details["error"] = record.exc_info[0].__qualname__
        details["traceback"] = "".join(traceback.format_tb(record.exc_info[2]))
    return details


class TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        details = _details(record)
        trace = details.pop("traceback", "")
        line = f"{self.formatTime(record)} {record.levelname} {record.name}: {_message(record)}"
        ids = "".join(f" {name}={value}" for name, value in details.items())
        return f"{line}{ids}\n{trace}".rstrip()


class JsonFormatter(logging.Formatter):
    """One object on each line."""

    VERSION = 1

    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "version": self.VERSION,
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "process": record.process,
            "message": _message(record),
        }
        return json.dumps(line | _details(record))
