"""What the grid, the reposts and a post's sheet share: one decision on many candidates, and its Undo."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import BadRequest
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from matching.models import Candidate, Decision
from matching.review import batches, queue
from matching.views.cards import REVIEWERS
from matching.views.console import ask_before_undoing
from protection.core.refusals import Refused
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.forms import sent

# More than any page shows. Each decision is several writes, under its case's lock.
MOST_AT_ONCE = 100
# It holds ids and times, and nothing of a case.
SESSION_KEY = "decided_together"
# After this, a reloaded page no longer offers it, so that a stray Z cannot undo this morning's work.
OFFERED_FOR = timedelta(minutes=10)


class UndoingTogether(forms.Form):
    page = forms.ChoiceField(choices=[(name, name) for name in ("grid", "reposts", "same_post")])
    case = forms.UUIDField(required=False)


@dataclass(frozen=True)
class LastDecision:
    label: str
    # Each is a candidate's id and the time of its decision, which the page's Undo sends back.
    made: list[str]


def ids_of(values: list[str]) -> set[UUID]:
    if len(values) > MOST_AT_ONCE:
        raise BadRequest
    try:
        return set(map(UUID, values))
    except ValueError:
        raise BadRequest from None


def _made(values: list[str]) -> batches.Made:
    pairs = [value.partition(" ") for value in values]
    ids_of([pk for pk, _space, _at in pairs])
    try:
        return {UUID(pk): datetime.fromisoformat(at) for pk, _space, at in pairs}
    except ValueError:
        raise BadRequest from None


def last(request: StaffRequest) -> LastDecision | None:
    noted = request.session.get(SESSION_KEY)
    if not noted or noted["path"] != request.path:
        return None
    if timezone.now() - datetime.fromisoformat(noted["at"]) > OFFERED_FOR:
        return None
    return LastDecision(str(Decision(noted["decision"]).label), noted["made"])


def decide(
    request: StaffRequest, rows: QuerySet[Candidate], decision: Decision, chosen: set[UUID] | None = None
) -> HttpResponse:
    """Decides those of `rows` that were `chosen`, or else ticked, and leads back to the page."""
    back = redirect(request.get_full_path())
    if not (ticked := chosen or ids_of(request.POST.getlist("candidates"))):
        messages.error(request, _("Tick at least one row first."))
        return back
    # Whatever comes of it, an earlier decision is no longer the one that Undo means.
    request.session.pop(SESSION_KEY, None)
    try:
        made = batches.decide(rows.filter(pk__in=ticked), decision, actor=request.user)
    except Refused as refusal:
        messages.error(request, refusal.detail)
        return back
    if made:
        request.session[SESSION_KEY] = {
            "path": request.path,
            "decision": decision.value,
            "at": timezone.now().isoformat(),
            "made": [f"{pk} {at.isoformat()}" for pk, at in made.items()],
        }
    if passed_over := len(ticked) - len(made):
        text = ngettext(
            "%(count)d candidate was passed over: a colleague has it open, or it has changed.",
            "%(count)d candidates were passed over: a colleague has them open, or they have changed.",
            passed_over,
        )
        messages.warning(request, text % {"count": passed_over})
    return back


@allow(*REVIEWERS)
@require_POST
def undo(request: StaffRequest) -> HttpResponse:
    wanted, made = sent(UndoingTogether(request.POST)), _made(request.POST.getlist("made"))
    back = reverse(f"matching:{wanted['page']}", query={"case": wanted["case"]} if wanted["case"] else None)
    if "destroy_evidence" not in request.POST and (
        losses := batches.evidence_at_stake(batches.still_standing(made, request.user))
    ):
        return ask_before_undoing(request, losses, ("page", "case", "made"), back)
    queue.keep(made, request.user, timedelta())
    undone = batches.undo(made, actor=request.user)
    request.session.pop(SESSION_KEY, None)
    if undone.count:
        text = ngettext("%(count)d decision was undone.", "%(count)d decisions were undone.", undone.count)
        messages.success(request, text % {"count": undone.count})
    if left := len(made) - undone.count:
        text = ngettext(
            "%(count)d decision could not be undone.", "%(count)d decisions could not be undone.", left
        )
        messages.error(request, " ".join([text % {"count": left}, *undone.refusals]))
    return redirect(back)
