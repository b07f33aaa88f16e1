"""Limits on how often one visitor or account may do something. Counts live in the shared cache."""

import logging

from django.core.cache import caches
from django.core.cache.backends.base import BaseCache
from django.http import HttpRequest
from django.utils.translation import gettext as _

from protection.core.refusals import Refused
from protection.web.security import client_ip

logger = logging.getLogger(__name__)


class TooMany(Refused):
    status = 429

    def __init__(self, seconds: int) -> None:
        super().__init__(
            "too_many_requests", _("There have been too many tries. Wait a while and try again.")
        )
        self.seconds = seconds


def check(request: HttpRequest, scope: str, limit: int, seconds: int) -> None:
    """Counts this request, and refuses it if its address has made over `limit` within `seconds`."""
    check_key(client_ip.visitor(request), scope, limit, seconds)


def check_key(who: str, scope: str, limit: int, seconds: int) -> None:
    key = f"rate:{scope}:{who}"
    try:
        count = _count(caches["default"], key, seconds)
    except _redis_error():
        # Intake must stay open and guessing must stay slow, so each process counts for itself.
        logger.warning("Rate limits are counted locally while Redis is away")
        count = _count(caches["local"], key, seconds)
    if count > limit:
        raise TooMany(seconds)


def _redis_error() -> type[Exception]:
    from redis import RedisError  # slow to load, and the embedded mode never needs it

    return RedisError


def _count(cache: BaseCache, key: str, seconds: int) -> int:
    if cache.add(key, 1, seconds):
        return 1
    try:
        count = cache.incr(key)
    except ValueError:  # the period ended just now
        count = 1
    if count == 1:  # Redis makes a missing counter anew, with no end
        cache.set(key, 1, seconds)
    return count
