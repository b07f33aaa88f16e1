"""Actions on a whole case that are too large for one transaction."""

from typing import TypeVar

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from cases.models.case import Case

M = TypeVar("M", bound=models.Model)


class LongActionKind(models.TextChoices):
    IMPORT = "import", _("Adding findings")
    CHECKS = "checks", _("Updating the schedule of checks")
    SITE_CLOSED = "site_closed", _("Recording that a site has closed")
    EVIDENCE = "evidence", _("Clearing away destroyed evidence")
    ERASURE = "erasure", _("Clearing away an erased case’s unreadable data")


class LongAction(models.Model):
    """How far one has got. The row goes when it ends."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="long_actions", db_index=False)
    kind = models.CharField(max_length=12, choices=LongActionKind)
    total = models.PositiveIntegerField(default=0)
    done = models.PositiveIntegerField(default=0)
    # Where its job goes on, if the rows themselves do not say.
    position = models.JSONField(default=dict)
    started_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["started_at", "id"]
        constraints = [models.UniqueConstraint(fields=["case", "kind"], name="one_long_action")]

    @property
    def is_held(self) -> bool:
        """Nothing is added to a case whose work has stopped."""
        return self.kind == LongActionKind.IMPORT and not self.case.is_working


class UnerasedManager(models.Manager[M]):
    """For a table of which a case can have thousands of rows.

    Erasure deletes those in steps, after the key. Meanwhile nothing may meet them: they no longer open.
    """

    def get_queryset(self) -> models.QuerySet[M]:
        erased = LongAction.objects.filter(kind=LongActionKind.ERASURE).values("case")
        return super().get_queryset().exclude(case__in=erased)
