"""A real SMTP server on loopback."""

import asyncio
import email
import email.policy
import threading

import pytest
from aiosmtpd.smtp import SMTP

from takedowns.models import Policy


class Mailbox:
    def __init__(self):
        self.received, self.behaviour = [], "accept"

    async def handle_DATA(self, server, session, envelope):
        if self.behaviour == "refuse":
            return "554 No"
        self.received.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        if self.behaviour == "kill the sender":
            self.sender.kill()
        if self.behaviour == "hang up":
            server.transport.abort()
        return "250 OK"


@pytest.fixture
def mailbox(settings, db):
    box, loop = Mailbox(), asyncio.new_event_loop()
    listening = loop.create_server(lambda: SMTP(box, hostname="mail.test", loop=loop), "127.0.0.1", 0)
    server = loop.run_until_complete(listening)
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    settings.EMAIL_HOST, settings.EMAIL_PORT = server.sockets[0].getsockname()
    settings.EMAIL_USE_TLS = False
    Policy.objects.create(pk=1, send_by_mail=True)
    yield box
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    server.close()
