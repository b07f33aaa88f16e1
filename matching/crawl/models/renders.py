import uuid

from django.db import models
from django.utils import timezone

from protection.jobs.models import Leased


class RenderRequest(Leased):
    """A page that casework wants the browser to show. Its address is in the scratch store."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    created_at = models.DateTimeField(default=timezone.now)
    answered_at = models.DateTimeField(null=True)
    # The question, until the answer takes its place.
    scratch = models.CharField(max_length=48)
    size = models.BigIntegerField()
    problem = models.CharField(max_length=32, blank=True)
