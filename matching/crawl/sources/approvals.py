"""What staff can do with a source. Only a supervisor's approval lets the crawler visit one."""

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, fields, replace
from datetime import timedelta
from ipaddress import ip_address

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef, Subquery
from django.utils import timezone
from django.utils.translation import gettext as _

from matching.crawl.extraction import normalise
from matching.crawl.extraction.traps import MAX_PAGE_URL_LENGTH
from matching.crawl.frontier import scheduling
from matching.crawl.frontier.bulk import frontier_lock
from matching.crawl.frontier.discovery import page_key
from matching.crawl.models import Media, Sighting, Source
from matching.crawl.scope import Scope
from matching.crawl.sources import passes
from protection import net
from protection.audit import chain as audit
from protection.core.hooks import Hook
from protection.core.links import refusing
from protection.core.refusals import Conflict, Refused
from protection.jobs import dispatch, ledger
from protection.staff.models import Staff
from protection.staff.roles import Role, require_role

State = Source.State
READERS = (Role.CASEWORKER, Role.AUDITOR, Role.ADMIN)

MIN_RATE, MAX_RATE = 0.001, 1000
MAX_REVISIT_HOURS = 24 * 365
MAX_PAGES = 50_000_000
MAX_REASON_LENGTH = 2000
# An entry screen sets a flag such as `age_ok=1`. A longer value is a session, and we never log in.
_ENTRY_COOKIE = re.compile(r"[\w.-]{1,40}=[\w.%:/-]{1,15}", re.ASCII)
MAX_COOKIES = 4

# A lap needs a generation, which only the search can give. It is called before the frontier is locked.
whole_lap_asked: Hook[[Source], None] = Hook()


@dataclass(frozen=True)
class Terms:
    """How a source is crawled."""

    requests_per_second: float = 1
    revisit_hours: int = 24
    max_pages: int = 500_000
    within_path: bool = False
    robots_override_reason: str = ""
    cookie: str = ""

    @classmethod
    def of(cls, source: Source) -> "Terms":
        return cls(**{field.name: getattr(source, field.name) for field in fields(cls)})

    def check(self) -> None:
        if not MIN_RATE <= self.requests_per_second <= MAX_RATE:
            raise Refused("bad_rate", _("The rate must be from 0.001 to 1,000 requests a second."))
        pairs = [pair.strip() for pair in self.cookie.split(";") if pair.strip()]
        if len(pairs) > MAX_COOKIES or not all(map(_ENTRY_COOKIE.fullmatch, pairs)):
            raise Refused(
                "bad_cookie",
                _("Only an entry screen’s short cookie, such as age_ok=1, may be set. We never log in."),
            )


DEFAULT_TERMS = Terms()


def checked_address(typed: str) -> str:
    """As the crawler writes it, so without a fragment."""
    lead = _("Give one web address.")
    url = normalise(refusing.required(typed, lead).url, page=True)
    if url is None or len(url) > MAX_PAGE_URL_LENGTH:
        raise Refused("bad_url", _("The address is too long to start a crawl from."))
    target = net.Target.parse(url)
    if settings.ONLY_ORIGINS and target.origin not in settings.ONLY_ORIGINS:
        raise Refused("forbidden_origin", _("This installation may fetch only its practice site."))
    # Names are checked when they are fetched; a bare address can be refused at once.
    with suppress(ValueError):
        if not net.client().guard.permits(str(ip_address(target.host))):
            raise Refused(
                "forbidden_address",
                _(
                    "That is a private address. It can be searched only if the server’s setting "
                    "PROTECTION_ALLOWED_NETWORKS lists it."
                ),
            )
    return url


def require_reason(reason: str) -> None:
    if not reason.strip():
        raise Refused("reason_needed", _("Say why this site should be searched."))


def add(
    url: str, reason: str, *, actor: Staff, terms: Terms = DEFAULT_TERMS, given: Collection[str] = ()
) -> tuple[Source, bool]:
    """Approves a source and starts its crawl. Returns the source, and whether it is newly approved.

    An active source's own address scans it again, and another address in it becomes one of its start pages.
    That source then takes those of `terms` that are not the default, or are named in `given`.
    """
    require_role(actor, Role.SUPERVISOR)
    url = checked_address(url)
    terms.check()
    require_reason(reason)
    with frontier_lock():
        source = covering(url) or Source.objects.filter(key=page_key(url)).first() or _new(url)
        if source.state == State.ACTIVE:
            return _add_again(source, url, terms, given, actor), False
        if source.state == State.PAUSED:
            raise Conflict(
                "source_paused", _("This source is already listed, and paused. Resume it instead.")
            )
        source.state, source.reason, source.approved_by = State.ACTIVE, reason.strip(), actor.username
        _apply(source, terms)
        Source.objects.filter(site=source.site, state=State.PROPOSED).delete()
        passes.begin(source)
        audit.record("source.approved", actor=actor, subject=source, robots=not terms.robots_override_reason)
    return source, True


def covering(url: str) -> Source | None:
    """The approved source at this address, or else one whose crawl takes it in."""
    approved = Source.objects.filter(site=Scope.of(url).site, state__in=(State.ACTIVE, State.PAUSED))
    around = [source for source in approved.order_by("state", "created_at") if url in source.scope]
    return max(around, key=lambda source: source.key == page_key(url), default=None)


