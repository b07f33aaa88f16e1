"""Using a source's approved skill, and noticing when it stops working or is missing."""

from datetime import timedelta

from django.conf import settings
from django.db.models import Count, QuerySet
from django.utils import timezone

from matching.crawl.extraction import Extraction
from matching.crawl.fetching.pages import SiteSkill
from matching.crawl.frontier.shapes import Shapes
from matching.crawl.models import Page, Skill, Source
from matching.crawl.skills import sandbox
from protection.jobs import ledger
from protection.jobs.models import Priority

WRITE_JOB = "crawl.write_skill"
# A site that changes its layout fails on every page; a few text-only posts do not add up to this.
MISSES_BEFORE_REPAIR = 10
# One page for the model to see, and at least two to judge it on.
LEAST_SAMPLES = 3
# A site that the model could not read is not offered to it again every day.
REST = timedelta(days=7)


def active_skill(source: Source) -> SiteSkill | None:
    skill = Skill.objects.filter(source=source, state=Skill.State.ACTIVE).first()
    if skill is None:
        return None

    def apply(text: str, url: str) -> Extraction:
        try:
            return sandbox.run(skill.language, skill.code, text, url)
        except sandbox.SkillError:
            return Extraction()  # counted as a miss

    return apply


class SkillYield:
    def __init__(self, source: Source, shapes: Shapes) -> None:
        self._source, self._shapes = source, shapes
        self._hits: list[bool] = []

    def count(self, page: Page, found: int | None) -> None:
        if found is None:
            return
        shape = self._shapes.edit(page.shape)
        shape.skill_paid = shape.skill_paid or found > 0
        if shape.skill_paid:
            self._hits.append(found > 0)

    def save(self) -> None:
        skill = self._hits and Skill.objects.filter(source=self._source, state=Skill.State.ACTIVE).first()
        if skill:
            for hit in self._hits:
                skill.misses = 0 if hit else skill.misses + 1
            skill.needs_repair = skill.misses >= MISSES_BEFORE_REPAIR
            skill.save(update_fields=["misses", "needs_repair"])


def unread_pages(source: Source) -> QuerySet[Page]:
    """Pages that gave no pictures, of the kind of which there are most."""
    empty = Page.objects.filter(
        source=source, role=Page.Role.PAGE, has_content=False, fetched_at__isnull=False
    )
    empty = empty.filter(problem__in=("", "no_browser", "browser_failed"))
    commonest = empty.values_list("shape").annotate(count=Count("pk")).order_by("-count", "shape").first()
    return empty.filter(shape=commonest[0] if commonest else "")


def ask_model_if_needed(source: Source) -> None:
    """At the end of a pass: when most of a site gave nothing, or its skill has stopped working."""
    if not settings.SKILL_MODEL_URL:
        return
    skills = Skill.objects.filter(source=source)
    active = skills.filter(state=Skill.State.ACTIVE).first()
    recent = skills.filter(by_model=True, state=Skill.State.FAILED, created_at__gt=timezone.now() - REST)
    declined = skills.filter(by_model=True, state=Skill.State.RETIRED, approved_by="")
    if (
        (active and not active.needs_repair)
        or skills.filter(state=Skill.State.PROPOSED).exists()
        or (recent | declined.filter(created_at__gt=timezone.now() - REST)).exists()
    ):
        return
    read = 0 if active else Page.objects.filter(source=source, has_content=True).count()
    if unread_pages(source).count() >= max(LEAST_SAMPLES, read):
        ledger.enqueue(WRITE_JOB, source_id=source.pk, priority=Priority.BACKGROUND)
