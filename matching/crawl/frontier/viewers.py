"""Which links to viewer pages are followed. Use it under `frontier_lock`.

An advertisement need not be marked as one, but it is on every page. So a new source's viewers are held
until enough pages have been read to tell.
"""

from django.db.models import Count
from django.utils import timezone

from matching.crawl.frontier import scheduling
from matching.crawl.models import FrameLink, Page, Source
from protection.core.chunking import chunks

ENOUGH_PAGES = 20
# Furniture is on at least so many pages, and on this share of them, counting no further than the last.
FEWEST_PAGES, SHARE, COUNT_UP_TO = 5, 0.8, 50


def decide(source: Source, *, again: bool = False) -> None:
    """`again` also looks at those that were taken for furniture, since the site may have grown."""
    held = Page.objects.filter(source=source, tier=Page.Tier.HELD)
    if not (ids := list((held if again else held.filter(problem="")).values_list("pk", flat=True))):
        return
    pages, now = Page.objects.filter(source=source, role=Page.Role.PAGE), timezone.now()
    read = pages.filter(problem="", fetched_at__isnull=False)[:COUNT_UP_TO].count()
    if read < ENOUGH_PAGES and pages.filter(due_at__lte=now + scheduling.SOON).exists():
        return
    for chunk in chunks(ids):
        linked = FrameLink.objects.filter(frame__in=chunk).values("frame").annotate(pages=Count("pk"))
        everywhere = {row["frame"] for row in linked if row["pages"] >= max(FEWEST_PAGES, SHARE * read)}
        Page.objects.filter(pk__in=everywhere).update(problem="furniture", incidental=True)
        freed = Page.objects.filter(pk__in=set(chunk) - everywhere)
        freed.update(tier=Page.Tier.HTTP, due_at=now, problem="", incidental=False)
        scheduling.wake_hosts(freed.values_list("host", flat=True))
