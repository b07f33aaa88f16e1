"""What a threatened client is advised to do. Staff tick the same steps off, case by case."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Case, Count, Func, Q, QuerySet, Subquery, When
from django.db.models.functions import Coalesce
from django.utils import translation
from django.utils.translation import gettext, gettext_noop

from cases.models import ThreatStep, ThreatTick
from protection.audit import chain as audit
from protection.core.refusals import Refused
from protection.staff.models import Staff
from protection.staff.roles import Role, require_role

# A frightened person reads no more.
MAX_IN_USE = 15
# With those out of use, so that the admin's form stays under Django's limit on fields.
MAX_STEPS = 60
MAX_TITLE = 200
MAX_ADVICE = 2000
PARTS = ("title", "advice")

# The keys are stored with each tick, so they never change.
_BUILT_IN = {
    "do_not_pay": {
        "title": gettext_noop("Do not pay, and send nothing more"),
        "advice": gettext_noop(
            "Paying rarely makes the demands stop. You do not have to reply. "
            "If you have already paid, it is not your fault, and you can stop now."
        ),
    },
    "keep_messages": {
        "title": gettext_noop("Keep the messages"),
        "advice": gettext_noop(
            "They are evidence. Before you block anyone, take screenshots that show the account’s name, "
            "the demands and the dates. Leave out the images if you can."
        ),
    },
    "report_account": {
        "title": gettext_noop("Report the account"),
        "advice": gettext_noop(
            "Use the report button of the app or site, then block the account. "
            "Make your own accounts and lists of friends private."
        ),
    },
    "police": {
        "title": gettext_noop("Talk to the police"),
        "advice": gettext_noop(
            "You can go to them even if nothing has been posted. "
            "In Japan, call #9110 for advice, or 110 if you are in danger."
        ),
    },
    "stopncii": {
        "title": gettext_noop("Use StopNCII to help block the images"),
        "advice": gettext_noop(
            "It makes a hash, a kind of fingerprint, of each image on your own device. The images never "
            "leave it, and the services that take part use the hash to spot them. It is for images made "
            "when you were 18 or over: https://stopncii.org/"
        ),
    },
}


@dataclass(frozen=True)
class Advice:
    """One step, with its words by language. A new one has no key yet."""

    key: str = ""
    title: Mapping[str, str] = field(default_factory=dict)
    advice: Mapping[str, str] = field(default_factory=dict)
    in_use: bool = True

    @property
    def heading(self) -> str:
        return _for_reader(self.title)

    @property
    def text(self) -> str:
        return _for_reader(self.advice)


def _for_reader(words: Mapping[str, str]) -> str:
    """A step that was written in one language only is better read in that than missed."""
    return words.get(translation.get_language()) or next(filter(None, words.values()), "")


def _built_in(key: str, part: str) -> dict[str, str]:
    words = {}
    for language, _name in settings.LANGUAGES:
        with translation.override(language):
            words[language] = gettext(_BUILT_IN[key][part]) if key in _BUILT_IN else ""
    return words


def _rows() -> list[ThreatStep]:
    stored = list(ThreatStep.objects.order_by("position", "key"))
    known = {row.key for row in stored}
    return stored + [ThreatStep(key=key) for key in _BUILT_IN if key not in known]


def _read(row: ThreatStep) -> Advice:
    title, advice = (_built_in(row.key, part) | row.texts.get(part, {}) for part in PARTS)
    return Advice(row.key, title, advice, row.in_use)


def all_steps() -> list[Advice]:
    """Also those that were taken out of use."""
    return [_read(row) for row in _rows()]


def steps() -> list[Advice]:
    return [_read(row) for row in _rows() if row.in_use]


def keys() -> list[str]:
    return [row.key for row in _rows() if row.in_use]


def finished() -> QuerySet[ThreatTick, Any]:
    """The threats with every step ticked. It is a subquery, so that Today still counts its piles at once."""
    built_in = Q(key__in=list(_BUILT_IN))
    change = Case(When(built_in, in_use=False, then=-1), When(~built_in, in_use=True, then=1), default=0)
    added = Subquery(ThreatStep.objects.annotate(sum=Func(change, function="SUM")).values("sum"))
    ticks = ThreatTick.objects.exclude(step__in=ThreatStep.objects.filter(in_use=False).values("key"))
    counts = ticks.values("threat").annotate(done=Count("pk"))
    return counts.filter(done=Coalesce(added, 0) + len(_BUILT_IN)).values("threat")


def _row(step: Advice, position: int) -> ThreatStep:
    """Words that were left alone follow later releases, which may correct a phone number."""
    texts = {}
    for part in PARTS:
        built_in, given = _built_in(step.key, part), getattr(step, part)
        texts[part] = {
            language: text for language, text in given.items() if text not in ("", built_in[language])
        }
    if step.key not in _BUILT_IN and not texts["title"]:
        raise Refused("title_needed", gettext("Each step needs a title, in at least one language."))
    return ThreatStep(step.key or uuid.uuid4().hex, position, step.in_use, texts)


@transaction.atomic
def save(wanted: Sequence[Advice], *, actor: Staff) -> list[Advice]:
    """The whole list, in order. A step that is left out goes out of use, and its ticks are kept."""
    require_role(actor, Role.ADMIN)
    left = {row.key: row for row in _rows()}
    for step in wanted:
        if step.key and left.pop(step.key, None) is None:
            detail = gettext("The checklist has no step “%(key)s”, or it was given twice.")
            raise Refused("unknown_step", detail % {"key": step.key})
    rows = [_row(step, position) for position, step in enumerate(wanted)]
    rows += [
        ThreatStep(row.key, place, False, row.texts) for place, row in enumerate(left.values(), len(rows))
    ]
    in_use = [row.key for row in rows if row.in_use]
    if not 1 <= len(in_use) <= MAX_IN_USE:
        detail = gettext("Keep from 1 to %(count)d steps in use.")
        raise Refused("number_of_steps", detail % {"count": MAX_IN_USE})
    if len(rows) > MAX_STEPS:
        detail = gettext("No more steps can be added. Reword one that is out of use.")
        raise Refused("number_of_steps", detail)
    for row in rows:
        row.save()
    audit.record("threat_checklist.changed", actor=actor, steps=in_use)
    return all_steps()
