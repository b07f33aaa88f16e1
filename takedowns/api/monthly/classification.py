"""What staff say of one case for the monthly report."""

from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from cases.access import case_for, read_case
from takedowns.api.base import CaseworkView
from takedowns.models import Harm
from takedowns.reports.monthly import harms


class ClassificationSerializer(serializers.Serializer[Any]):
    harms = serializers.ListField(child=serializers.ChoiceField(Harm.choices))
    left_out = serializers.BooleanField(default=False, help_text="A duplicate, a test or spam.")


class CaseClassification(CaseworkView):
    @extend_schema(responses=ClassificationSerializer)
    def get(self, request: Request, case_id: UUID) -> Response:
        return Response(ClassificationSerializer(harms.of(read_case(self.actor, case_id, "harms"))).data)

    @extend_schema(request=ClassificationSerializer, responses=ClassificationSerializer)
    def put(self, request: Request, case_id: UUID) -> Response:
        case = case_for(self.actor, case_id)
        classified = harms.classify(case, **self.parse(ClassificationSerializer), actor=self.actor)
        return Response(ClassificationSerializer(classified).data)
