"""What a supervisor does with a ledger: upload it, correct its columns, confirm it or discard it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from datetime import date, timedelta
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext as _

from cases.models import ConsentKind
from cases.privacy import erasure
from protection.audit import chain as audit
from protection.audit.chain import Actor
from protection.core.refusals import Conflict, Refused
from protection.jobs import ledger as jobs
from protection.jobs.models import Job, Priority, Queue
from protection.staff.models import Staff
from protection.staff.roles import Role, require_role
from protection.vault import files, keys
from takedowns.ledgers import previews
from takedowns.ledgers.previews import LedgerLayout
from takedowns.ledgers.reading import files as reading
from takedowns.ledgers.reading.lines import LedgerLine
from takedowns.models import Ledger, LedgerState
from takedowns.models.ledgers import FOLLOW_UPS_A_DAY

JOB = "takedowns.import_ledger"
MAX_BYTES = reading.LIMITS.bytes
MAX_FOLLOW_UPS_A_DAY = 1000
PREVIEW_KEPT_FOR = timedelta(days=1)
# Time for an admin to mend whatever made the job fail.
IMPORT_KEPT_FOR = timedelta(days=7)
_LABEL = "ledger.source.1"


def ledger_for(staff: Staff, ledger_id: UUID) -> Ledger:
    require_role(staff, Role.SUPERVISOR)
    return get_object_or_404(Ledger, pk=ledger_id)


def _require_preview(ledger: Ledger) -> Ledger:
    if ledger.confirmed_at:
        raise Conflict("already_imported", _("This ledger has already been confirmed."))
    if not ledger.is_previewed:
        raise Conflict("ledger_gone", _("This preview has expired or was discarded. Upload the file again."))
    return ledger


def _unchanged(ledger: Ledger, shown: str) -> Ledger:
    ledger = _require_preview(ledger.locked())
    if ledger.lines_file != shown:
        raise Conflict(
            "ledger_changed", _("The columns have been changed meanwhile. Check the preview again.")
        )
    return ledger


def _understood(
    data: bytes, day: date, columns: Mapping[str, str | None] | None = None, date_order: str = ""
) -> tuple[list[LedgerLine], LedgerLayout, dict[str, int]]:
    read = reading.read(data, day, columns, date_order)
    layout = LedgerLayout(read.fields, read.examples, date_order, read.hidden_sheets)
    return read.lines, layout, asdict(previews.assess(read.lines, layout))


def preview(data: bytes, *, actor: Staff) -> Ledger:
    """Nothing is added or fetched."""
    require_role(actor, Role.SUPERVISOR)
    lines, layout, counts = _understood(data, timezone.localdate())
    ledger = Ledger(id=uuid4(), uploaded_by=actor, layout=asdict(layout), counts=counts)
    # Until its files are written it counts as discarded, so that a crash leaves nothing that does not expire.
    ledger.state, ledger.expires_at = LedgerState.DISCARDED, timezone.now() + PREVIEW_KEPT_FOR
    with transaction.atomic():
        keys.create(ledger.pk)
        ledger.save(force_insert=True)
    ledger.source_file, ledger.lines_file = (
        files.put(ledger.pk, _LABEL, data),
        previews.keep(ledger.pk, lines),
    )
    with transaction.atomic():
        ledger.state = LedgerState.PREVIEW
        ledger.save()
        audit.record("ledger.uploaded", actor=actor, subject=ledger, rows=len(lines))
    return ledger


def _viewed(ledger: Ledger, actor: Staff) -> Ledger:
    require_role(actor, Role.SUPERVISOR)
    audit.record("ledger.viewed", actor=actor, subject=_require_preview(ledger))
    return ledger


def lines_for(ledger: Ledger, *, actor: Staff) -> list[LedgerLine]:
    return previews.lines_of(_viewed(ledger, actor))


def layout_for(ledger: Ledger, *, actor: Staff) -> LedgerLayout:
    return previews.layout_of(_viewed(ledger, actor))


def correct(
    ledger: Ledger, columns: Mapping[str, str | None], date_order: str | None = None, *, actor: Staff
) -> Ledger:
    """Reads the file again. A heading that is not given keeps its meaning, and every line its place."""
    require_role(actor, Role.SUPERVISOR)
    before = previews.layout_of(_require_preview(ledger))
    order = before.date_order if date_order is None else date_order
    wanted = replace(before, columns=before.columns | dict(columns), date_order=order)
    if wanted == before:
        return ledger
    data = files.get(ledger.pk, _LABEL, ledger.source_file)
    lines, layout, counts = _understood(data, timezone.localdate(), wanted.columns, order)
    lines_file = previews.keep(ledger.pk, lines)
    with transaction.atomic():
        # The earlier file stays until the key goes, since a colleague's page may be reading it.
        ledger = _unchanged(ledger, ledger.lines_file)
        ledger.lines_file, ledger.layout, ledger.counts = lines_file, asdict(layout), counts
        ledger.save()
        audit.record("ledger.corrected", actor=actor, subject=ledger)
    return ledger


def _check_marks(lines: Sequence[LedgerLine], places: Collection[int]) -> None:
    for place in places:
        if not 0 <= place < len(lines) or not lines[place].can_be_marked:
            raise Refused("no_such_line", _("A line that was marked as a possible minor holds no address."))


def confirm(
    ledger: Ledger,
    *,
    adult: bool,
    consents: Iterable[ConsentKind],
    may_be_minor: Collection[int],
    actor: Staff,
    follow_ups_a_day: int = FOLLOW_UPS_A_DAY,
    shown: str = "",
) -> Ledger:
    """`may_be_minor` holds places in its lines. `shown` is the `lines_file` of the preview that was read."""
    require_role(actor, Role.SUPERVISOR)
    layout = previews.layout_of(_require_preview(ledger))
    if not adult:
        detail = _("Only adults can be clients. Refer anyone under 18 to a child protection hotline.")
        raise Refused("adults_only", detail)
    if not layout.names_clients:
        raise Refused("no_client_column", _("Say which column holds the client or the old case number."))
    if may_be_minor:
        _check_marks(previews.lines_of(ledger), may_be_minor)
    with transaction.atomic():
        ledger = _unchanged(ledger, shown or ledger.lines_file)
        ledger.state, ledger.confirmed_by, ledger.confirmed_at = LedgerState.WAITING, actor, timezone.now()
        ledger.consents, ledger.may_be_minor = sorted(set(consents)), sorted(set(may_be_minor))
        ledger.follow_ups_a_day, ledger.expires_at = follow_ups_a_day, timezone.now() + IMPORT_KEPT_FOR
        ledger.save()
        jobs.enqueue(JOB, priority=Priority.URGENT, ledger_id=ledger.pk)
        audit.record(
            "ledger.confirmed",
            actor=actor,
            subject=ledger,
            consents=ledger.consents,
            marked=len(ledger.may_be_minor),
        )
    return ledger


def has_failed(ledger: Ledger) -> bool:
    return ledger.is_under_way and _jobs_of(ledger).exclude(died_at=None).exists()


def _jobs_of(ledger: Ledger) -> QuerySet[Job]:
    return Job.objects.filter(name=JOB, arguments__ledger_id=str(ledger.pk))


def end(ledger: Ledger, state: LedgerState, actor: Staff | Actor) -> None:
    """For a ledger that the caller holds. Its file and its preview become unreadable, and the next begins."""
    ledger.state, ledger.finished_at, ledger.expires_at = state, timezone.now(), None
    ledger.layout, ledger.source_file, ledger.lines_file = None, "", ""
    ledger.save()
    erasure.destroy_key_and_files(ledger.pk)
    _jobs_of(ledger).filter(lease=None).delete()
    if following := Ledger.objects.filter(state=LedgerState.WAITING).order_by("confirmed_at").first():
        jobs.enqueue(JOB, priority=Priority.URGENT, ledger_id=following.pk)
    audit.record(f"ledger.{state}", actor=actor, subject=ledger, **ledger.added)


@transaction.atomic
def discard(ledger: Ledger, *, actor: Staff) -> Ledger:
    """Also stops an import. What that has added stays, and the same file can add the rest."""
    require_role(actor, Role.SUPERVISOR)
    ledger = ledger.locked()
    if ledger.expires_at:
        end(ledger, LedgerState.DISCARDED, actor)
    return ledger


def _expired() -> QuerySet[Ledger]:
    return Ledger.objects.filter(expires_at__lte=timezone.now())


jobs.only_when("takedowns.expire_ledgers", lambda: _expired().exists())


@jobs.handler("takedowns.expire_ledgers", Queue.CASEWORK, every=timedelta(minutes=10))
def expire(run: jobs.Run) -> None:
    for found in _expired():
        with run.step():
            if ledger := _expired().filter(pk=found.locked().pk).first():
                end(ledger, LedgerState.DISCARDED, Actor.SYSTEM)
