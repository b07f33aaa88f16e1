"""What becomes of a decided candidate when its findings are retracted, or its stop is lifted."""

from collections.abc import Iterable
from uuid import UUID

from cases.models import Case
from matching.models import Candidate, CandidateState, LocationState
from matching.review import decisions, locations, same_post
from matching.watchlist import watching
from protection.core.chunking import chunks
from protection.jobs import ledger
from protection.web import live


def retract_places(case: Case, retracted: Iterable[tuple[str, str]]) -> None:
    """For retracted findings, in a case that the caller holds. A candidate with none left is reopened."""
    touched: set[UUID] = set()
    for chunk in chunks(retracted):
        rows = locations.confirmed(case, chunk)
        touched.update(rows.values_list("candidate", flat=True))
        rows.update(state=LocationState.RETRACTED)
    for candidate in case.candidates.filter(pk__in=touched).exclude(state=CandidateState.MINOR):
        if not decisions.has_confirmed_places(candidate):
            decisions.stop_searching_with(candidate)
            decisions.start_again(candidate)
            live.publish("candidates", case.pk)
    watching.review_unvouched_reposts(case)
    same_post.withdraw_unvouched(case)


def resume(candidate: Candidate) -> None:
    """After a lifted stop it stands where it stood. Purged pictures return with the sources' next passes."""
    confirmed = decisions.has_confirmed_places(candidate)
    if not (candidate.state_before_stop or confirmed):
        decisions.reopen(candidate)
        return
    candidate.state, candidate.state_before_stop = candidate.state_before_stop or CandidateState.CONFIRMED, ""
    waiting = candidate.locations.filter(state=LocationState.NEW, crawl_key=None)
    if candidate.state in (CandidateState.CONFIRMED, CandidateState.LEFT) and waiting.exists():
        candidate.state = CandidateState.REPOSTED
    decisions.discard_if_dismissed(candidate)
    candidate.save()
    if confirmed:
        ledger.enqueue("matching.watch", case_id=candidate.case_id, candidate_id=candidate.pk)
    elif candidate.state == CandidateState.REPOSTED and candidate.decided_at is None:
        decisions.start_again(candidate)  # its original is not on the watch list again yet
