"""Frequent repeating jobs run only when they have something to do, since each run writes to the disk."""

import logging
import threading
import time
from collections.abc import Iterable

from django.db import connection
from django.utils import timezone

from cases.consent import consents
from cases.intake import drafts
from cases.models import Case, ConsentKind
from matching.crawl import scratch
from matching.crawl.models import RenderRequest
from protection.jobs import ledger
from protection.jobs.models import Queue
from takedowns.notices import escalation

logger = logging.getLogger(__name__)

LOOK_SECONDS = 30


def _something_has_expired() -> bool:
    return consents.overdue().exists() or drafts.expired().exists()


def _a_notice_is_overdue() -> bool:
    allowed = Case.objects.working().consenting(ConsentKind.REMOVAL)
    overdue = escalation.awaiting().filter(case__in=allowed, remind_at__lte=timezone.now(), followers=None)
    return overdue.exclude(step=escalation.STEPS[-1]).exists()


def _scratch_is_in_use() -> bool:
    return RenderRequest.objects.exists() or any(scratch.store().used(area) for area in scratch.Area)


def declare_conditions() -> None:
    ledger.only_when("cases.expire", _something_has_expired)
    ledger.only_when("takedowns.follow_up", _a_notice_is_overdue)
    ledger.only_when("crawl.tidy_scratch", _scratch_is_in_use)


def _keep_looking(queues: list[Queue]) -> None:
    while True:
        time.sleep(LOOK_SECONDS)
        try:
            ledger.call_needed(queues)
        except Exception as error:  # noqa: BLE001 - it must go on when the database or the store is back
            logger.warning("This worker could not look for upkeep: %s", type(error).__name__)
            connection.close()


def start(queues: Iterable[Queue]) -> None:
    """In the workers, because a condition may need what only they can reach, and may be slow."""
    threading.Thread(target=_keep_looking, args=[list(queues)], name="upkeep", daemon=True).start()
