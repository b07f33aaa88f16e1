"""Log lines that hold ids and never case data."""

import logging
import traceback
from typing import Any


class IdsOnly(logging.Formatter):
    """Leaves out the text of exceptions, which may quote a name or a URL."""

    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def formatException(self, ei: Any) -> str:
        return "".join(traceback.format_tb(ei[2])) + ei[0].__qualname__

    def format(self, record: logging.LogRecord) -> str:
        record.exc_text = None  # another handler may have cached the full text
        return super().format(record)
