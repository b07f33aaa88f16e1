"""Marking every old file at once, which the sweep has made needless. It rewrites each row that it marks."""

from django.db.models import F

from matching.crawl.frontier import scheduling
from matching.crawl.frontier.bulk import frontier_lock
from matching.crawl.models import Media
from matching.crawl.sweep.cursor import HURRIED_A_HOST

Stage = Media.Stage


def mark_stale(generation: int, faceless_too: bool) -> int:
    """Makes media compared before `generation` due for fetching, oldest first. Returns how many."""
    with frontier_lock():
        stale = Media.objects.filter(stage=Stage.ANALYSED, generation__lt=generation)
        if not faceless_too:
            stale = stale.filter(faces__gt=0)
        hosts = list(stale.values_list("host", flat=True).distinct())
        count = stale.update(stage=Stage.FETCH, due_at=F("analysed_at"), priority=scheduling.STALE)
        scheduling.wake_hosts(hosts)
        return count


def hurry_stale() -> None:
    """Puts each host's latest stale media ahead of any backlog."""
    with frontier_lock():
        stale = Media.objects.filter(stage=Stage.FETCH, priority=scheduling.STALE, due_at__isnull=False)
        for host in list(stale.values_list("host", flat=True).distinct()):
            latest = stale.filter(host=host).order_by("-pk")[:HURRIED_A_HOST]
            Media.objects.filter(pk__in=latest).update(priority=scheduling.PRESSING)
