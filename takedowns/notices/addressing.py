"""Recipients for a draft whose host is not in the directory yet."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction

from protection.staff.models import Staff
from takedowns import directory, hosts, lookups
from takedowns.models import Lookup, Notice, NoticeState, Recipient, RecipientKind
from takedowns.notices import drafts
from takedowns.rdap import Suggestion
from takedowns.routes import wording


def proposals(notice: Notice) -> list[Suggestion]:
    """An entry to fill in by hand, a guess for the site itself, then what the registries said."""
    kind = notice.step if notice.step in RecipientKind.values else RecipientKind.SITE
    kind = {"cloudflare": RecipientKind.CDN, "esafety": RecipientKind.REGULATOR}.get(notice.route, kind)
    site, is_site = hosts.site_of(notice.host) if notice.host else "", kind == RecipientKind.SITE
    of_one_site = kind in (RecipientKind.SITE, RecipientKind.HOST, RecipientKind.CDN, RecipientKind.REGISTRAR)
    found = [Suggestion(kind, site if of_one_site else "", site if is_site else "")]
    if is_site and site and not hosts.is_address(site):
        found.append(Suggestion(kind, site, site, f"abuse@{site}", guessed=True))
    lookup = Lookup.objects.filter(finding=notice.findings.standing().first()).first()
    return found + (lookups.suggestions(lookup) if lookup else [])


@transaction.atomic
def add_recipient(
    notice: Notice, known: Recipient | None, fields: Mapping[str, Any], *, actor: Staff
) -> Notice:
    """Saves it in the directory, and gives it to this draft and to the case's like drafts that have none."""
    case = notice.case.locked()
    recipient = directory.save(known, **fields, actor=actor)
    fits = recipient.language in wording.Library().languages(notice.route)
    choices = drafts.Choices(language=recipient.language if fits else "", recipient=recipient)
    alike = case.notices.filter(state=NoticeState.DRAFT, step=notice.step, route=notice.route, recipient=None)
    for other in alike.exclude(pk=notice.pk):
        if other.host and other.host == notice.host:
            drafts.edit(other, choices, actor=actor)
    return drafts.edit(notice, choices, actor=actor)
