"""robots.txt, as RFC 9309 has it."""

import threading
import time
from collections.abc import Callable
from datetime import timedelta

from django.utils import timezone
from protego import Protego

from matching.crawl.extraction import charsets
from matching.crawl.fetching.results import Problem
from matching.crawl.models import Host
from protection import net

KEEP = timedelta(hours=24)
MAX_BYTES = 512 << 10  # the standard asks for 500 KiB
# A Crawl-delay of hours is a refusal in all but name; staff see the slow pass instead of a stuck one.
LONGEST_DELAY_SECONDS = 60.0
# A failure stands for the requests that were waiting behind it.
FAILURE_SECONDS = 0.9


class Robots:
    """One host's rules, fetched by whichever thread needs them first. They are kept on `host`."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._lock = threading.Lock()
        self._failure: tuple[float, Problem] | None = None
        fresh = host.robots_at is not None and timezone.now() - host.robots_at < KEEP
        self._rules = Protego.parse(host.robots) if fresh else None

    def load(self, fetch: Callable[[], bytes]) -> None:
        with self._lock:
            if self._rules is not None:
                return
            if self._failure and time.monotonic() < self._failure[0]:
                raise self._failure[1]
            try:
                text = charsets.decode(fetch())[0].replace("\0", "")
            except Problem as problem:
                if problem.passing:
                    # Until the rules can be read, nothing is allowed.
                    code = "robots_unavailable" if problem.code.startswith("http_") else problem.code
                    self._failure = (time.monotonic() + FAILURE_SECONDS, Problem(code, passing=True))
                    raise self._failure[1] from None
                text = ""
            self._host.robots, self._host.robots_at = text, timezone.now()
            self._rules = Protego.parse(text)

    def allows(self, url: str) -> bool:
        return not self._host.robots or not self._rules or self._rules.can_fetch(url, net.AGENT_NAME)

    @property
    def delay(self) -> float:
        asked = self._rules.crawl_delay(net.AGENT_NAME) if self._rules and self._host.robots else None
        return min(asked, LONGEST_DELAY_SECONDS) if asked and asked > 0 else 0.0

    @property
    def sitemaps(self) -> list[str]:
        return list(self._rules.sitemaps) if self._rules else []
