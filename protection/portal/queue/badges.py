"""The numbers in the side menu. A page shows the last ones counted, and then asks for new ones."""

from dataclasses import dataclass

from django.core.cache import caches
from django.urls import reverse

from cases.hooks import ToDo
from protection.portal.queue.rows import Pile, Piles
from protection.staff.models import Staff

# Older numbers would mislead in the moment before the new ones arrive.
KEPT_SECONDS = 300
# The links that count the work on their own pages.
_COUNTING = ("matching:review", "takedowns:inbox", "crawl:sources", "portal:settings")


@dataclass(frozen=True)
class Badge:
    count: int = 0
    urgent: bool = False

    def __str__(self) -> str:
        return f"{ToDo.COUNT_UP_TO - 1}+" if self.count >= ToDo.COUNT_UP_TO else str(self.count or "")


def _key(staff: Staff) -> str:
    return f"menu.{staff.pk}"


def note(staff: Staff, piles: list[Pile], items: list[ToDo]) -> None:
    """`piles` and `items` are all of this person's work."""
    intakes = [pile for pile in piles if pile.key in ("triage", "urgent_triage")]
    badges = {
        reverse(name): Badge(len(Piles(some)), any(pile.urgent for pile in some))
        for name, some in (("portal:today", piles), ("cases:list", intakes))
    }
    for url in map(reverse, _COUNTING):
        under = [item for item in items if item.url.startswith(url)]
        badges[url] = Badge(sum(item.count for item in under), any(item.urgent for item in under))
    caches["local"].set(_key(staff), badges, KEPT_SECONDS)


def last_counted(staff: Staff) -> dict[str, Badge]:
    """By the link's address."""
    return caches["local"].get(_key(staff), {})