def _add_again(source: Source, url: str, terms: Terms, given: Collection[str], actor: Staff) -> Source:
    is_own = source.key == page_key(url)
    wanted = {k: v for k, v in asdict(terms).items() if k in given or v != getattr(DEFAULT_TERMS, k)}
    if not is_own:
        wanted.pop("within_path", None)  # which was meant of this address's folder
    if (new := replace(Terms.of(source), **wanted)) != Terms.of(source):
        source = change_terms(source, new, actor=actor)
    if is_own:
        return scan_now(source, actor=actor)
    passes.start_also_from(source, url)
    audit.record(
        "source.changed",
        actor=actor,
        subject=source,
        changed=["start_pages"],
        robots=not source.robots_override_reason,
    )
    return source


def propose_source(url: str) -> Source | None:
    """Suggests the site of `url` to the supervisors, unless it is known. Only the site's name is kept."""
    front = normalise("/", url)
    with frontier_lock():
        if front is None or Source.objects.filter(site=Scope.of(front).site).exists():
            return None
        source = _new(front)
        # The time of day would tie it to the audit entry of one finding, and so to a case.
        source.created_at = timezone.localtime().replace(hour=0, minute=0, second=0, microsecond=0)
        source.save()
        return source


def decline(source: Source, *, actor: Staff) -> Source:
    with _changing(source, State.PROPOSED, "source.declined", actor) as source:
        source.state = State.DECLINED
        source.save(update_fields=["state"])
    return source


def _pause(source: Source) -> None:
    source.state = State.PAUSED
    source.save(update_fields=["state"])
    _hand_over_media(source)
    scheduling.recount()


def pause(source: Source, *, actor: Staff) -> Source:
    with _changing(source, State.ACTIVE, "source.paused", actor) as source:
        _pause(source)
    return source


def pause_restored(source: Source) -> None:
    """Repeats a pause that a backup knows nothing of."""
    with frontier_lock():
        _pause(source)
        audit.record("source.paused", actor=audit.Actor.SYSTEM, subject=source)


def resume(source: Source, *, actor: Staff) -> Source:
    with _changing(source, State.PAUSED, "source.resumed", actor) as source:
        source.state = State.ACTIVE
        source.save(update_fields=["state"])
        passes.wake_hosts_of(source)
        dispatch.wake(scheduling.BROWSER)
        ledger.enqueue(scheduling.START_SWEEPS)
    return source


@transaction.atomic
def scan_now(source: Source, *, actor: Staff, whole_lap: bool = False) -> Source:
    """Reads every page again. With `whole_lap`, every known file is also fetched and searched again."""
    if whole_lap:
        whole_lap_asked(source)
    with _changing(source, State.ACTIVE, "source.scan_requested", actor) as source:
        passes.begin(source, everything=True)
    return source


ACTIONS: dict[str, Callable[..., Source]] = {
    "pause": pause,
    "resume": resume,
    "scan": scan_now,
    "decline": decline,
}


def change_terms(source: Source, terms: Terms, *, actor: Staff) -> Source:
    require_role(actor, Role.SUPERVISOR)
    terms.check()
    with frontier_lock():
        source = Source.objects.get(pk=source.pk)
        if source.state not in (State.ACTIVE, State.PAUSED):
            raise Conflict("not_approved", _("Approve this source first."))
        changed = sorted(name for name, value in asdict(terms).items() if getattr(source, name) != value)
        source.due_at = min(
            source.due_at or timezone.now(), timezone.now() + timedelta(hours=terms.revisit_hours)
        )
        _apply(source, terms)
        if {"cookie", "robots_override_reason", "within_path", "max_pages"}.intersection(changed):
            passes.read_again(source)
            passes.begin(source, everything=True)
        robots = not terms.robots_override_reason
        audit.record("source.changed", actor=actor, subject=source, changed=changed, robots=robots)
    return source


def _new(url: str) -> Source:
    return Source(url=url, key=page_key(url), site=Scope.of(url).site, state=State.PROPOSED, due_at=None)


def _apply(source: Source, terms: Terms) -> None:
    for name, value in asdict(terms).items():
        setattr(source, name, value)
    source.save()


@contextmanager
def _changing(source: Source, expected: str, action: str, actor: Staff) -> Iterator[Source]:
    require_role(actor, Role.SUPERVISOR)
    with frontier_lock():
        source = Source.objects.get(pk=source.pk)
        if source.state != expected:
            detail = _("That cannot be done while the source’s state is “%(state)s”.")
            raise Conflict("wrong_state", detail % {"state": source.get_state_display()})
        yield source
        audit.record(action, actor=actor, subject=source)


def _hand_over_media(paused: Source) -> None:
    """Files that an active source also shows go on being searched for that source."""
    elsewhere = Sighting.objects.filter(media=OuterRef("pk"), page__source__state=State.ACTIVE).order_by("pk")
    shared = Media.objects.filter(Exists(elsewhere), source=paused).exclude(stage__in=Media.WAITING)
    shared.update(
        source=Subquery(elsewhere.values("page__source")[:1]), page=Subquery(elsewhere.values("page")[:1])
    )
