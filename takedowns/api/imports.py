from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from cases.access import case_for
from protection.documents import tables
from takedowns.access import import_for
from takedowns.api.base import CaseworkView
from takedowns.findings import imports
from takedowns.findings.address_lists import Outcome, clients_in
from takedowns.models import Import


class AddressListSerializer(serializers.Serializer[Any]):
    text = serializers.CharField(required=False, trim_whitespace=False)
    file = serializers.FileField(required=False, help_text="Text, CSV or xlsx, in place of `text`.")

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        if len(given) != 1:
            raise serializers.ValidationError("Send either text or file.")
        return given


class ImportLineSerializer(serializers.Serializer[Any]):
    row = serializers.CharField()
    outcome = serializers.ChoiceField(Outcome.values)
    page_url = serializers.CharField()
    media_url = serializers.CharField()
    text = serializers.CharField(help_text="What stood in a row that could not be used, or is in question.")
    wrapper = serializers.CharField(help_text="The mail filter's or jump page's address that it came in.")
    choices = serializers.ListField(
        child=serializers.CharField(), help_text="What may be sent in `chosen`, for `choices_for`."
    )
    choices_for = serializers.CharField(help_text="`page_url` or `media_url`.")
    client = serializers.CharField(
        default="", help_text="Whose the file says it is, if it has such a column."
    )


class ImportWarningSerializer(serializers.Serializer[Any]):
    code = serializers.CharField(
        help_text="`several_clients`: the file seems to be a ledger, for `ledgers/`."
    )
    detail = serializers.CharField()


class ImportPreviewSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    lines = ImportLineSerializer(many=True)
    warnings = serializers.SerializerMethodField()

    @extend_schema_field(ImportWarningSerializer(many=True))
    def get_warnings(self, waiting: Import) -> list[dict[str, str]]:
        count = len(clients_in(imports.lines_of(waiting)))
        detail = _("This file names %(count)d clients, and all their addresses would go into this one case.")
        return [{"code": "several_clients", "detail": detail % {"count": count}}] if count > 1 else []


class ImportChoiceSerializer(serializers.Serializer[Any]):
    line = serializers.IntegerField(min_value=0, help_text="A place in `lines`, from 0.")
    urls = serializers.ListField(child=serializers.CharField(), help_text="Those of its `choices` to add.")


class ImportAnswerSerializer(serializers.Serializer[Any]):
    may_be_minor = serializers.ListField(
        child=serializers.IntegerField(min_value=0),
        help_text="Places in `lines`, from 0, that are stopped and never fetched. Send [] if there is none.",
    )
    chosen = ImportChoiceSerializer(
        many=True, required=False, help_text="An `unsure` line is added only if it is answered here."
    )


class ImportResultSerializer(serializers.Serializer[Any]):
    opened = serializers.IntegerField()


class Preview(CaseworkView):
    @extend_schema(request=AddressListSerializer, responses={201: ImportPreviewSerializer})
    def post(self, request: Request, case_id: UUID) -> Response:
        """Says what was understood of a list. Nothing is added or fetched until it is confirmed."""
        case, body = case_for(self.actor, case_id), self.parse(AddressListSerializer)
        file = body.get("file")
        content = (file.read(tables.MAX_BYTES + 1), file.name) if file else (body["text"], "")
        return Response(ImportPreviewSerializer(imports.preview(case, *content, actor=self.actor)).data, 201)


class Confirm(CaseworkView):
    @extend_schema(request=ImportAnswerSerializer, responses=ImportResultSerializer)
    def post(self, request: Request, import_id: UUID) -> Response:
        waiting, body = import_for(self.actor, import_id), self.parse(ImportAnswerSerializer)
        chosen = {choice["line"]: choice["urls"] for choice in body.get("chosen", ())}
        opened = imports.confirm(waiting, set(body["may_be_minor"]), actor=self.actor, chosen=chosen)
        return Response({"opened": opened})
