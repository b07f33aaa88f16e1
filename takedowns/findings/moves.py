"""A site's move to a new domain: noticed by a check, and applied by staff to all its findings."""

from urllib.parse import urlsplit

from django.db import transaction
from django.utils.translation import gettext as _

from cases.access import changed
from cases.casework import long_actions
from cases.models import Case
from protection.audit import chain as audit
from protection.core.refusals import Conflict
from protection.staff.models import Staff
from protection.staff.roles import Role, require_role
from takedowns import access
from takedowns.checks import schedule
from takedowns.checks.page_visit import PageVisit
from takedowns.models import Ask, Finding, Holder, HolderHost, RecipientKind
from takedowns.models.desk.holders import HolderQuerySet
from takedowns.sites import directory, holders, hosts, profiles, url_keys

ROWS_A_STEP = 100


def new_origin(visit: PageVisit) -> str:
    """Where the page now is under its old path, if that is another site."""
    landed = visit.page.landed
    is_elsewhere = hosts.site_of(hosts.host_of(landed)) != hosts.site_of(hosts.host_of(visit.url))
    return hosts.origin_of(landed) if is_elsewhere and holders.is_same_path(visit.url, landed) else ""


def note(finding: Finding, origin: str) -> None:
    host = HolderHost.objects.filter(pk=url_keys.key_of_host(finding.host)).first()
    if host and host.moved_to != origin:
        host.moved_to = origin
        host.save(update_fields=["moved_to"])


def _to_move(host: HolderHost, staff: Staff) -> HolderQuerySet:
    return Holder.objects.standing().filter(
        host_key=host.pk, case__in=Case.objects.visible_to(staff).working()
    )


def _rehouse(holder: Holder, new: str) -> None:
    """It is the same operator, so what it was asked still stands."""
    if there := Holder.objects.filter(finding=holder.finding_id, site_key=url_keys.key_of_site(new)).first():
        Ask.objects.filter(holder=holder).exclude(notice__asks__holder=there).update(holder=there)
        holder.delete()
    else:
        holder.site_key, holder.host_key = url_keys.key_of_site(new), url_keys.key_of_host(new)
        holder.save()


def _move(holder: Holder, old: str, origin: str) -> None:
    finding, new = holder.finding, hosts.host_of(origin)
    # A host that had moved to this one moves on with it.
    earlier = {
        name: origin if urlsplit(to).hostname == old else to
        for name, to in (finding.new_origins or {}).items()
    }
    finding.change(new_origins=earlier | {old: origin})
    finding.change(site_key=url_keys.key_of_site(finding.host))
    _rehouse(holder, new)


@transaction.atomic
def _hand_over(host: HolderHost, actor: Staff) -> None:
    new = hosts.host_of(host.moved_to)
    holders.note_hosts([new])
    profiles.note_move(host.name, new)
    known = directory.Directory()
    recipient = known.for_host(host.name)
    if recipient and not known.for_host(new, RecipientKind.SITE):
        directory.write(recipient, {"hosts": [*recipient.hosts, new]}, None)
    audit.record("site.moved", actor=actor)


def noticed(site_key: str, staff: Staff) -> list[HolderHost]:
    """Those of the site's hosts that have moved, and still hold findings of this person's cases."""
    moved = HolderHost.objects.filter(site_key=site_key, moved_to__isnull=False)
    return [host for host in moved if _to_move(host, staff).exists()]


def noticed_in(case: Case) -> list[HolderHost]:
    moved = HolderHost.objects.filter(moved_to__isnull=False)
    return list(moved.filter(pk__in=case.holders.live().values("host_key"))) if moved.exists() else []


def apply(site_key: str, *, actor: Staff) -> int:
    """For this person's cases. Checks and new notices use the new address; evidence keeps the old one."""
    require_role(actor, Role.CASEWORKER)
    if not (moved := noticed(site_key, actor)):
        raise Conflict("nothing_to_move", _("No move is waiting to be applied on this site."))
    count = sum(_apply(host, actor) for host in moved)
    holders.forget_hosts()
    return count


def _apply(host: HolderHost, actor: Staff) -> int:
    waiting, steps, count = _to_move(host, actor), long_actions.Steps(), 0
    _hand_over(host, actor)
    while first := waiting.select_related("case").first():
        with steps.step():
            case = access.working(first.case, actor)
            rows = list(waiting.filter(case=case).select_related("finding")[:ROWS_A_STEP])
            for row in rows:
                _move(row, host.name, host.moved_to)
            schedule.check_soon(holder.finding for holder in rows)
            holders.register([row.finding for row in rows])
            changed("site.moved", case, actor, findings=len(rows))
            count += len(rows)
    return count
