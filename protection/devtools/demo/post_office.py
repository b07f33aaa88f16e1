"""The demo's mail server. It hands mail to the practice sites' operators, and relays none."""

import asyncio
import email
import email.policy
import logging
import queue
import threading
import time
from collections.abc import Callable, Iterable

from aiosmtpd.smtp import SMTP, Envelope, Session
from django.conf import settings

from protection.devtools.demo.operators import Operator

logger = logging.getLogger(__name__)

# Long enough to see a notice as sent before its answer comes.
ANSWER_SECONDS = 3


class PostOffice:
    def __init__(self, operators: Iterable[Operator], inbox: Callable[[bytes], object]) -> None:
        self._operators = {operator.site.email: operator for operator in operators}
        self._inbox = inbox
        self._waiting: queue.Queue[tuple[float, Operator, bytes]] = queue.Queue()

    def open(self) -> None:
        """From here on, all the installation's mail comes here."""
        loop = asyncio.new_event_loop()
        listening = loop.create_server(lambda: SMTP(self, hostname="localhost", loop=loop), "127.0.0.1", 0)
        server = loop.run_until_complete(listening)
        threading.Thread(target=loop.run_forever, name="post office", daemon=True).start()
        settings.EMAIL_HOST, settings.EMAIL_PORT = server.sockets[0].getsockname()
        settings.EMAIL_USE_TLS = False

    async def handle_DATA(self, server: SMTP, session: Session, envelope: Envelope) -> str:
        """Mail to anybody else is dropped."""
        for address in envelope.rcpt_tos:
            if operator := self._operators.get(address.lower()):
                self._waiting.put((time.monotonic(), operator, envelope.original_content or b""))
        return "250 OK"

    def _deliver(self, operator: Operator, raw: bytes) -> None:
        if answer := operator.handle(email.message_from_bytes(raw, policy=email.policy.default)):
            self._inbox(answer.as_bytes())

    def deliver_waiting(self) -> bool:
        """At once. Says whether there was any."""
        had_mail = not self._waiting.empty()
        while not self._waiting.empty():
            _posted_at, operator, raw = self._waiting.get()
            self._deliver(operator, raw)
        return had_mail

    def keep_delivering(self) -> None:
        while True:
            posted_at, operator, raw = self._waiting.get()
            time.sleep(max(0, posted_at + ANSWER_SECONDS - time.monotonic()))
            try:
                self._deliver(operator, raw)
            except Exception:
                logger.exception("A practice site's answer was lost")
