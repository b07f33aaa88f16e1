from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from uuid import UUID

from django.db import models
from django.utils.translation import gettext_lazy as _

from cases.models import Case

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

# Of each kind. Whoever needs more than this needs a list's filters.
MOST_HITS = 50


class HitKind(models.TextChoices):
    CASE = "case", _("Case")
    NOTICE = "notice", _("Notice")
    SITE = "site", _("Site")
    FINDING = "finding", _("Finding")


@dataclass(frozen=True)
class SearchHit:
    kind: HitKind
    id: UUID
    url: str
    title: str
    note: "StrOrPromise"
    # A site gives a hit for each case that has findings there.
    case: Case
    # The whole of its reference or address was given.
    exact: bool = False


@dataclass
class SearchResults:
    hits: list[SearchHit] = field(default_factory=list)
    # More may match than were compared or are listed.
    incomplete: bool = False

    def add(self, hits: list[SearchHit]) -> None:
        self.hits += sorted(hits, key=lambda hit: not hit.exact)[:MOST_HITS]
        self.incomplete |= len(hits) > MOST_HITS

    @property
    def sure_hit(self) -> SearchHit | None:
        """The one thing that can have been meant, if there is one."""
        exact = [hit for hit in self.hits if hit.exact]
        meant = exact or ([] if self.incomplete else self.hits)
        return meant[0] if len(meant) == 1 else None
