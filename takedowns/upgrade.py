"""Brings findings that the first release stored up to date. It is safe to repeat."""

from django.db import transaction
from django.db.models import Exists, OuterRef

from cases.models import Case
from matching.interface import catch_stopped, is_stopped, retract_places
from takedowns.findings import occurrences
from takedowns.models import Ask, Event, Finding, Holder, Notice, NoticeFinding, Step, Ticket
from takedowns.models.memory import Memory
from takedowns.models.notices import ROUND_OF
from takedowns.sites import holders
from takedowns.sites.replies import tickets

ROWS_A_STEP = 500


def run() -> None:
    # A candidate stayed confirmed when its findings were retracted.
    retracted = Finding.objects.filter(retracted_at__isnull=False)
    for case in Case.objects.filter(pk__in=retracted.values("case")):
        with transaction.atomic():
            rows = retracted.filter(case=case.locked()).defer("memory")
            retract_places(case, [(row.page_url, row.media_url) for row in rows])
    # These may belong to a stop that was erased with its case.
    for finding in Finding.objects.filter(stopped=True):
        if not is_stopped(finding.pk):
            catch_stopped(occurrences.outline(finding))


def _asks(item: NoticeFinding, rows: list[Holder]) -> list[Ask]:
    notice, back_at = item.notice, rows[0].finding.reappeared_at
    settled = bool(back_at and notice.step != Step.SITE and notice.created_at < back_at)
    settled = settled or bool(back_at and notice.sent_at and notice.sent_at < back_at)
    asked = rows if notice.is_last_step else holders.asked_by(rows, notice.recipient, notice.host)
    return [Ask(notice=notice, holder=row, round=ROUND_OF[notice.step], settled=settled) for row in asked]


def _give_holders(findings: list[Finding]) -> None:
    for finding in findings:
        if (memory := Memory.load(finding.memory)).has_hash and memory.places:
            finding.change(player_url=memory.places[0])
    rows: dict[object, list[Holder]] = {}
    for row in holders.register(findings):
        rows.setdefault(row.finding_id, []).append(row)
        if row.finding.reappeared_at or row.finding.exhausted_at:
            row.came_back_at, row.exhausted_at = row.finding.reappeared_at, row.finding.exhausted_at
            row.save()
    items = NoticeFinding.objects.filter(finding__in=findings).exclude(notice__step=Step.SEARCH)
    listed = items.select_related("notice__recipient").defer("notice__frozen", "notice__answers")
    Ask.objects.bulk_create(
        (ask for item in listed for ask in _asks(item, rows[item.finding_id])), batch_size=500
    )


def find_holders() -> None:
    """Notices used to be recorded for a finding. Each now counts for the site that it went to."""
    without = Finding.objects.filter(~Exists(Holder.objects.filter(finding=OuterRef("pk")))).order_by()
    for case in Case.objects.filter(pk__in=without.values("case")):
        while without.filter(case=case).exists():
            with transaction.atomic():
                _give_holders(list(without.filter(case=case.locked())[:ROWS_A_STEP]))


def learn_tickets() -> None:
    """The numbers that staff noted before mail was matched by them."""
    if Ticket.objects.exists():
        return
    events = Event.objects.filter(notice__in=Notice.objects.all(), by__isnull=False).select_related("notice")
    with transaction.atomic():
        for event in events.defer("notice__frozen", "notice__answers").iterator():
            tickets.remember(event.notice, tickets.in_note(event.note))
