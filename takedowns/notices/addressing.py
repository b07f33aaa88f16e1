"""Gives a draft a recipient that is not in the directory yet."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction

from protection.staff.models import Staff
from takedowns.letters import templates
from takedowns.models import Notice, NoticeState, Recipient
from takedowns.notices import drafts
from takedowns.sites import directory


@transaction.atomic
def add_recipient(
    notice: Notice, known: Recipient | None, fields: Mapping[str, Any], *, actor: Staff
) -> Notice:
    """Saves it in the directory, and gives it to this draft and to the case's like drafts that have none."""
    case = notice.case.locked()
    recipient = directory.save(known, **fields, actor=actor)
    fits = recipient.language in templates.Library().languages(notice.route)
    choices = drafts.Choices(language=recipient.language if fits else "", recipient=recipient)
    alike = case.notices.filter(state=NoticeState.DRAFT, step=notice.step, route=notice.route, recipient=None)
    for other in alike.exclude(pk=notice.pk):
        if other.host and other.host == notice.host:
            drafts.edit(other, choices, actor=actor)
    return drafts.edit(notice, choices, actor=actor)
