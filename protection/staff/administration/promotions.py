"""Tells supervisors of new access to cases. An admin can grant it to anyone, themselves included."""

from django.db import transaction

from protection.audit import chain as audit
from protection.staff import alerts
from protection.staff.models import Promotion, Staff
from protection.staff.roles import Role
from protection.web import live


def announce(subject: Staff, cause: Promotion.Cause) -> None:
    readers = [staff for staff in Staff.with_role(Role.SUPERVISOR) if staff != subject]
    Promotion.objects.bulk_create(Promotion(reader=one, subject=subject, cause=cause) for one in readers)
    alerts.alert(readers, cause)
    live.publish("staff")


@transaction.atomic
def acknowledge(reader: Staff, promotion_id: int) -> None:
    if promotion := reader.unread_promotions.filter(pk=promotion_id).first():
        promotion.delete()
        audit.record("staff.change_seen", actor=reader, subject=promotion.subject)
