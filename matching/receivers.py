"""What matching contributes to a case: its panel, the client's figures and copy, and erasure."""

import json
from dataclasses import replace
from typing import Any

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, QuerySet
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from cases.hooks import Figure, NextStep, Panel, ToDo
from cases.models import Case, CaseState, ConsentKind, Photo, PhotoState
from matching.crawl import handoff
from matching.crawl.sweep import page_cursor
from matching.digests import lap_owner
from matching.models import Candidate, CandidateState, Enrolment, Location, LocationState, Search, Watched
from matching.models.candidates import ON_A_SHEET, TO_LOOK_AT
from matching.review import decisions, queue
from matching.search import generations, model_status, targets, term_index
from matching.search.enrolment import ask_for_texts
from protection.staff.models import Staff
from protection.staff.roles import Role

PANEL_ORDER = 20
EXPORT_VERSION = 1


def _has_given_photos(case: Case) -> bool:
    return case.photos.exclude(state=PhotoState.REJECTED).exists()


def coverage(case: Case) -> list[handoff.Coverage]:
    """Empty while nothing is being searched for this client."""
    enrolment = Enrolment.objects.filter(case=case).first()
    if not (enrolment and (enrolment.references or enrolment.watching)):
        return []
    by_face = bool(enrolment.references) or _has_given_photos(case)
    sources = handoff.coverage_for(lap_owner(case.pk), by_face=by_face, by_copy=enrolment.watching)
    unread = page_cursor.unfinished() if enrolment.terms else set()
    return [replace(source, terms_left=source.source_id in unread) for source in sources]


def figures(case: Case, sources: list[handoff.Coverage]) -> dict[str, Any]:
    """For the Overview's panel and the Search tab."""
    counts = dict(case.candidates.values_list("state").annotate(Count("state")))
    on_sheets = case.candidates.filter(ON_A_SHEET).count()
    terms = Enrolment.objects.filter(case=case).values_list("terms", flat=True).first() or []
    return {
        "case": case,
        "on_sheets": on_sheets,
        "terms": len(terms),
        "suspended": case.terms.filter(suspended=True).exists(),
        "terms_left": terms and len(page_cursor.unfinished()),
        "counts": counts,
        "to_review": sum(counts.get(state, 0) for state in TO_LOOK_AT) - on_sheets,
        "sources": len(sources),
        "complete": sum(source.complete for source in sources),
        "searched": sum(source.searched for source in sources),
        "faces_left": sum(source.faces_left for source in sources),
        "faces_wait": case.is_working and model_status.faces_are_waiting(),
        "to_sweep": sum(source.to_sweep for source in sources),
        "sweep_ends_at": max(filter(None, (source.sweep_ends_at for source in sources)), default=None),
    }


def panel(request: HttpRequest, case: Case) -> Panel:
    html = render_to_string("matching/panel.html", figures(case, coverage(case)))
    return Panel(PANEL_ORDER, _("Search"), html)


def _held_up_by_models(staff: Staff) -> QuerySet[Case]:
    """Their photos cannot be checked, so nothing else would bring them before this supervisor."""
    if not (staff.has_role(Role.SUPERVISOR) and model_status.faces_are_waiting()):
        return Case.objects.none()
    checked = Case.objects.consenting(ConsentKind.SEARCH).filter(state=CaseState.VERIFIED)
    unread = Photo.objects.filter(case=OuterRef("pk"), state=PhotoState.WAITING)
    return checked.filter(Exists(unread)).exclude(verified_by=staff)


def next_step(case: Case, staff: Staff) -> NextStep | None:
    waiting = case.candidates.filter(state__in=TO_LOOK_AT)
    if waiting.exists():
        singly = waiting.exclude(ON_A_SHEET).exists()
        url = reverse("matching:review" if singly else "matching:same_post", query={"case": case.pk})
        return NextStep(_("Candidates from the search are waiting for review."), _("Review now"), url)
    if case.state == CaseState.VERIFIED and _held_up_by_models(staff).filter(pk=case.pk).exists():
        text = _("The photos are waiting for the face models. You can approve the search for copies now.")
        return NextStep(text, _("Review and approve"), reverse("cases:approve", args=[case.pk]))
    return None


def summary(case: Case) -> list[Figure]:
    searched = [source for source in coverage(case) if source.searched_at and source.searched]
    if not searched:
        return []
    latest = max(source.searched_at for source in searched if source.searched_at)
    return [
        Figure(_("Sites searched"), len(searched)),
        Figure(_("Pictures and videos searched"), sum(source.searched for source in searched)),
        Figure(_("Last searched"), timezone.localdate(latest).isoformat()),
    ]


def export(case: Case) -> dict[str, bytes]:
    """Only what staff confirmed: any other candidate may show somebody else."""
    confirmed = Location.objects.filter(case=case, state=LocationState.CONFIRMED)
    places = [
        {
            "page_url": row.page_url,
            "media_url": row.media_url,
            "seconds": row.seconds,
            "seen_at": row.seen_at.isoformat(),
        }
        for row in confirmed.exclude(candidate__state=CandidateState.MINOR)
    ]
    content = {
        "version": EXPORT_VERSION,
        "face_references": case.references.count(),
        "watched_pictures": case.watched.filter(stopped=False).count(),
        "confirmed": places,
    }
    return {"search.json": json.dumps(content, ensure_ascii=False, indent=2).encode()}


def discard_dismissed(case: Case) -> None:
    for candidate in case.candidates.filter(state__in=[CandidateState.REJECTED, CandidateState.LEFT]):
        decisions.discard_if_dismissed(candidate)
        candidate.save()


def erase(case: Case) -> None:
    """The files go with the case's folder."""
    for rows in (case.references, case.piece_matches, case.leads):
        rows.all().delete()
    Enrolment.objects.filter(case=case).delete()
    generations.revise(Search.locked())
    ask_for_texts()
    transaction.on_commit(targets.let_go)
    transaction.on_commit(term_index.forget)


def forget_words(case: Case) -> None:
    """They hold the case's terms, present and former."""
    case.candidates.exclude(words=None).update(words=None)


def rows_to_erase(case: Case) -> list[QuerySet[Any]]:
    return [model._base_manager.filter(case=case) for model in (Location, Watched, Candidate)]


def to_do(staff: Staff) -> list[ToDo]:
    if not staff.has_role(Role.CASEWORKER, Role.REVIEWER):
        return []
    open_ones = Exists(Candidate.objects.filter(case=OuterRef("pk"), state=CandidateState.OPEN))
    urgent = queue.cases_for(staff).filter(open_ones, urgent=True)
    held_up = list(_held_up_by_models(staff).order_by("-urgent", "verified_at").values_list("pk", "urgent"))
    approvals = [
        ToDo(
            _("Searches for copies to approve"), len(held_up), reverse("cases:approve", args=[pk]), is_urgent
        )
        for pk, is_urgent in held_up[:1]
    ]
    return [
        *approvals,
        ToDo(
            _("Candidates to review"),
            queue.count(staff, *TO_LOOK_AT),
            reverse("matching:review"),
            urgent.exists(),
        ),
        ToDo(
            _("Reposts to confirm"), queue.count(staff, CandidateState.REPOSTED), reverse("matching:reposts")
        ),
        ToDo(
            _("Other pictures of confirmed posts"),
            queue.count_on_sheets(staff),
            reverse("matching:same_post"),
        ),
    ]
