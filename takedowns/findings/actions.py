"""Opening findings, and what staff do to one."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import dataclass, replace
from functools import partial
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from cases import minors
from cases.access import Anyone, changed, locked_for, locked_for_review
from cases.models import Case, MinorStop
from matching.interface import (
    Bond,
    Fingerprint,
    Links,
    add_to_stop,
    catch_stopped,
    propose_source,
    retract_places,
    unwatch,
)
from protection.audit.chain import Actor
from protection.core import links
from protection.core.chunking import chunks
from protection.core.links import refusing
from protection.core.refusals import Conflict
from protection.jobs import dispatch
from protection.staff.models import Staff
from takedowns import access
from takedowns.checks import schedule, states
from takedowns.evidence import captures
from takedowns.evidence.captures import Cause
from takedowns.findings import occurrences
from takedowns.models import Capture, Finding, Reason, State, SuggestedMedia
from takedowns.models.memory import Memory
from takedowns.models.notices import SEARCH_ENGINES
from takedowns.notices import drafts
from takedowns.notices.planning import changes
from takedowns.sites import holders, hosts, url_keys
from takedowns.sites.url_keys import url_key

STATES_BY_HAND = (State.LIVE, State.PARTLY_REMOVED, State.REMOVED, State.UNKNOWN)


@dataclass(frozen=True)
class NewLocation:
    """Normalised addresses. One from review comes with its candidate and hashes."""

    page_url: str
    media_url: str = ""
    client_confirmed: bool = False
    candidate_id: UUID | None = None
    fingerprints: Sequence[bytes] = ()

    @property
    def keys(self) -> tuple[str, str]:
        return url_key(self.page_url), url_key(self.media_url)

    @property
    def item_urls(self) -> set[str]:
        """What stopping it stops: its file or, if it has none, its page in each spelling."""
        return {self.media_url} if self.media_url else minors.forms_of(self.page_url)


def _learn(finding: Finding, location: NewLocation) -> dict[str, object]:
    """The fields that a location adds to a finding, whether that is new or was known already."""
    fields: dict[str, object] = {}
    if finding.retracted_at:
        fields |= {"retracted_at": None, "wants_capture": True}
    if location.client_confirmed and not finding.client_confirmed:
        fields["client_confirmed"] = True
    was_seen = location.candidate_id and location.media_url
    if was_seen and (finding.reason == Reason.UNCHECKED or not finding.last_seen_at):
        memory = Memory.load(finding.memory).knowing(map(Fingerprint.from_bytes, location.fingerprints))
        fields |= {"state": State.LIVE, "reason": Reason.REVIEWED, "last_seen_at": timezone.now()}
        fields["memory"] = memory.dump() | {"video": len(location.fingerprints) > 1}
    if finding._state.adding or finding.retracted_at:
        fields["candidate_id"] = location.candidate_id
    return fields


def stopped_among(locations: Iterable[NewLocation]) -> set[str]:
    """Their stopped addresses. A page counts however it is spelt, but a file's query may be its name."""
    listed = list(locations)
    pages = minors.stopped_as_typed({each.page_url for each in listed if each.page_url})
    return pages | minors.stopped_among(each.media_url for each in listed)


def join_their_stops(findings: Sequence[Finding]) -> None:
    catch_stopped(*map(occurrences.outline, findings))
    for finding in findings:
        # Staff say that this file is on a stopped page. Review says so of a site's boilerplate too.
        if finding.media_url and not finding.candidate_id:
            for item_id in minors.items_at(minors.forms_of(finding.page_url)):
                add_to_stop(item_id, Links(urls={finding.media_url: Bond.SAME}))


def unsaved(case: Case, location: NewLocation, stopped: Set[str]) -> Finding:
    """With no check due. `stopped` comes from `stopped_among`."""
    page_key, media_key = location.keys
    return Finding(
        case=case,
        page_url=location.page_url,
        media_url=location.media_url,
        page_key=page_key,
        media_key=media_key,
        whole_page_key=url_keys.whole_key(location.page_url),
        whole_media_key=url_keys.whole_key(location.media_url),
        site_key=url_keys.site_key(location.page_url),
        stopped=not stopped.isdisjoint((location.page_url, location.media_url)),
        due_at=None,
    )


