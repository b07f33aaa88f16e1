"""Follows leads, a few at a time: each holds a worker while it fetches at a polite rate."""

from datetime import timedelta

from django.db.models import Exists, QuerySet
from django.utils import timezone

from cases.models import Case
from cases.models.case import belongs_to
from matching.crawl.fetching.pacing import Postponed
from matching.crawl.fetching.results import Problem
from matching.leads import rest_of_post, term_post
from matching.models import Lead
from matching.vision.errors import EngineError
from protection.jobs.streams import Batch

# The other workers of the queue stay free for evidence and rechecks.
AT_ONCE = 2
TIME_LIMIT = timedelta(hours=2)
MAX_ATTEMPTS = 4
# While its host asks for a rest.
SHORT_REST = timedelta(minutes=1)
# While the face models are missing.
LONG_REST = timedelta(hours=1)
# After every attempt has failed.
LONGEST_REST = timedelta(days=1)


def waiting() -> QuerySet[Lead]:
    """A paused case's leads wait for it."""
    return Lead.objects.filter(belongs_to(Case.objects.searchable()))


def while_few_are_followed(rows: QuerySet[Lead]) -> QuerySet[Lead]:
    return rows.filter(~Exists(Lead.objects.filter(lease__isnull=False)[AT_ONCE - 1 :]))


def give_up(lead: Lead, _reason: str) -> None:
    Lead.objects.filter(pk=lead.pk).update(due_at=timezone.now() + LONGEST_REST)


def _rest(batch: Batch[Lead], lasting: timedelta) -> None:
    with batch.commit() as held:
        batch.defer(held, timezone.now() + lasting)


def work(batch: Batch[Lead]) -> None:
    (lead,) = batch.rows
    kind = term_post if lead.term_id else rest_of_post
    page = kind.page_of(lead)
    if page and (wait := kind.wait_for(lead, page)):
        _rest(batch, wait)
        return
    try:
        kind.follow(batch, page, is_last_try=lead.attempts >= MAX_ATTEMPTS)
    except Postponed:
        _rest(batch, SHORT_REST)
    except EngineError:
        _rest(batch, LONG_REST)
    except Problem as problem:
        if not problem.passing:
            kind.follow(batch, None, is_last_try=True)
            return
        with batch.commit() as held:
            batch.retry(held, problem.code)
