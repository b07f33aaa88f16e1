from dataclasses import asdict
from typing import Any
from uuid import UUID

from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from cases.access import note_read
from protection.documents import tables
from takedowns import access
from takedowns.api.base import MAX_NOTE_CHARACTERS, CaseworkView, UploadSerializer, binary
from takedowns.models import Lookup, Recipient
from takedowns.notices.batches import web_forms
from takedowns.sites import directory, directory_files, lookups
from takedowns.sites.replies import bounces

_FORM = {"form_fields", "form_limit"}


class RecipientSerializer(serializers.ModelSerializer[Recipient]):
    name = serializers.CharField(required=False)
    hosts = serializers.ListField(
        child=serializers.CharField(max_length=2000), max_length=5000, required=False
    )
    email = serializers.CharField(allow_blank=True, required=False)
    form_url = serializers.CharField(max_length=2000, allow_blank=True, required=False)
    note = serializers.CharField(max_length=MAX_NOTE_CHARACTERS, allow_blank=True, required=False)
    confirmed = serializers.BooleanField(
        required=False,
        write_only=True,
        help_text="You have checked that it is safe to write to this address. False withdraws that.",
    )
    form_fields = serializers.ListField(child=serializers.CharField(), max_length=20, required=False)
    form_limit = serializers.IntegerField(
        min_value=1, max_value=web_forms.MAX_LIMIT, allow_null=True, required=False
    )

    class Meta:
        model = Recipient
        read_only_fields = ["id", "guessed", "confirmed_by", "bounced_at"]
        fields = [*read_only_fields, *directory.FIELDS, "form_fields", "form_limit", "confirmed"]


class RecipientImportSerializer(serializers.Serializer[Any]):
    added = serializers.IntegerField()
    updated = serializers.IntegerField()
    problems = serializers.ListField(child=serializers.CharField())


class SuggestionSerializer(serializers.Serializer[Any]):
    kind = serializers.CharField()
    host = serializers.CharField()
    name = serializers.CharField()
    email = serializers.CharField()
    country = serializers.CharField()


class LookupSerializer(serializers.ModelSerializer[Lookup]):
    suggestions = SuggestionSerializer(many=True)

    class Meta:
        model = Lookup
        fields = ["answered_at", "incomplete", "suggestions"]


class _Saving(CaseworkView):
    @transaction.atomic
    def save(self, recipient: Recipient | None, status: int) -> Response:
        body = self.parse(RecipientSerializer)
        confirmed, form = body.pop("confirmed", None), {key: body.pop(key) for key in _FORM & body.keys()}
        saved = directory.save(recipient, **body, confirmed=bool(confirmed), actor=self.actor)
        # In a form, unlike in JSON, one that is left out is read as false.
        if "confirmed" in self.request.data and not confirmed and saved.confirmed_by_id:
            directory.withdraw_confirmation(saved, actor=self.actor)
        if form:
            fields, limit = (
                form.get("form_fields", saved.form_fields),
                form.get("form_limit", saved.form_limit),
            )
            web_forms.remember(saved, fields, limit, actor=self.actor)
        return Response(RecipientSerializer(saved).data, status)


class Recipients(_Saving):
    @extend_schema(responses=RecipientSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listing(directory.Directory().search(), RecipientSerializer)

    @extend_schema(request=RecipientSerializer, responses={201: RecipientSerializer})
    def post(self, request: Request) -> Response:
        return self.save(None, 201)


class OneRecipient(_Saving):
    @extend_schema(responses=RecipientSerializer)
    def get(self, request: Request, recipient_id: UUID) -> Response:
        return Response(RecipientSerializer(get_object_or_404(Recipient, pk=recipient_id)).data)

    @extend_schema(request=RecipientSerializer, responses=RecipientSerializer)
    def patch(self, request: Request, recipient_id: UUID) -> Response:
        """A new address must be confirmed again."""
        return self.save(get_object_or_404(Recipient, pk=recipient_id), 200)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, recipient_id: UUID) -> Response:
        directory.delete(get_object_or_404(Recipient, pk=recipient_id), actor=self.actor)
        return Response(status=204)


class UnmarkRecipient(CaseworkView):
    @extend_schema(request=None, responses=RecipientSerializer)
    def post(self, request: Request, recipient_id: UUID) -> Response:
        """Its email address is used again, although a notice to it came back."""
        recipient = bounces.unmark(get_object_or_404(Recipient, pk=recipient_id), actor=self.actor)
        return Response(RecipientSerializer(recipient).data)


class ImportRecipients(CaseworkView):
    @extend_schema(request={"multipart/form-data": UploadSerializer}, responses=RecipientImportSerializer)
    def post(self, request: Request) -> Response:
        data = self.parse(UploadSerializer)["file"].read(tables.MAX_BYTES + 1)
        return Response(asdict(directory_files.import_file(data, actor=self.actor)))


class ExportRecipients(CaseworkView):
    @extend_schema(responses=binary(tables.CSV_TYPE))
    def get(self, request: Request) -> HttpResponse:
        return directory_files.export(actor=self.actor).download()


class AskRegistries(CaseworkView):
    @extend_schema(responses=LookupSerializer)
    def get(self, request: Request, finding_id: UUID) -> Response:
        """`answered_at` is null while the registries are being asked."""
        finding = access.finding_for(self.actor, finding_id)
        access.require_standing(finding)
        note_read("finding.viewed", finding.case, self.actor, finding)
        return Response(LookupSerializer(get_object_or_404(Lookup, finding=finding)).data)

    @extend_schema(request=None, responses={202: LookupSerializer})
    def post(self, request: Request, finding_id: UUID) -> Response:
        """Asks by RDAP for the finding's host, CDN and registrar."""
        lookup = lookups.start(access.finding_for(self.actor, finding_id), actor=self.actor)
        return Response(LookupSerializer(lookup).data, 202)
