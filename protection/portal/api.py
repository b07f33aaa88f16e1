"""The state of the installation and its audit log, for scripts."""

from datetime import date

from django.http import HttpResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from matching.crawl import handoff
from protection.audit.models import Entry
from protection.documents import tables
from protection.jobs import ledger, streams
from protection.portal import audit_checks, audit_search
from protection.portal.search import everything
from protection.portal.search.hits import HitKind
from protection.staff.api.base import ApiView
from protection.staff.roles import ANY_ROLE, Role
from protection.web import downloads


class StatusSerializer(serializers.Serializer):
    pending = serializers.IntegerField(
        help_text="Work that is due or running. 0 when nothing is left for now."
    )
    dead = serializers.IntegerField(help_text="Jobs that kept failing.")
    scanned = serializers.IntegerField(help_text="Media items analysed.")


class Status(ApiView):
    roles = {"GET": ANY_ROLE}

    @extend_schema(responses=StatusSerializer)
    def get(self, request: Request) -> Response:
        """How much work is left, how much has failed, and how much has been analysed."""
        # Counted first, so that an answer with nothing pending has final figures in the rest.
        pending = streams.pending_count()
        return Response(
            {"pending": pending, "dead": ledger.dead_letters().count(), "scanned": handoff.analysed_count()}
        )


class SearchHitSerializer(serializers.Serializer):
    kind = serializers.ChoiceField(HitKind.choices)
    id = serializers.UUIDField()


class SearchEverything(ApiView):
    roles = {"GET": [Role.CASEWORKER]}

    @extend_schema(
        parameters=[
            OpenApiParameter(
                "q", str, description="A name, a reference or part of one, an address or a host."
            )
        ],
        responses=SearchHitSerializer(many=True),
    )
    def get(self, request: Request) -> Response:
        """Your cases, notices, sites and findings that match: up to 50 of each kind."""
        hits = everything.find(self.actor, request.query_params.get("q", "")).hits
        return self.listing(list({(hit.kind, hit.id): hit for hit in hits}.values()), SearchHitSerializer)


class AuditEntrySerializer(serializers.ModelSerializer):
    class Meta:
        model = Entry
        fields = "__all__"


AUDIT_FILTERS = [
    OpenApiParameter("actor", str, description="The id of an account, `system` or `client`."),
    OpenApiParameter("case", str, description="A case's id or reference. Lists that showed it count."),
    OpenApiParameter("action", str, description="An action, or its beginning."),
    OpenApiParameter("since", date, description="The first day, in the organisation's time zone."),
    OpenApiParameter("until", date, description="The last day."),
]


class AuditLog(ApiView):
    roles = {"GET": [Role.AUDITOR]}

    @extend_schema(parameters=AUDIT_FILTERS, responses=AuditEntrySerializer(many=True))
    def get(self, request: Request) -> Response:
        """Audit entries, newest first."""
        search = audit_search.require_valid(audit_search.Filter(request.query_params))
        return self.listing(search.entries(), AuditEntrySerializer)


class AuditExport(ApiView):
    roles = {"GET": [Role.AUDITOR]}

    @extend_schema(parameters=AUDIT_FILTERS, responses={(200, "text/csv"): str})
    def get(self, request: Request) -> HttpResponse:
        """Audit entries as CSV."""
        data = audit_search.export(audit_search.Filter(request.query_params), actor=self.actor)
        return downloads.attachment(data, "audit.csv", tables.CSV_TYPE)


class AuditCheckpoint(ApiView):
    roles = {"GET": [Role.AUDITOR]}

    @extend_schema(responses=dict)
    def get(self, request: Request) -> HttpResponse:
        """A signed checkpoint, to keep elsewhere for `protection verify_audit --checkpoint`.

        The log is verified first. If it is not whole, the answer is 409 `audit_not_whole`.
        """
        return downloads.attachment(
            audit_checks.take_checkpoint(self.actor), "audit-checkpoint.json", "application/json"
        )
