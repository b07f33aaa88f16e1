"""All that staff are shown of one notice before they approve or send it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db import models
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from takedowns import routes
from takedowns.letters import composition
from takedowns.letters.composition import Letter
from takedowns.models import Notice, NoticeState, Step
from takedowns.models.desk.holders import is_live
from takedowns.notices import completeness
from takedowns.notices.completeness import Omission
from takedowns.routes.route import Route, Signer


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
    # Of a draft: its words without what differs between the notices of one batch.
    shared_text: str = ""

    def cautions_beyond(self, route: Route) -> list[str]:
        """Without the warnings that every notice of its route has."""
        standing = set(map(str, route.warnings))
        return [caution for caution in self.cautions if caution not in standing]


class FormPart(models.TextChoices):
    """What a web form may ask for, in the order in which they are offered until its own is recorded."""

    SENDER = "sender", gettext_lazy("Sender’s name")
    EMAIL = "email", gettext_lazy("Email address")
    IS_SHOWN = "is_shown", gettext_lazy("Is the sender the person shown?")
    SUBJECT = "subject", gettext_lazy("Subject")
    URLS = "urls", gettext_lazy("Addresses")
    ANSWERS = "answers", gettext_lazy("Each of the route’s written parts")
    MESSAGE = "message", gettext_lazy("Message, without the addresses")
    BODY = "body", gettext_lazy("Whole message")


def _form_fields(notice: Notice, letter: Letter) -> list[FormField]:
    values = {
        FormPart.SENDER: letter.sender,
        FormPart.EMAIL: letter.reply_to,
        FormPart.IS_SHOWN: _("Yes") if notice.signer == Signer.CLIENT else _("No"),
        FormPart.SUBJECT: letter.subject,
        FormPart.URLS: "\n".join(letter.urls),
        FormPart.MESSAGE: letter.message,
        FormPart.BODY: letter.body,
    }
    fields = {part: [FormField(str(part.label), value)] for part, value in values.items()}
    fields[FormPart.ANSWERS] = [
        FormField(str(part.label), notice.answers[part.key])
        for part in routes.get(notice.route).parts(notice.signer)
        if part.is_text and notice.answers.get(part.key)
    ]
    order = (notice.recipient.form_fields if notice.recipient else []) or FormPart.values
    return [field for part in order for field in fields[FormPart(part)]]


def still_up(notice: Notice) -> int:
    """With those whom it asks. What they removed is not counted against them if it has come back."""
    if notice.step == Step.SEARCH:
        return notice.findings.not_gone().count()
    asks = notice.asks.filter(is_live("holder__")).exclude(
        settled=True, holder__came_back_at__gt=notice.created_at
    )
    return asks.values("holder__finding").distinct().count()


def of(notice: Notice) -> NoticePreview:
    findings = list(notice.findings)
    letter, shared = (
        (Letter(**notice.frozen), "") if notice.frozen else composition.with_shared_text(notice, findings)
    )
    missing = []
    if notice.state == NoticeState.DRAFT:
        missing = [*completeness.missing(notice, findings, letter), *completeness.name_faults(notice)]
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
        form_fields=_form_fields(notice, letter) if to_copy else [],
        still_up=still_up(notice),
        shared_text=shared,
    )
