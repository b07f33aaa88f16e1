"""Staff pick out the client's pictures and videos on a page, and those join the watch list."""

from collections.abc import Sequence
from dataclasses import replace

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from cases import minors
from cases.access import changed
from matching.interface import Watched, entry_for_file
from protection.core.refusals import Refused
from protection.staff.models import Staff
from takedowns import access
from takedowns.checks import schedule
from takedowns.checks.fetching import Fetched, ResponseKind
from takedowns.findings import actions
from takedowns.models import Finding, Reason, State
from takedowns.models.memory import Memory


def _is_direct_link(finding: Finding, memory: Memory) -> bool:
    return memory.has_hash or finding.reason == Reason.REDIRECTED


def offered(finding: Finding) -> list[str]:
    """The finding's own file, then what its page last showed."""
    memory = Memory.load(finding.memory)
    own = finding.media_url or (finding.page_url if _is_direct_link(finding, memory) else "")
    urls = list(dict.fromkeys(filter(None, (own, *memory.page_media))))
    stopped = minors.stopped_among(urls)
    return [url for url in urls if url not in stopped] if finding.is_standing else []


def require_offered(finding: Finding, urls: Sequence[str]) -> None:
    if not urls or not set(urls) <= set(offered(finding)):
        raise Refused("not_on_page", _("Choose from the pictures and videos that the page shows now."))


def _narrow(finding: Finding, urls: Sequence[str]) -> None:
    """A bare page becomes the finding for its first picked file, so its notices and evidence stay with it."""
    taken = set(finding.case.findings.filter(page_key=finding.page_key).values_list("media_key", flat=True))
    if url := next((url for url in urls if actions.url_key(url) not in taken), None):
        finding.change(media_url=url, media_key=actions.url_key(url), wants_capture=True)
        finding.change(state=State.UNKNOWN, reason=Reason.UNCHECKED, last_activity_at=timezone.now())


@transaction.atomic
def pick(finding: Finding, urls: Sequence[str], *, actor: Staff) -> list[Finding]:
    """Each file gets a finding of its own. It is hashed, captured and watched by its next check."""
    finding = access.locked_finding(finding, actor)
    case, page = finding.case, finding.page_url
    require_offered(finding, urls)
    if not finding.media_url and not _is_direct_link(finding, Memory.load(finding.memory)):
        _narrow(finding, urls)
    picked, _new = actions.open_all(
        case,
        (actions.NewLocation(page, "" if url == page and not finding.media_url else url) for url in urls),
    )
    watched = set(case.watched.values_list("origin", flat=True))
    picked = [each for each in picked if each.is_standing]
    wanted = [each for each in picked if watched.isdisjoint({each.pk, each.candidate_id or each.pk})]
    Finding.objects.filter(pk__in=[each.pk for each in wanted]).update(wants_watch=True, picked_by=actor)
    for each in picked:
        if each.reason == Reason.REDIRECTED:
            each.change(memory=replace(Memory.load(each.memory), looked_at=True).dump())
    schedule.check_soon(picked)
    schedule.check_now(finding)
    changed("finding.picked", case, actor, finding, files=len(picked))
    return picked


@transaction.atomic
def stop_as_minor(finding: Finding, urls: Sequence[str], *, actor: Staff) -> None:
    require_offered(finding, urls)
    minors.stop(finding.case, urls, actor=actor)


def describe(finding: Finding, file: Fetched) -> Watched | None:
    """The watch list's entry for a file that a check has just seen. Call it outside any transaction."""
    if not file.is_media:
        return None
    is_video = file.answer is ResponseKind.VIDEO
    return entry_for_file(
        finding.case, file.body, is_video=is_video, origin=finding.pk, added_by_id=finding.picked_by_id
    )
