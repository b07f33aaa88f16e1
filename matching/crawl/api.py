from dataclasses import asdict, fields, replace
from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from matching.crawl.models import Source
from matching.crawl.sources import approvals
from protection.staff.api.base import ApiView
from protection.staff.roles import Role


class TermsSerializer(serializers.Serializer[Any]):
    requests_per_second = serializers.FloatField(required=False, allow_null=True)
    revisit_hours = serializers.IntegerField(
        required=False, min_value=1, max_value=approvals.MAX_REVISIT_HOURS
    )
    max_pages = serializers.IntegerField(required=False, min_value=1, max_value=approvals.MAX_PAGES)
    within_path = serializers.BooleanField(required=False)
    robots_override_reason = serializers.CharField(
        required=False, allow_blank=True, max_length=approvals.MAX_REASON_LENGTH
    )
    cookie = serializers.CharField(required=False, allow_blank=True, max_length=300)


class NewSourceSerializer(TermsSerializer):
    url = serializers.CharField()
    reason = serializers.CharField(max_length=approvals.MAX_REASON_LENGTH)


class ScanSerializer(serializers.Serializer[Any]):
    whole_lap = serializers.BooleanField(
        default=False, help_text="Also fetch and search every known picture and video again."
    )


class SourceSerializer(serializers.ModelSerializer[Source]):
    next_pass_at = serializers.DateTimeField(source="due_at", allow_null=True)

    class Meta:
        model = Source
        fields = [
            *("id", "url", "state", "health", "reason", "approved_by"),
            *(field.name for field in fields(approvals.Terms)),
            *("pages_known", "media_found", "requests", "bytes_fetched", "last_pass_at", "next_pass_at"),
        ]


def _terms(given: dict[str, Any], current: approvals.Terms) -> approvals.Terms:
    return replace(current, **{name: given[name] for name in asdict(current) if given.get(name) is not None})


class SourceList(ApiView):
    roles = {"GET": approvals.READERS, "POST": [Role.SUPERVISOR]}

    @extend_schema(responses=SourceSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listing(Source.objects.order_by("created_at", "pk"), SourceSerializer)

    @extend_schema(request=NewSourceSerializer, responses={201: SourceSerializer, 200: SourceSerializer})
    def post(self, request: Request) -> Response:
        """Approves a source and starts its crawl. One that is already active is scanned again.

        An address inside an active source becomes one of its start pages. Either way the terms given
        apply to that source.
        """
        given = self.parse(NewSourceSerializer)
        terms = _terms(given, approvals.DEFAULT_TERMS)
        named = [name for name, value in given.items() if value is not None]
        source, new = approvals.add(given["url"], given["reason"], actor=self.actor, terms=terms, given=named)
        return Response(SourceSerializer(source).data, 201 if new else 200)


class SourceDetail(ApiView):
    roles = {"GET": approvals.READERS, "PATCH": [Role.SUPERVISOR]}

    @extend_schema(responses=SourceSerializer)
    def get(self, request: Request, pk: UUID) -> Response:
        return Response(SourceSerializer(get_object_or_404(Source, pk=pk)).data)

    @extend_schema(request=TermsSerializer, responses=SourceSerializer)
    def patch(self, request: Request, pk: UUID) -> Response:
        source = get_object_or_404(Source, pk=pk)
        changed = approvals.change_terms(
            source, _terms(self.parse(TermsSerializer), approvals.Terms.of(source)), actor=self.actor
        )
        return Response(SourceSerializer(changed).data)


class SourceAction(ApiView):
    roles = {"POST": [Role.SUPERVISOR]}

    @extend_schema(request=None, responses=SourceSerializer)
    def post(self, request: Request, pk: UUID, action: str) -> Response:
        source = approvals.ACTIONS[action](get_object_or_404(Source, pk=pk), actor=self.actor)
        return Response(SourceSerializer(source).data)


class ScanSource(ApiView):
    roles = {"POST": [Role.SUPERVISOR]}

    @extend_schema(request=ScanSerializer, responses=SourceSerializer)
    def post(self, request: Request, pk: UUID) -> Response:
        source = get_object_or_404(Source, pk=pk)
        scanned = approvals.scan_now(source, actor=self.actor, **self.parse(ScanSerializer))
        return Response(SourceSerializer(scanned).data)
