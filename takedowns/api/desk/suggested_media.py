"""What a case's bare pages show."""

from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from cases.access import case_for, read_case
from takedowns.api.base import CaseworkView, ChangedCountSerializer, whole_list
from takedowns.api.findings import FindingSerializer
from takedowns.findings.own_media import decisions, ranking


def _ids() -> serializers.ListField:
    return serializers.ListField(
        child=serializers.UUIDField(), default=list, max_length=decisions.MAX_DECISIONS
    )


class SuggestedMediaSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField(source="row.pk")
    finding = serializers.UUIDField(source="row.finding_id")
    page_url = serializers.CharField(source="row.finding.page_url")
    media_url = serializers.CharField(source="row.url")
    kind = serializers.CharField(source="row.form", help_text="picture, video or locker.")
    likely = serializers.BooleanField(help_text="The portal ticks it in advance.")
    doubt = serializers.CharField(
        help_text="Why it is not likely: other_faces, not_compared, repeats or teaser."
    )


class MediaDecisionSerializer(serializers.Serializer[Any]):
    chosen = _ids()
    dismissed = _ids()


class RemovedPagesSerializer(serializers.Serializer[Any]):
    findings = _ids()


class Suggestions(CaseworkView):
    @extend_schema(responses=SuggestedMediaSerializer(many=True))
    def get(self, request: Request, case_id: UUID) -> Response:
        """The files that its bare pages show as their own, the likely ones first."""
        return self.listing(
            ranking.ranked(read_case(self.actor, case_id, "pictures")), SuggestedMediaSerializer
        )


class DecideMedia(CaseworkView):
    @extend_schema(request=MediaDecisionSerializer, responses=FindingSerializer(many=True))
    def post(self, request: Request, case_id: UUID) -> Response:
        """Each chosen file becomes a finding."""
        case, body = case_for(self.actor, case_id), self.parse(MediaDecisionSerializer)
        return whole_list(decisions.decide(case, **body, actor=self.actor), FindingSerializer)


class ConfirmRemoved(CaseworkView):
    @extend_schema(request=RemovedPagesSerializer, responses=ChangedCountSerializer)
    def post(self, request: Request, case_id: UUID) -> Response:
        """For findings with the reason `probably_removed`. Any other is passed over."""
        case, body = case_for(self.actor, case_id), self.parse(RemovedPagesSerializer)
        return Response({"changed": decisions.confirm_removed(case, body["findings"], actor=self.actor)})
