"""The embedded mode's broker: kombu's own, except that a worker sleeps until its message comes."""

from typing import Any

from kombu.transport import memory

# Celery's loop has its turn in between.
WAIT_SECONDS = 2


class BlockingChannel(memory.Channel):
    def _get(self, queue: str, timeout: float | None = None) -> Any:
        """Each worker reads one queue, so waiting on it holds up no other."""
        return self._queue_for(queue).get(timeout=WAIT_SECONDS)


class BlockingTransport(memory.Transport):
    Channel = BlockingChannel
    polling_interval = 0
