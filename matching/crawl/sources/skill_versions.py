"""Saving, approving and retiring a source's skills."""

from dataclasses import asdict
from datetime import datetime, time, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Max
from django.utils import timezone
from django.utils.translation import gettext as _

from matching.crawl.extraction import normalise
from matching.crawl.fetching import problems
from matching.crawl.fetching.pacing import Postponed
from matching.crawl.fetching.results import Problem
from matching.crawl.fetching.session import FetchSession
from matching.crawl.frontier.bulk import frontier_lock
from matching.crawl.models import Skill, Source
from matching.crawl.scratch import Lost
from matching.crawl.skills import endpoint, monitoring, sandbox, trials, writing
from matching.crawl.skills.trials import Trial
from matching.crawl.sources import passes
from protection.audit import chain as audit
from protection.core.refusals import Conflict, Refused
from protection.jobs import ledger
from protection.jobs.models import Job, Lease
from protection.staff.models import Staff
from protection.staff.roles import Role, require_role

AUTHORS = (Role.CASEWORKER, Role.ADMIN)
State = Skill.State
TURN_SECONDS = 60


def try_out(source: Source, language: str, code: str, page_url: str, *, actor: Staff) -> Trial:
    """Runs unsaved code on one page of an active source."""
    require_role(actor, *AUTHORS)
    _require_active(source)
    url = normalise(page_url, source.url, page=True)
    if url is None or url not in source.scope:
        raise Refused("outside_source", _("Choose a page of this source."))
    try:
        sandbox.check(language, code)
        with FetchSession(source) as session:
            return trials.try_on(session, trials.fetch_sample(session, url), language, code)
    except sandbox.SkillError as error:
        raise Refused("bad_skill", str(error)) from None
    except Problem as problem:
        raise Refused("page_failed", problems.explain(problem.code)) from None
    except (Postponed, Lost):
        raise Refused("busy", _("The site or the crawler is busy. Try again in a few minutes.")) from None


def propose(source: Source, language: str, code: str, page_url: str, *, actor: Staff) -> Skill:
    trial = try_out(source, language, code, page_url, actor=actor)
    with frontier_lock():
        skill = _save(
            source, [trial], language=language, code=code, state=State.PROPOSED, author=actor.username
        )
        audit.record("skill.proposed", actor=actor, subject=skill)
    return skill


@transaction.atomic
def request_from_model(source: Source, *, actor: Staff) -> None:
    require_role(actor, Role.SUPERVISOR)
    _require_active(source)
    if not settings.SKILL_MODEL_URL:
        raise Refused("no_model", _("No language model is set up."))
    if monitoring.unread_pages(source).count() < monitoring.LEAST_SAMPLES:
        raise Refused(
            "too_few_pages", _("The model needs at least three similar pages that gave no pictures.")
        )
    ledger.enqueue(monitoring.WRITE_JOB, source_id=source.pk)
    audit.record("skill.requested", actor=actor, subject=source)


def write_with_model(run: ledger.Run, source_id: str) -> None:
    source = Source.objects.filter(pk=source_id, state=Source.State.ACTIVE).first()
    if source is None or not settings.SKILL_MODEL_URL:
        return
    if not _is_first_in_line(run):
        raise ledger.Later(TURN_SECONDS)
    try:
        if not endpoint.calls_left():
            raise endpoint.CapReached
        draft = writing.write(source)
    except writing.TooFewPages:
        return
    except (Postponed, Lost):
        raise ledger.Later(300) from None
    except endpoint.CapReached:
        tomorrow = datetime.combine(
            timezone.localdate() + timedelta(days=1), time(), timezone.get_current_timezone()
        )
        raise ledger.Later((tomorrow - timezone.now()).total_seconds()) from None
    except endpoint.NoAnswer as error:
        raise ledger.Failed(str(error)) from None
    with frontier_lock(), run.commit():
        _save(
            source,
            draft.trials,
            language=Skill.Language.PYTHON,
            code=draft.code[: sandbox.MAX_CODE_LENGTH],
            state=State.PROPOSED if draft.passed else State.FAILED,
            author=settings.SKILL_MODEL[:150],
            by_model=True,
            tries=draft.tries,
        )


def _is_first_in_line(run: ledger.Run) -> bool:
    """A model takes minutes, so sources ask it in turn, and the other crawl workers go on crawling."""
    writing_now = Job.objects.filter(name=monitoring.WRITE_JOB).values("lease")
    started = Lease.objects.filter(pk__in=writing_now, started_at__isnull=False).order_by("started_at", "pk")
    return started.values_list("pk", flat=True).first() == run.batch.lease


def approve(skill: Skill, *, actor: Staff) -> None:
    """Puts this version to use in place of any other, and reads the whole source again with it."""
    require_role(actor, Role.SUPERVISOR)
    with frontier_lock():
        skill = Skill.objects.select_related("source").get(pk=skill.pk)
        if skill.state not in (State.PROPOSED, State.RETIRED):
            raise Conflict("wrong_state", _("This version cannot be approved."))
        if skill.crashed:
            raise Conflict(
                "trial_crashed", _("This version failed with an error in its trial. Fix it first.")
            )
        Skill.objects.filter(source=skill.source, state=State.ACTIVE).update(state=State.RETIRED)
        skill.state, skill.approved_by, skill.misses, skill.needs_repair = (
            State.ACTIVE,
            actor.username,
            0,
            False,
        )
        skill.save()
        passes.read_again(skill.source)
        passes.begin(skill.source, everything=True)
        audit.record("skill.approved", actor=actor, subject=skill)


def retire(skill: Skill, *, actor: Staff) -> None:
    require_role(actor, Role.SUPERVISOR)
    with frontier_lock():
        if Skill.objects.filter(pk=skill.pk, state__in=(State.PROPOSED, State.ACTIVE)).update(
            state=State.RETIRED
        ):
            audit.record("skill.retired", actor=actor, subject=skill)


def _require_active(source: Source) -> None:
    if source.state != Source.State.ACTIVE:
        raise Conflict("not_active", _("Only an active source may be visited."))


def _save(source: Source, results: list[Trial], **fields: object) -> Skill:
    latest = Skill.objects.filter(source=source).aggregate(latest=Max("version"))["latest"] or 0
    return Skill.objects.create(source=source, version=latest + 1, trial=list(map(asdict, results)), **fields)
