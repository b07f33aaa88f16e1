import uuid

from django.db import models
from django.utils import timezone

from protection.jobs.models import Leased
from protection.vault.fields import SealedText
from protection.vault.keys import InstallationKey


class Incident(models.Model):
    """Something that is wrong now, and that the admins have been told of."""

    kind = models.CharField(primary_key=True, max_length=32)
    since = models.DateTimeField(default=timezone.now)


class Webhook(Leased):
    """An address that is told of events. It is leased as a whole, so its events go in order."""

    key_owner = InstallationKey.STAFF

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    # Some services put their password into the address.
    url = SealedText("webhook.url", owner="key_owner")
    secret = SealedText("webhook.secret", owner="key_owner")
    events = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)
    delivered_at = models.DateTimeField(null=True)
    # Why the latest attempt failed, as a code.
    problem = models.CharField(max_length=64, blank=True)


class Delivery(models.Model):
    """An event that one webhook has yet to accept."""

    # Without a constraint, an action cannot fail because an admin has just removed the webhook.
    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries", db_constraint=False)
    event_id = models.UUIDField()
    body = models.TextField()
    at = models.DateTimeField(default=timezone.now)
