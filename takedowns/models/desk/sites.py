"""What is known of a site across all cases. None of it is about a client, or gives a finding's address."""

import uuid

from django.db import models
from django.utils.translation import gettext_lazy as _

from protection.vault.fields import SealedJSON, SealedText
from protection.vault.keys import InstallationKey
from takedowns.models.recipients import RecipientKind


def site_id(site_key: str) -> uuid.UUID:
    """What addresses and the API know a site by."""
    return uuid.UUID(site_key[:32])


class HolderHost(models.Model):
    """A host name that holds a finding. It goes when the last case with a finding there is erased."""

    KEY = InstallationKey.STAFF

    key = models.CharField(max_length=64, primary_key=True)
    site_key = models.CharField(max_length=64, db_index=True)
    name = SealedText("host.name", owner="KEY")
    # The origin to which it sends its visitors, keeping their paths.
    moved_to = SealedText("host.moved_to", owner="KEY", null=True)
    # When its pages were last read for a contact, and when the registries were last asked about it.
    searched_at = models.DateTimeField(null=True)
    looked_up_at = models.DateTimeField(null=True)

    @property
    def site_id(self) -> uuid.UUID:
        return site_id(self.site_key)


class ContactSource(models.TextChoices):
    PAGE = "page", _("The site’s own page")
    REGISTRY = "registry", _("A registry (RDAP)")
    PUBLISHED = "published", _("Built-in list")
    REPLY = "reply", _("A reply by mail")
    GUESS = "guess", _("A guess")
    DIRECTORY = "directory", _("The directory")


class Contact(models.Model):
    """A way to reach whoever answers for a host. Nothing is sent to it until it has become a recipient."""

    KEY = InstallationKey.STAFF

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    host = models.ForeignKey(HolderHost, models.CASCADE, related_name="contacts")
    kind = models.CharField(max_length=12, choices=RecipientKind, default=RecipientKind.SITE)
    source = models.CharField(max_length=12, choices=ContactSource)
    name = SealedText("contact.name", owner="KEY")
    email = SealedText("contact.email", owner="KEY", default="")
    form_url = SealedText("contact.form_url", owner="KEY", default="")
    found_on = SealedText("contact.found_on", owner="KEY", default="")
    language = models.CharField(max_length=12, blank=True)
    country = models.CharField(max_length=2, blank=True)
    # The higher, the likelier that it handles removal requests.
    merit = models.SmallIntegerField(default=0)


class SiteProfile(models.Model):
    """What staff have recorded about a site. It outlives the erasure of every case."""

    KEY = InstallationKey.STAFF

    key = models.CharField(max_length=64, primary_key=True)
    notes = SealedText("site.notes", owner="KEY", default="")
    # The names of other sites with the same operator and content.
    mirrors = SealedJSON("site.mirrors.1", owner="KEY", default=list)
    # Each `Step` that is never drafted here.
    skipped_steps = models.JSONField(default=list)
