"""What keeps the installation sound when a lower package calls a hook."""

from cases.privacy import retention
from cases.team import assignment
from matching.crawl.frontier import clock_repair
from protection.audit import chain
from protection.backup import revocations
from protection.jobs import clock
from protection.operations import incidents
from protection.operations.readings import backups
from protection.operations.webhooks import subscriptions
from protection.organisation.models import Organisation
from protection.portal import frame
from protection.staff import hooks


def _organisation_email() -> str:
    return Organisation.current().email


def connect() -> None:
    chain.recorded.connect(subscriptions.follow_audit)
    chain.recorded.connect(revocations.follow_audit)
    frame.warnings.connect(incidents.warning)
    frame.warnings.connect(backups.warning)
    clock.put_back.connect(clock_repair.after_clock_put_back)
    clock.put_back.connect(retention.after_clock_put_back)
    clock.was_behind.connect(retention.after_clock_was_behind)
    hooks.needs_supervisor.connect(assignment.needs_supervisor)
    hooks.organisation_email.connect(_organisation_email)
