"""The job that imports a confirmed ledger, batch by batch. After a crash it goes on from the last one."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from uuid import UUID, uuid5

from django.utils import translation

from cases.casework import long_actions
from cases.models import Case
from cases.models.case import WORKING
from protection.audit.chain import Actor
from protection.jobs import ledger as jobs
from protection.jobs.models import Queue
from protection.vault import erasures
from protection.web import live
from takedowns.ledgers import follow_ups, histories, previews, uploads
from takedowns.ledgers.former_records import EarlierImports
from takedowns.ledgers.histories import ClientHistory
from takedowns.ledgers.recipients import RecipientBook
from takedowns.ledgers.writing import batches
from takedowns.ledgers.writing.batches import LedgerBatch
from takedowns.ledgers.writing.terms import ImportTerms
from takedowns.models import Ledger, LedgerState
from takedowns.models.ledgers import UNDER_WAY
from takedowns.reports.monthly import freezing
from takedowns.reports.monthly.amendments import amending

# The largest ledger takes some minutes, and far longer on a machine that is busy.
TIME_LIMIT = timedelta(hours=6)


def _give_turns(clients: Sequence[ClientHistory], terms: ImportTerms) -> None:
    """What may still be up is checked before what was removed, and of each the latest first."""
    working = (
        each for each in clients if each.state(each.has_consent(terms.today, terms.consent_lasts)) in WORKING
    )
    addresses = [address for client in working for address in client.addresses]
    addresses.sort(key=lambda address: (not address.is_removed, address.days[-1:] or ["9"]), reverse=True)
    for turn, address in enumerate(addresses):
        address.turn = turn


def _plan(ledger: Ledger) -> tuple[list[LedgerBatch], ImportTerms]:
    """It depends on the file and the answers alone, so that `done` means the same in every run."""
    assert ledger.confirmed_by and ledger.confirmed_at
    lines, layout, marked = previews.lines_of(ledger), previews.layout_of(ledger), set(ledger.may_be_minor)
    clients = histories.gather(lines, has_consent_column=layout.has_consent, may_be_minor=marked)
    addresses = [address for client in clients for address in client.addresses]
    book = RecipientBook(
        ((request.recipient, each.host) for each in addresses for request in each.requests),
        (each.location.page_url for each in addresses),
    )
    terms = ImportTerms(
        ledger, ledger.confirmed_by, layout.language, ledger.confirmed_at, previews.consent_lasts(), book
    )
    _give_turns(clients, terms)
    earlier = EarlierImports(besides=ledger.pk)
    owned = [(earlier.case_of(client) or uuid5(ledger.pk, str(client.place)), client) for client in clients]
    unowned = [
        line for place, line in enumerate(lines) if line.client is None and (line.minor or place in marked)
    ]
    return list(batches.cut(owned, {url for line in unowned for url in line.urls_to_stop})), terms


def _erased_since_backup() -> set[UUID]:
    """A restore can take an import back to before it reached a client who was erased afterwards."""
    return erasures.known() - set(Case.objects.filter(former__isnull=False).values_list("pk", flat=True))


def _take_turn(ledger_id: UUID) -> Ledger | None:
    """None if it has ended, or if another is running, whose end will start this one."""
    under_way = (
        Ledger.objects.select_for_update(no_key=True).filter(state__in=UNDER_WAY).order_by("pk").in_bulk()
    )
    ledger = under_way.pop(ledger_id, None)
    if ledger is None or any(other.state == LedgerState.RUNNING for other in under_way.values()):
        return None
    ledger.state = LedgerState.RUNNING
    ledger.save(update_fields=["state"])
    return ledger


def _write(batch: LedgerBatch, terms: ImportTerms) -> Counter[str]:
    cases = {portion.case_id for portion in batch.portions}
    pages = {address.location.keys[0] for portion in batch.portions for address in portion.addresses}
    with amending(cases, source=terms.ledger.pk, page_keys=pages):
        return batches.write(batch, terms)


def _work_through(ledger: Ledger, steps: long_actions.Steps) -> None:
    planned, terms = _plan(ledger)
    erased = _erased_since_backup()
    # Here, since a first count of every case is too long for a batch's transaction.
    freezing.freeze_finished()
    with translation.override(terms.language):
        for place, batch in enumerate(planned[ledger.done :], ledger.done):
            with steps.step():
                held = ledger.locked()
                if held.state != LedgerState.RUNNING or held.done != place:
                    return
                wanted = [portion for portion in batch.portions if portion.case_id not in erased]
                added = _write(LedgerBatch(wanted, batch.to_stop), terms)
                held.done, held.total, held.added = place + 1, len(planned), added + Counter(held.added)
                held.save(update_fields=["done", "total", "added"])


@jobs.handler(uploads.JOB, Queue.CASEWORK, time_limit=TIME_LIMIT)
def import_ledger(run: jobs.Run, ledger_id: str) -> None:
    with run.step():
        ledger = _take_turn(UUID(ledger_id))
    if ledger is None:
        return
    _work_through(ledger, long_actions.Steps(run.step))
    with run.commit():
        ledger = ledger.locked()
        if ledger.state == LedgerState.RUNNING and ledger.done == ledger.total:
            jobs.enqueue(follow_ups.JOB)
            live.publish("cases")
            uploads.end(ledger, LedgerState.DONE, ledger.confirmed_by or Actor.SYSTEM)
