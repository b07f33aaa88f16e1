"""What keeps the installation sound when a lower package calls a hook."""

from cases import assignment, retention
from matching.crawl import healing
from protection.audit import chain
from protection.backup import revocations
from protection.jobs import clock
from protection.operations import backups, troubles, webhooks
from protection.organisation.models import Organisation
from protection.portal import frame
from protection.staff import hooks


def _organisation_email() -> str:
    return Organisation.current().email


def connect() -> None:
    chain.recorded.connect(webhooks.follow_audit)
    chain.recorded.connect(revocations.follow_audit)
    frame.warnings.connect(troubles.warning)
    frame.warnings.connect(backups.warning)
    clock.put_back.connect(healing.after_clock_put_back)
    clock.put_back.connect(retention.after_clock_put_back)
    clock.was_behind.connect(retention.after_clock_was_behind)
    hooks.needs_supervisor.connect(assignment.needs_supervisor)
    hooks.organisation_email.connect(_organisation_email)
