"""The admin's choices about removal work."""

from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from protection.audit import chain as audit
from protection.core.refusals import Refused
from protection.net import FetchError, Target
from protection.staff.models import Staff
from protection.staff.roles import Role, require_role
from takedowns.models import Policy

MAX_REMINDER_DAYS = 90


@transaction.atomic
def change(*, actor: Staff, **choices: Any) -> Policy:
    require_role(actor, Role.ADMIN)
    try:
        if choices.get("timestamp_url"):
            Target.parse(choices["timestamp_url"])
    except FetchError:
        detail = _("“%(text)s” is not a web address.") % {"text": choices["timestamp_url"][:60]}
        raise Refused("bad_url", detail) from None
    policy, _created = Policy.objects.update_or_create(pk=1, defaults=choices)
    audit.record(
        "removal.policy_set",
        actor=actor,
        reminder_days=policy.reminder_days,
        send_by_mail=policy.send_by_mail,
        ask_registries=policy.ask_registries,
        timestamps=bool(policy.timestamp_url),
    )
    return policy
