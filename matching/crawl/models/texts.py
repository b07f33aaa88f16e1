"""The crawl's share of the search by terms. It knows that text is wanted, and never what for."""

from django.db import models

from matching.crawl.models.frontier import DUE, LEASED
from matching.crawl.models.sources import Source
from protection.jobs.models import Leased


class TextDemand(models.Model):
    """One row."""

    wanted = models.BooleanField(default=False)
    # Rises when there is a new term. Each page notes the one at which its text was last handed over.
    generation = models.BigIntegerField(default=0)

    @classmethod
    def current(cls) -> int:
        """The generation, or 0 while no text is wanted."""
        return cls.objects.filter(wanted=True).values_list("generation", flat=True).first() or 0


class PageTexts(Leased):
    """The text of some pages, waiting in the scratch store. The row goes when they have been searched."""

    scratch = models.CharField(max_length=48)
    size = models.BigIntegerField()
    pages = models.JSONField()

    class Meta:
        indexes = [
            models.Index(fields=["priority", "due_at"], condition=DUE, name="texts_due"),
            models.Index(fields=["lease"], condition=LEASED, name="texts_leased"),
        ]


class PageSweep(Leased):
    """A cursor that circles one source's pages, for those that were read before the newest term."""

    source = models.OneToOneField(Source, models.CASCADE, related_name="+")
    # The key of the last page that it passed. Null between rounds.
    position = models.BigIntegerField(null=True)
    # When another round is wanted, by a request that came after the present one began.
    again_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["due_at"], condition=DUE, name="page_sweep_due")]