def open_all(
    case: Case, locations: Iterable[NewLocation], ahead: Counter[str] | None = None
) -> tuple[list[Finding], int]:
    """For a case that the caller holds. Gives each location's finding, and how many are new.

    A list that may be long goes through `in_steps.opening`, which also gives `ahead`.
    """
    wanted = {location.keys: location for location in locations}
    pages = {page_key for page_key, _media_key in wanted}
    known = {
        (row.page_key, row.media_key): row for row in case.findings.filter(page_key__in=pages).order_by()
    }
    stopped = stopped_among(wanted.values())
    new, revived = [], []
    for (page_key, media_key), location in wanted.items():
        if finding := known.get((page_key, media_key)):
            revived += [finding] if finding.retracted_at else []
            finding.change(**_learn(finding, location))
            continue
        finding = known[page_key, media_key] = unsaved(case, location, stopped)
        for name, value in _learn(finding, location).items():
            setattr(finding, name, value)
        new.append(finding)
    if case.is_working:
        schedule.spread([finding for finding in new if not finding.stopped], timezone.now(), ahead)
        schedule.check_soon(revived)
    Finding.objects.bulk_create(new, batch_size=500)
    holders.register(new)
    if caught := [finding for finding in new if finding.stopped]:
        join_their_stops(caught)
    dispatch.wake(schedule.STREAM)
    for url in {hosts.host_of(row.page_url): row.page_url for row in new if not row.stopped}.values():
        # Afterwards, because the crawl's lock must never be taken after the audit log's.
        transaction.on_commit(partial(propose_source, url))
    return [known[key] for key in wanted], len(new) + len(revived)


def keys_without_anchors(case: Case) -> set[tuple[str, str]]:
    """Of the findings that were opened while anchors were dropped."""
    rows = case.findings.filter(anchor_unknown=True, retracted_at=None)
    return set(rows.values_list("page_key", "media_key"))


def without_anchors(location: NewLocation) -> NewLocation:
    """As it was stored while anchors were dropped. One that lost its locker's key was another address."""
    page, media = (
        url if links.has_key(url) else links.without_anchor(url)
        for url in (location.page_url, location.media_url)
    )
    return replace(location, page_url=page, media_url=media)


def _as_typed(case: Case, page_url: str, media_url: str) -> NewLocation:
    page = refusing.required(page_url, "page_url:")
    location = NewLocation(
        page.url, refusing.required(media_url, "media_url:").url if media_url else page.file
    )
    if case.findings.filter(page_key=location.keys[0], media_key=location.keys[1]).exists():
        return location
    # An earlier release took each field whole, with any punctuation at its end.
    whole = NewLocation(
        links.canonical(page_url) or page.url, links.canonical(media_url) or location.media_url
    )
    for earlier in map(without_anchors, (location, whole)):
        page_key, media_key = earlier.keys
        if case.findings.filter(
            anchor_unknown=True, retracted_at=None, page_key=page_key, media_key=media_key
        ):
            return earlier
    return location


@transaction.atomic
def add(
    case: Case, page_url: str, media_url: str = "", *, actor: Staff, may_be_minor: bool = False
) -> Finding:
    """A location that the client already knows. Adding it again gives the same finding."""
    case = access.working(case, actor)
    location = _as_typed(case, page_url, media_url)
    if may_be_minor:
        minors.stop(case, location.item_urls, actor=actor)
    (finding,), opened = open_all(case, [location])
    if opened:
        changed("finding.added", case, actor, finding)
    return finding


@transaction.atomic
def recheck(finding: Finding, *, actor: Staff) -> Finding:
    finding = access.locked_finding(finding, actor)
    schedule.check_now(finding)
    changed("finding.recheck_requested", finding.case, actor, finding)
    return finding


