import uuid

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from cases.models import Case
from protection.staff.models import Staff
from protection.vault.fields import SealedJSON, SealedText
from protection.vault.keys import InstallationKey


class RecipientKind(models.TextChoices):
    SITE = "site", _("The site itself")
    HOST = "host", _("Hosting provider")
    CDN = "cdn", _("CDN")
    REGISTRAR = "registrar", _("Domain registrar")
    SEARCH = "search", _("Search engine")
    REGULATOR = "regulator", _("Regulator or hotline")
    LAWYER = "lawyer", _("Lawyer")


class Recipient(models.Model):
    """It belongs to no case, but is encrypted all the same: a notice points here, and so at a site."""

    KEY = InstallationKey.STAFF

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    kind = models.CharField(max_length=12, choices=RecipientKind, default=RecipientKind.SITE)
    name = SealedText("recipient.name", owner="KEY")
    # The host names that it answers for, each with its subdomains.
    hosts = SealedJSON("recipient.hosts", owner="KEY", default=list)
    email = SealedText("recipient.email", owner="KEY", default="")
    form_url = SealedText("recipient.form_url", owner="KEY", default="")
    # Its form's fields in their order, as `preview.FormPart` values, and the most addresses that it takes.
    form_fields = models.JSONField(default=list)
    form_limit = models.PositiveIntegerField(null=True)
    note = SealedText("recipient.note", owner="KEY", default="")
    language = models.CharField(max_length=12, blank=True)
    route = models.CharField(max_length=24, blank=True)
    country = models.CharField(max_length=2, blank=True)
    # A large platform designated under Japan's platform act, which must answer within seven days.
    designated = models.BooleanField(default=False)
    # The address was made up from the domain, not published by anyone.
    guessed = models.BooleanField(default=False)
    confirmed_by = models.ForeignKey(Staff, models.PROTECT, null=True, related_name="+")
    # A notice to its email address came back, so nothing more is mailed there.
    bounced_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    @property
    def working_email(self) -> str:
        return "" if self.bounced_at else self.email

    @property
    def is_out_of_reach(self) -> bool:
        return self.bounced_at is not None and not self.form_url

    @property
    def is_settled(self) -> bool:
        """Nobody need look for another contact."""
        return self.confirmed_by_id is not None and not self.is_out_of_reach


class Lookup(models.Model):
    """What the registries say about one finding's hosts."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    case = models.ForeignKey(Case, models.CASCADE, related_name="+")
    finding = models.OneToOneField("takedowns.Finding", models.CASCADE, related_name="lookup")
    # The fields of each `rdap.Suggestion`.
    suggestions = SealedJSON("lookup.suggestions.1", default=list)
    # Some registry gave no answer.
    incomplete = models.BooleanField(default=False)
    answered_at = models.DateTimeField(null=True)
