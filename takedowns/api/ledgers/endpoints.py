from typing import Any
from uuid import UUID

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from protection.staff.api.base import ApiView
from protection.staff.roles import Role
from takedowns.api.base import UploadSerializer
from takedowns.api.ledgers.serializers import (
    LedgerAnswerSerializer,
    LedgerColumnsSerializer,
    LedgerPreviewSerializer,
    LedgerSerializer,
)
from takedowns.ledgers import uploads
from takedowns.models import Ledger


class _LedgerView(ApiView):
    def previewed(self, ledger: Ledger) -> Any:
        lines = uploads.lines_for(ledger, actor=self.actor)
        return LedgerPreviewSerializer(ledger, context={"lines": lines}).data

    def corrected(self, ledger_id: UUID, body: dict[str, Any]) -> Ledger:
        ledger = uploads.ledger_for(self.actor, ledger_id)
        return uploads.correct(ledger, body.pop("columns"), body.pop("date_order", None), actor=self.actor)


class Ledgers(_LedgerView):
    roles = {"GET": [Role.SUPERVISOR], "POST": [Role.SUPERVISOR]}

    @extend_schema(responses=LedgerSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listing(Ledger.objects.defer("layout"), LedgerSerializer)

    @extend_schema(request=UploadSerializer, responses={201: LedgerPreviewSerializer})
    def post(self, request: Request) -> Response:
        """Says what was understood of a ledger. Nothing is added or fetched until it is confirmed."""
        data = self.parse(UploadSerializer)["file"].read(uploads.MAX_BYTES + 1)
        return Response(self.previewed(uploads.preview(data, actor=self.actor)), 201)


class OneLedger(_LedgerView):
    roles = {"GET": [Role.SUPERVISOR], "DELETE": [Role.SUPERVISOR]}

    @extend_schema(responses=LedgerSerializer)
    def get(self, request: Request, ledger_id: UUID) -> Response:
        """How far its import has got."""
        return Response(LedgerSerializer(uploads.ledger_for(self.actor, ledger_id)).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, ledger_id: UUID) -> Response:
        """Destroys the file, and stops its import. What has been added stays."""
        uploads.discard(uploads.ledger_for(self.actor, ledger_id), actor=self.actor)
        return Response(status=204)


class LedgerColumns(_LedgerView):
    roles = {"POST": [Role.SUPERVISOR]}

    @extend_schema(request=LedgerColumnsSerializer, responses=LedgerPreviewSerializer)
    def post(self, request: Request, ledger_id: UUID) -> Response:
        """The preview again, with these columns corrected. Every line keeps its place."""
        return Response(self.previewed(self.corrected(ledger_id, self.parse(LedgerColumnsSerializer))))


class ConfirmLedger(_LedgerView):
    roles = {"POST": [Role.SUPERVISOR]}

    @extend_schema(request=LedgerAnswerSerializer, responses={202: LedgerSerializer})
    def post(self, request: Request, ledger_id: UUID) -> Response:
        """Starts the import as a job."""
        body = self.parse(LedgerAnswerSerializer)
        ledger = self.corrected(ledger_id, body)
        return Response(LedgerSerializer(uploads.confirm(ledger, **body, actor=self.actor)).data, 202)


urlpatterns = [
    path("ledgers/", Ledgers.as_view()),
    path("ledgers/<uuid:ledger_id>/", OneLedger.as_view()),
    path("ledgers/<uuid:ledger_id>/columns/", LedgerColumns.as_view()),
    path("ledgers/<uuid:ledger_id>/confirm/", ConfirmLedger.as_view()),
]
