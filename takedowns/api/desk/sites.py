"""The sites of the reader's cases, and their contacts."""

from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from cases.models import Case
from takedowns.api.base import MAX_NOTE_CHARACTERS, CaseworkView, ChangedCountSerializer, whole_list
from takedowns.api.recipients import RecipientSerializer
from takedowns.contacts import confirmation, listing, search
from takedowns.contacts.listing import ListedContact, ListedSite
from takedowns.findings import moves
from takedowns.models import ContactSource, Holder
from takedowns.reports import site_summary
from takedowns.sites import profiles


class SiteContactSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    kind = serializers.CharField(help_text="site, host, cdn or registrar.")
    name = serializers.CharField()
    host = serializers.CharField()
    email = serializers.CharField(allow_null=True)
    form_url = serializers.CharField(allow_null=True)
    origin = serializers.ChoiceField(ContactSource.values)
    found_on = serializers.CharField(allow_null=True)
    confirmed = serializers.BooleanField()

    def to_representation(self, listed: ListedContact) -> dict[str, Any]:
        contact = listed.contact
        given = {
            name: getattr(contact, name) or None for name in ("kind", "name", "email", "form_url", "found_on")
        }
        return {
            "id": str(contact.pk),
            **given,
            "host": listed.host,
            "origin": contact.source,
            "confirmed": listed.confirmed,
        }


class SiteSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    host = serializers.CharField(source="name")
    moved_to = serializers.SerializerMethodField()
    contacts = SiteContactSerializer(many=True)

    def get_moved_to(self, site: ListedSite) -> str | None:
        return next((host.moved_to for host in site.hosts if host.moved_to), None)


class SiteProfileSerializer(serializers.Serializer[Any]):
    notes = serializers.CharField(max_length=MAX_NOTE_CHARACTERS, allow_blank=True, required=False)
    mirrors = serializers.ListField(
        child=serializers.CharField(max_length=300), max_length=profiles.MAX_MIRRORS, required=False
    )
    skipped_steps = serializers.ListField(
        child=serializers.ChoiceField([step.value for step in profiles.SKIPPABLE]), required=False
    )


class ChosenContactsSerializer(serializers.Serializer[Any]):
    contacts = serializers.ListField(child=serializers.UUIDField(), max_length=confirmation.MAX_CONTACTS)


class Sites(CaseworkView):
    @extend_schema(responses=SiteSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Each with its best contact first."""
        return self.listing(listing.sites(Holder.objects.visible_to(self.actor).standing()), SiteSerializer)


class OneSite(CaseworkView):
    @extend_schema(responses=SiteProfileSerializer)
    def get(self, request: Request, site_id: UUID) -> Response:
        return Response(SiteProfileSerializer(profiles.of(site_summary.key_for(self.actor, site_id))).data)

    @extend_schema(request=SiteProfileSerializer, responses=SiteProfileSerializer)
    def patch(self, request: Request, site_id: UUID) -> Response:
        key = site_summary.key_for(self.actor, site_id)
        values = {**SiteProfileSerializer(profiles.of(key)).data, **self.parse(SiteProfileSerializer)}
        return Response(SiteProfileSerializer(profiles.save(key, **values, actor=self.actor)).data)


class ApplyMove(CaseworkView):
    @extend_schema(request=None, responses=ChangedCountSerializer)
    def post(self, request: Request, site_id: UUID) -> Response:
        """Gives the site's findings in your cases the new domain that a check noticed."""
        return Response({"changed": moves.apply(site_summary.key_for(self.actor, site_id), actor=self.actor)})


class ConfirmContacts(CaseworkView):
    @extend_schema(request=ChosenContactsSerializer, responses=RecipientSerializer(many=True))
    def post(self, request: Request) -> Response:
        """Each becomes its site's confirmed recipient."""
        recipients = confirmation.confirm(self.parse(ChosenContactsSerializer)["contacts"], actor=self.actor)
        return whole_list(recipients, RecipientSerializer)


class LookUpHosts(CaseworkView):
    @extend_schema(request=None, responses={202: ChangedCountSerializer})
    def post(self, request: Request) -> Response:
        """Asks by RDAP about every host of your cases whose provider is not known."""
        return Response(
            {"changed": search.look_up_all(Case.objects.visible_to(self.actor), actor=self.actor)}, 202
        )
