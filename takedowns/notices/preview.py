"""All that staff are shown of one notice before they approve or send it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from takedowns import routes
from takedowns.letters import composition
from takedowns.letters.composition import Letter
from takedowns.models import Notice, NoticeState, State
from takedowns.notices import completeness
from takedowns.notices.completeness import Omission
from takedowns.routes.route import Signer


@dataclass(frozen=True)
class FormField:
    name: str
    value: str


@dataclass(frozen=True)
class NoticePreview:
    # None if one of its findings may show a minor.
    letter: Letter | None
    finding_ids: list[UUID]
    parts: Mapping[str, Any]
    missing: list[Omission]
    cautions: list[str]
    recipient_learns: list[str]
    uploader_learns: str
    # What to copy into a web form. Empty unless the notice is approved and may leave.
    form_fields: list[FormField]
    still_up: int = 0


def _form_fields(notice: Notice, letter: Letter) -> Iterator[FormField]:
    yield FormField(_("Sender’s name"), letter.sender)
    yield FormField(_("Email address"), letter.reply_to)
    yield FormField(
        _("Is the sender the person shown?"), _("Yes") if notice.signer == Signer.CLIENT else _("No")
    )
    yield FormField(_("Subject"), letter.subject)
    yield FormField(_("Addresses"), "\n".join(letter.urls))
    for part in routes.get(notice.route).parts(notice.signer):
        if part.is_text and notice.answers.get(part.key):
            yield FormField(str(part.label), notice.answers[part.key])
    yield FormField(_("Message, without the addresses"), letter.message)
    yield FormField(_("Whole message"), letter.body)


def of(notice: Notice) -> NoticePreview:
    findings = list(notice.findings)
    letter = Letter(**notice.frozen) if notice.frozen else composition.compose(notice, findings)
    missing = []
    if notice.state == NoticeState.DRAFT:
        missing = completeness.missing(notice, findings, letter)
    elif notice.state in (NoticeState.APPROVED, NoticeState.QUEUED):
        missing = list(completeness.permissions(notice, findings))
    to_copy = notice.state == NoticeState.APPROVED and not missing
    return NoticePreview(
        letter=None if completeness.shows_minor(findings) else letter,
        finding_ids=[finding.pk for finding in findings],
        parts=notice.answers,
        missing=missing,
        cautions=list(completeness.cautions(notice, findings, letter)),
        recipient_learns=list(completeness.disclosures(notice)),
        uploader_learns=str(routes.get(notice.route).uploader),
        form_fields=list(_form_fields(notice, letter)) if to_copy else [],
        still_up=sum(each.is_standing and each.state != State.REMOVED for each in findings),
    )
