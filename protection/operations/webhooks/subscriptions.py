"""Which addresses are told of which events. An event holds ids only."""

import base64
import json
import secrets
import uuid
from collections.abc import Collection, Iterable
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from protection import net
from protection.audit import chain as audit
from protection.audit.models import Entry
from protection.core.refusals import Refused
from protection.jobs import dispatch
from protection.operations.models import Delivery, Webhook
from protection.staff.models import Staff
from protection.staff.roles import Role, require_role

STREAM = "webhooks"
VERSION = 1
SECRET_PREFIX = "whsec_"
TEST_EVENT = "webhook.test"
# Those that do not begin with `system` are named as in the audit log.
EVENTS = {
    "case.submitted": gettext_lazy("An intake arrived"),
    "case.approved": gettext_lazy("A case was approved for search"),
    "case.withdrawn": gettext_lazy("A client withdrew"),
    "case.erased": gettext_lazy("A case was erased"),
    "candidate.found": gettext_lazy("A candidate was found"),
    "candidate.seen_again": gettext_lazy("A candidate was seen in a new place"),
    "finding.state_changed": gettext_lazy("A recheck changed a finding’s state"),
    "notice.approved": gettext_lazy("Staff approved a notice"),
    "system.search_stalled": gettext_lazy("The search has stalled"),
    "system.disk_low": gettext_lazy("The disk is nearly full"),
    "system.backup_failed": gettext_lazy("The nightly backup failed"),
    "system.audit_broken": gettext_lazy("The audit log is not whole"),
    "system.clock_jumped": gettext_lazy("The server’s date has jumped"),
    "system.cases_orphaned": gettext_lazy("There are cases that nobody can open"),
}


@transaction.atomic
def add(url: str, events: Collection[str], *, actor: Staff) -> Webhook:
    require_role(actor, Role.ADMIN)
    try:
        target = net.Target.parse(url)
    except net.FetchError:
        detail = _("Give an address that starts with https:// or http://, with no name or password in it.")
        raise Refused("bad_url", detail) from None
    if not events or not EVENTS.keys() >= set(events):
        raise Refused("bad_events", _("Choose at least one of the listed events."))
    secret = SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()
    webhook = Webhook.objects.create(url=target.url, secret=secret, events=sorted(set(events)))
    audit.record("webhook.added", actor=actor, subject=webhook, events=webhook.events)
    return webhook


@transaction.atomic
def remove(webhook: Webhook, *, actor: Staff) -> None:
    """Its waiting events go with it."""
    require_role(actor, Role.ADMIN)
    Webhook.objects.filter(pk=webhook.pk).delete()
    audit.record("webhook.removed", actor=actor, subject=webhook)


@transaction.atomic
def send_test(webhook: Webhook, *, actor: Staff) -> None:
    """Whatever waits for the next retry is tried now too."""
    require_role(actor, Role.ADMIN)
    Webhook.objects.filter(pk=webhook.pk, lease=None).update(due_at=timezone.now(), attempts=0)
    _queue([webhook.pk], TEST_EVENT, None, None)
    audit.record("webhook.tested", actor=actor, subject=webhook)


def announce(event: str, case_id: UUID | None = None, subject_id: str | None = None) -> None:
    """Call it in the transaction that causes the event."""
    listening = [pk for pk, events in Webhook.objects.values_list("pk", "events") if event in events]
    if listening:
        _queue(listening, event, case_id, subject_id)


def follow_audit(entry: Entry) -> None:
    if entry.action in EVENTS:
        announce(entry.action, entry.case_id, entry.subject or None)


def _queue(webhooks: Iterable[UUID], event: str, case_id: UUID | None, subject_id: str | None) -> None:
    event_id = uuid.uuid4()
    payload = {
        "version": VERSION,
        "id": event_id,
        "type": event,
        "timestamp": timezone.now().isoformat(timespec="seconds"),
        "data": {"case_id": case_id, "subject_id": subject_id},
    }
    body = json.dumps(payload, default=str)
    Delivery.objects.bulk_create(Delivery(webhook_id=pk, event_id=event_id, body=body) for pk in webhooks)
    dispatch.wake(STREAM)
