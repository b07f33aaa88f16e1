"""Why a fetch gave no answer."""

import enum


class FetchReason(enum.StrEnum):
    """These codes are stored and shown, so they never change."""

    BAD_URL = "bad_url"
    FORBIDDEN_ADDRESS = "forbidden_address"
    FORBIDDEN_ORIGIN = "forbidden_origin"
    UNKNOWN_HOST = "unknown_host"
    DNS_FAILED = "dns_failed"
    CONNECTION_FAILED = "connection_failed"
    CONNECTION_LOST = "connection_lost"
    TLS_FAILED = "tls_failed"
    TIMEOUT = "timeout"
    TOO_SLOW = "too_slow"
    TOO_LARGE = "too_large"
    BAD_ENCODING = "bad_encoding"
    REDIRECT_LOOP = "redirect_loop"


PASSING = frozenset(
    {FetchReason.DNS_FAILED, FetchReason.CONNECTION_FAILED, FetchReason.CONNECTION_LOST, FetchReason.TIMEOUT}
)


class FetchError(Exception):
    """Its text is the reason alone: it reaches logs, where a case's URL must not."""

    def __init__(self, reason: FetchReason) -> None:
        super().__init__(reason.value)
        self.reason = FetchReason(reason)

    @property
    def passing(self) -> bool:
        """Whether trying again soon may help."""
        return self.reason in PASSING
