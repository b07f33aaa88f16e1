"""A ledger's requests as sent notices, so that nobody is asked for the first time again."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from django.utils import timezone
from django.utils.translation import gettext as _

from takedowns.ledgers import recipients
from takedowns.ledgers.histories import AddressHistory, ClientHistory, RecordedRequest
from takedowns.ledgers.writing.terms import ImportTerms
from takedowns.letters.composition import Letter
from takedowns.models import (
    Ask,
    Event,
    EventKind,
    Finding,
    Holder,
    Notice,
    NoticeFinding,
    NoticeState,
    PastRequest,
    Recipient,
    State,
    Step,
)
from takedowns.models.notices import ROUND_OF, ROUNDS
from takedowns.notices import deadlines
from takedowns.policy import MAX_REMINDER_DAYS
from takedowns.references import new_reference
from takedowns.sites import holders


class _Sending(NamedTuple):
    """What the findings of one notice have in common."""

    case_id: UUID
    request: RecordedRequest
    sent_at: datetime
    recipient: Recipient | None
    step: Step
    route: str
    site_key: str
    # A stopped finding hides the whole of its notice.
    stopped: bool


@dataclass
class _Listed:
    findings: list[Finding] = field(default_factory=list)
    asked: list[Holder] = field(default_factory=list)


def _letter(sending: _Sending, findings: Sequence[Finding]) -> Letter:
    urls = list(dict.fromkeys(url for finding in findings for url in finding.urls))
    message = _("This request was recorded in the office’s earlier ledger. Its text is not kept here.")
    to = sending.request.recipient
    named = [f"{_('Recipient')}: {to}"] if to else []
    body = "\n\n".join([message, *named, "\n".join(urls)])
    return Letter(_("From the ledger"), body, message, urls, sender="", reply_to="", to_name=to, to_email="")


def _reminder_time(sending: _Sending) -> datetime | None:
    """None if it is overdue. A refusal is not waited on, and a request without a day may be of any age."""
    now, notice = timezone.now(), Notice(route="general")
    if sending.request.refused or not sending.request.day or (now - sending.sent_at).days > MAX_REMINDER_DAYS:
        return None
    deadlines.start(notice, sending.sent_at)
    return notice.remind_at if notice.remind_at and notice.remind_at > now else None


class PastNotices:
    """Gathers those of one batch, and writes them together."""

    def __init__(self, terms: ImportTerms) -> None:
        self._terms = terms
        self._listed: dict[_Sending, _Listed] = defaultdict(_Listed)

    def _sendings(self, client: ClientHistory, address: AddressHistory, row: Finding) -> Iterator[_Sending]:
        written_to = set()
        for request in address.requests:
            said = recipients.parse(request.recipient, address.host)
            recipient = self._terms.book.entry(said, client.name)
            step = Step(recipient.kind if recipient else said.kind)
            if step == Step.SITE and said.identity in written_to:
                step = Step.REMINDER
            written_to.add(said.identity)
            sent_at = self._terms.moment(request.day or min(client.days, default=""))
            route, site = said.engine or "general", "" if step == Step.SEARCH else row.site_key
            yield _Sending(row.case_id, request, sent_at, recipient, step, route, site, row.stopped)

    def add(
        self, client: ClientHistory, address: AddressHistory, row: Finding, held: Sequence[Holder]
    ) -> None:
        sendings = list(self._sendings(client, address, row))
        # Telling the police is no request to the site, which would otherwise never be asked.
        reached_site = any(each.step in ROUND_OF and each.step not in ROUNDS[-1] for each in sendings)
        for sending in sendings:
            self._listed[sending].findings.append(row)
            if reached_site and sending.step != Step.SEARCH:
                self._listed[sending].asked += holders.asked_by(held, sending.recipient, address.host)

    def _notice(self, sending: _Sending, findings: Sequence[Finding]) -> tuple[Notice, PastRequest]:
        remind_at = _reminder_time(sending)
        notice = Notice(
            case_id=sending.case_id,
            reference=new_reference(),
            state=NoticeState.SENT,
            route=sending.route,
            language=self._terms.language,
            recipient=sending.recipient,
            host=findings[0].host if sending.site_key else "",
            frozen=_letter(sending, findings).dump(),
            step=sending.step,
            created_at=sending.sent_at,
            approved_at=sending.sent_at,
            sent_at=sending.sent_at,
            remind_at=remind_at,
        )
        is_waiting = not remind_at and any(finding.state != State.REMOVED for finding in findings)
        past = PastRequest(
            notice_id=notice.pk,
            ledger=self._terms.ledger,
            is_dated=bool(sending.request.day),
            is_waiting=is_waiting,
        )
        return notice, past

    def write(self) -> list[UUID]:
        """Gives the case of each."""
        made, marks, items, asks, events = [], [], [], [], []
        for sending, listed in self._listed.items():
            notice, past = self._notice(sending, listed.findings)
            made.append(notice)
            marks.append(past)
            items += [NoticeFinding(notice_id=notice.pk, finding_id=each.pk) for each in listed.findings]
            asks += [
                Ask(notice_id=notice.pk, holder_id=each.pk, round=ROUND_OF[sending.step])
                for each in listed.asked
            ]
            if sending.request.refused:
                events.append(
                    Event(case_id=sending.case_id, notice=notice, kind=EventKind.REFUSAL, at=sending.sent_at)
                )
        Notice.objects.bulk_create(made)
        PastRequest.objects.bulk_create(marks)
        NoticeFinding.objects.bulk_create(items)
        Ask.objects.bulk_create(asks)
        Event.objects.bulk_create(events)
        return [notice.case_id for notice in made]
