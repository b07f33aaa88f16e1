"""Across cases: the worklist and the report."""

from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from protection.audit import listings
from protection.documents import tables
from takedowns.api.base import CaseworkView, binary
from takedowns.api.notices import NoticeSerializer
from takedowns.reports import outcomes, worklist


class DueNoticeSerializer(NoticeSerializer):
    need = serializers.SerializerMethodField(help_text=", ".join(need.name.lower() for need in worklist.Need))

    class Meta(NoticeSerializer.Meta):
        fields = ["need", *NoticeSerializer.Meta.fields]

    def get_need(self, notice: Any) -> str:
        return worklist.Need(notice.need).name.lower()


class ReportPeriodSerializer(serializers.Serializer[Any]):
    since = serializers.DateField(required=False)
    until = serializers.DateField(required=False)


class OutcomeSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    asked = serializers.IntegerField()
    removed = serializers.IntegerField()
    median_days = serializers.FloatField(allow_null=True)


class RemovalReportSerializer(serializers.Serializer[Any]):
    total = OutcomeSerializer(allow_null=True)
    sites = OutcomeSerializer(many=True)
    routes = OutcomeSerializer(many=True)
    months = OutcomeSerializer(many=True)


class Worklist(CaseworkView):
    @extend_schema(responses=DueNoticeSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The open notices of your cases, most pressing first."""
        rows = self.paginate_queryset(worklist.notices(self.actor).for_list()) or []
        listings.record("worklist.viewed", [notice.case_id for notice in rows], actor=self.actor)
        return self.get_paginated_response(DueNoticeSerializer(rows, many=True).data)


class Report(CaseworkView):
    @extend_schema(parameters=[ReportPeriodSerializer], responses=RemovalReportSerializer)
    def get(self, request: Request) -> Response:
        report = outcomes.report(self.actor, **self.query(ReportPeriodSerializer))
        return Response(RemovalReportSerializer(report).data)


class ExportReport(CaseworkView):
    @extend_schema(parameters=[ReportPeriodSerializer], responses=binary(tables.XLSX_TYPE))
    def get(self, request: Request) -> HttpResponse:
        return outcomes.spreadsheet(**self.query(ReportPeriodSerializer), actor=self.actor).download()