@transaction.atomic
def set_state(finding: Finding, state: State, note: str = "", *, actor: Staff) -> Finding:
    """For a page that we cannot fetch. It counts as one check, so a removal still needs a second."""
    finding = access.locked_finding(finding, actor)
    if state == State.REMOVED and finding.last_seen_at is None:
        detail = _("Nobody has seen it at this address, which may be mistyped. First record that it was up.")
        raise Conflict("never_seen", detail)
    seen = state in (State.LIVE, State.PARTLY_REMOVED)
    back = states.record(finding, state, Reason.BY_HAND, seen=seen, by=actor, note=note)
    changes.follow(
        finding, changes.Observation(finding.urls if back or state == State.LIVE else ()), back=back
    )
    changed("finding.state_set", finding.case, actor, finding, state=finding.state)
    return finding


def withdraw_all(findings: Sequence[Finding], *, actor: Anyone = Actor.SYSTEM) -> None:
    """Retracts findings of a case that the caller holds. What was kept of them shows somebody else."""
    if not findings:
        return
    case = findings[0].case
    for finding in findings:
        finding.change(retracted_at=timezone.now(), due_at=None, wants_watch=False)
        unwatch(case, finding.pk)
    retract_places(case, [(each.page_url, each.media_url) for each in findings])
    SuggestedMedia.objects.filter(finding__in=findings).delete()
    drafts.take_out(findings)
    captures.destroy(evidence_of(findings), cause=Cause.RETRACTED, actor=actor)


def evidence_of(findings: Sequence[Finding]) -> QuerySet[Capture]:
    """What retracting them destroys. Sealed evidence is its stop's to keep or to purge."""
    return Capture.objects.filter(finding__in=findings, finding__stopped=False)


@transaction.atomic
def retract_all(case: Case, findings: Iterable[Finding], *, actor: Staff) -> list[Finding]:
    """All of them, or none."""
    case = locked_for(case, actor)
    rows = list(case.findings.filter(pk__in=[finding.pk for finding in findings]).defer("memory"))
    for finding in rows:
        access.require_standing(finding)
    withdraw_all(rows, actor=actor)
    for finding in rows:
        changed("finding.retracted", case, actor, finding)
    return rows


def retract(finding: Finding, *, actor: Staff) -> Finding:
    (retracted,) = retract_all(finding.case, [finding], actor=actor)
    return retracted


@transaction.atomic
def for_each(action: Callable[..., Finding], findings: Iterable[Finding], *, actor: Staff) -> None:
    """All of them, or none."""
    for finding in findings:
        action(finding, actor=actor)


@transaction.atomic
def stop_as_minor(finding: Finding, *, actor: Staff) -> MinorStop:
    finding = locked_for_review(finding.case, actor).findings.get(pk=finding.pk)
    if finding.stopped:
        raise access.stopped()
    return minors.stop(finding.case, NewLocation(finding.page_url, finding.media_url).item_urls, actor=actor)


@transaction.atomic
def confirm_by_client(finding: Finding, *, actor: Staff) -> Finding:
    """Records that the client said that this one shows them, and not their look-alike."""
    finding = access.locked_finding(finding, actor)
    finding.change(client_confirmed=True)
    changed("finding.client_confirmed", finding.case, actor, finding)
    return finding


@transaction.atomic
def set_delisted(finding: Finding, engines: Iterable[str], *, actor: Staff) -> Finding:
    """The search engines that no longer list it. That says nothing about the page itself."""
    finding, engines = access.locked_finding(finding, actor), sorted(set(engines))
    for engine in SEARCH_ENGINES:
        field = f"{engine}_delisted_at"
        finding.change(**{field: (getattr(finding, field) or timezone.now()) if engine in engines else None})
    drafts.stop_delisting([finding], engines)
    changed("finding.delisted", finding.case, actor, finding, engines=engines)
    return finding


@transaction.atomic
def record_delisted(
    case: Case, finding_ids: Iterable[UUID], engine: str, *, actor: Staff, delisted: bool = True
) -> int:
    """One engine's result for many findings. Gives how many it changed."""
    case, field, count = access.working(case, actor), f"{engine}_delisted_at", 0
    for chunk in chunks(finding_ids):
        rows = case.findings.standing().filter(pk__in=chunk, **{f"{field}__isnull": delisted})
        if delisted:
            drafts.stop_delisting(list(rows.only("pk", "case")), [engine])
        count += rows.update(**{field: timezone.now() if delisted else None})
    changed("findings.delisted", case, actor, engine=engine, delisted=delisted, findings=count)
    return count
