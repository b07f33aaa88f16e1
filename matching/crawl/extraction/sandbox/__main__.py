"""The main loop of a process that reads documents for `pool`."""

import json
import resource
import signal
import sys
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from selectolax.lexbor import SelectolaxError

from matching.crawl.extraction.results import UnreadableDocument
from matching.crawl.extraction.sandbox.operations import OPERATIONS


def main(descriptor: int, memory_bytes: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # macOS refuses the limit, and a stricter one may be in force already.
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))
    pipe = Connection(descriptor)
    with suppress(EOFError, OSError, MemoryError):
        pipe.send_bytes(b"")
        while True:
            head, _, body = pipe.recv_bytes().partition(b"\n")
            seconds, operation, arguments = json.loads(head)
            # Nothing handles this signal, so it ends the process even inside the parser.
            signal.setitimer(signal.ITIMER_PROF, seconds)
            pipe.send_bytes(json.dumps(_result(operation, body, arguments)).encode())


def _result(operation: str, body: bytes, arguments: list[Any]) -> Any:
    """A bare string is the reason why there is none."""
    try:
        return OPERATIONS[operation](body, *arguments)
    except UnreadableDocument as error:
        return error.reason
    except (MemoryError, SelectolaxError):  # the parser accepts any text, and fails only for lack of memory
        raise MemoryError from None
    except Exception as error:  # noqa: BLE001 - it costs this document only
        # Its message could quote a case's page, so only the place is logged.
        traceback.print_tb(error.__traceback__)
        return "internal_error"


main(*map(int, sys.argv[1:]))
