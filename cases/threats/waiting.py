"""Which threats need staff: for Today, the list of cases and a case's next step."""

from datetime import datetime

from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from cases.hooks import NextStep
from cases.models import Threat
from cases.models.case import WORKING
from cases.models.threats import NEAR
from cases.threats import checklist
from protection.web.tags import moment


def has_pressing_deadline() -> Q:
    return Q(pk__in=Threat.objects.awaited().filter(deadline_at__lte=timezone.now() + NEAR).values("case"))


def has_steps_left() -> Q:
    unrecorded = Q(urgent=True) & ~Q(pk__in=Threat.objects.values("case"))
    ongoing = Q(
        pk__in=Threat.objects.filter(ended_at=None).exclude(pk__in=checklist.finished()).values("case")
    )
    return Q(state__in=WORKING) & (ongoing | unrecorded)


def deadline_in_words(deadline: datetime | None) -> str:
    if deadline is None:
        return ""
    has_passed = deadline <= timezone.now()
    text = _("The deadline passed at %(moment)s.") if has_passed else _("The deadline is %(moment)s.")
    return text % {"moment": moment(deadline)}


def next_step(threat: Threat) -> NextStep | None:
    keys = checklist.keys()
    done = threat.ticks.filter(step__in=keys).count()
    if threat.is_pressing and threat.has_passed:
        text = _("Ask the client how they are, and whether anything was posted.")
    elif done < len(keys):
        text = _(
            "The client is being threatened. Go through the checklist with them: %(done)d of %(total)d done."
        )
        text %= {"done": done, "total": len(keys)}
    elif threat.is_pressing:
        text = _("The checklist is done. Stay in touch with the client.")
    else:
        return None
    deadline = deadline_in_words(None if threat.followed_up_at else threat.deadline_at)
    url = reverse("cases:threat", args=[threat.case_id])
    return NextStep(f"{deadline} {text}".strip(), _("Open the checklist"), url, threat.is_pressing)
