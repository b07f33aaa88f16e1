"""The sites that hold a finding: that of its page, of its player and of its file. Each is asked by itself."""

from django.db import models
from django.db.models import Q

from cases.models import Case
from protection.staff.models import Staff
from takedowns.models.findings import Finding, State


def is_live(path: str = "") -> Q:
    """Of a holder, or of the one that `path` leads to: as far as we know, it still serves the item."""
    facts = {"gone_at": None, "finding__retracted_at": None, "finding__stopped": False}
    not_removed = ~Q(**{f"{path}finding__state": State.REMOVED})
    return Q(**{path + name: value for name, value in facts.items()}) & not_removed


def is_pursued(path: str = "") -> Q:
    return is_live(path) & Q(**{f"{path}exhausted_at": None, f"{path}finding__exhausted_at": None})


class HolderQuerySet(models.QuerySet["Holder"]):
    def visible_to(self, staff: Staff) -> "HolderQuerySet":
        return self.filter(case__in=Case.objects.visible_to(staff))

    def standing(self) -> "HolderQuerySet":
        return self.filter(finding__retracted_at=None, finding__stopped=False)

    def live(self) -> "HolderQuerySet":
        return self.filter(is_live())

    def pursued(self) -> "HolderQuerySet":
        return self.filter(is_pursued())


class Holder(models.Model):
    case = models.ForeignKey(Case, models.CASCADE, related_name="holders", db_index=False)
    finding = models.ForeignKey(Finding, models.CASCADE, related_name="holders", db_index=False)
    site_key = models.CharField(max_length=64, db_index=True)
    # That of its first address, and the key of a `HolderHost`.
    host_key = models.CharField(max_length=64, db_index=True)
    gone_at = models.DateTimeField(null=True)
    came_back_at = models.DateTimeField(null=True)
    # Staff recorded that nothing more can be tried here.
    exhausted_at = models.DateTimeField(null=True)

    objects = HolderQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["finding", "site_key"], name="one_holder")]
        indexes = [
            models.Index(fields=["case", "site_key"]),
            models.Index(
                fields=["came_back_at"], condition=Q(came_back_at__isnull=False), name="holder_came_back"
            ),
        ]
