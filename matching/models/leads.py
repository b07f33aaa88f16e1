"""Pages that point to a client, and whose files are still to be looked at."""

from django.db import models
from django.utils import timezone

from cases.models import Case, Term
from matching.models.candidates import Candidate, Location
from protection.jobs.models import Leased
from protection.vault.fields import SealedJSON

# The stream that follows them.
LEADS = "matching.leads"


class Lead(Leased):
    """The post of a confirmed location, or a post that holds a term. The latter stays, to be known again."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="leads", db_index=False)
    beside = models.OneToOneField(Location, models.CASCADE, null=True, related_name="+")

    term = models.ForeignKey(Term, models.CASCADE, null=True, related_name="+")
    # A keyed hash of the page and the post.
    post_hash = models.CharField(max_length=64, blank=True)
    # A `term_hits.TermHit`, until it has been followed.
    hit = SealedJSON("lead.hit.1", null=True)
    candidate = models.ForeignKey(Candidate, models.SET_NULL, null=True, related_name="+")
    found_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [
            models.Index(fields=["case", "post_hash"], name="lead_by_post"),
            models.Index(
                fields=["priority", "due_at"], condition=models.Q(due_at__isnull=False), name="lead_due"
            ),
            models.Index(fields=["lease"], condition=models.Q(lease__isnull=False), name="lead_leased"),
        ]
