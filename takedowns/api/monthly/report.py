"""The monthly report and its files."""

from typing import Any

from django.conf import settings
from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from protection.staff.roles import Role
from takedowns.api.base import CaseworkView, binary
from takedowns.reports.monthly import figures, report
from takedowns.reports.monthly.months import Month, Period
from takedowns.reports.monthly.presentation import files


class MonthsSerializer(serializers.Serializer[Any]):
    since = serializers.CharField(required=False, help_text="A month, such as 2026-04.")
    until = serializers.CharField(required=False, help_text="Included.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        ends = {name: Month.parse(attrs.pop(name)) for name in ("since", "until") if name in attrs}
        return attrs | {"period": Period.chosen(**ends)}


class MonthlyFileSerializer(MonthsSerializer):
    language = serializers.ChoiceField(settings.LANGUAGES, required=False)
    hide_small = serializers.BooleanField(default=False, help_text="Hides kinds of harm with few people.")


class MonthlyFiguresSerializer(serializers.Serializer[Any]):
    def get_fields(self) -> dict[str, Any]:
        counts = {name: serializers.IntegerField() for name in figures.LABELS}
        return counts | {figures.MEDIAN: serializers.FloatField(allow_null=True)}


class AmendmentSerializer(serializers.Serializer[Any]):
    at = serializers.DateTimeField()
    changes = serializers.DictField(child=serializers.IntegerField())


class ReportedMonthSerializer(serializers.Serializer[Any]):
    month = serializers.CharField()
    frozen = serializers.BooleanField()
    figures = MonthlyFiguresSerializer()
    amendments = AmendmentSerializer(many=True)


class MonthlyReportSerializer(serializers.Serializer[Any]):
    since = serializers.CharField(source="period.since")
    until = serializers.CharField(source="period.until")
    total = MonthlyFiguresSerializer()
    months = ReportedMonthSerializer(many=True)


class MonthlyFigures(CaseworkView):
    roles = {"GET": [Role.SUPERVISOR]}

    @extend_schema(parameters=[MonthsSerializer], responses=MonthlyReportSerializer)
    def get(self, request: Request) -> Response:
        """Totals over all cases. With no month given, those of the last finished one."""
        found = report.read(**self.query(MonthsSerializer), actor=self.actor)
        return Response(MonthlyReportSerializer(found).data)


class ExportMonthly(CaseworkView):
    roles = {"GET": [Role.SUPERVISOR]}

    @extend_schema(parameters=[MonthlyFileSerializer], responses=binary(*files.CONTENT_TYPES.values()))
    def get(self, request: Request, kind: str) -> HttpResponse:
        return files.export(kind=kind, **self.query(MonthlyFileSerializer), actor=self.actor).download()
