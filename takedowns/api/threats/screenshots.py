"""A case's screenshots of threats. The files themselves leave only in a pack."""

from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from cases.access import case_for, read_case
from takedowns.api.base import CaseworkView, UploadSerializer
from takedowns.api.evidence import CaptureSerializer
from takedowns.evidence import threat_screenshots
from takedowns.models import Capture


class ThreatScreenshotSerializer(CaptureSerializer):
    class Meta(CaptureSerializer.Meta):
        fields = [*CaptureSerializer.Meta.fields, "stopped"]

    def get_files(self, capture: Capture) -> list[dict[str, Any]]:
        return [] if capture.stopped else super().get_files(capture)


class ChosenScreenshotsSerializer(serializers.Serializer[Any]):
    screenshots = serializers.ListField(
        child=serializers.UUIDField(), allow_empty=False, max_length=threat_screenshots.MAX_SCREENSHOTS
    )


class ScreenshotStopSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField(help_text="The stop’s, under `minor-stops/`.")


class ThreatScreenshots(CaseworkView):
    @extend_schema(responses=ThreatScreenshotSerializer(many=True))
    def get(self, request: Request, case_id: UUID) -> Response:
        case = read_case(self.actor, case_id, "threat_screenshots")
        return self.listing(threat_screenshots.of(case), ThreatScreenshotSerializer)

    @extend_schema(
        request={"multipart/form-data": UploadSerializer}, responses={201: ThreatScreenshotSerializer}
    )
    def post(self, request: Request, case_id: UUID) -> Response:
        """Needs the consent to evidence. The same file again gives the same answer."""
        case, data = case_for(self.actor, case_id), self.parse(UploadSerializer)["file"].read()
        made = threat_screenshots.attach(case, data, actor=self.actor)
        return Response(ThreatScreenshotSerializer(made).data, 201)


class OneThreatScreenshot(CaseworkView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, case_id: UUID, screenshot_id: UUID) -> Response:
        """Destroys one that was attached by mistake."""
        rows = threat_screenshots.of(case_for(self.actor, case_id))
        threat_screenshots.remove(get_object_or_404(rows, pk=screenshot_id), actor=self.actor)
        return Response(status=204)


class StopThreatScreenshots(CaseworkView):
    @extend_schema(request=ChosenScreenshotsSerializer, responses={201: ScreenshotStopSerializer})
    def post(self, request: Request, case_id: UUID) -> Response:
        """Stops them as one item that may show a minor, in every case."""
        case, chosen = case_for(self.actor, case_id), self.parse(ChosenScreenshotsSerializer)["screenshots"]
        stop = threat_screenshots.stop_as_minor(case, chosen, actor=self.actor)
        return Response(ScreenshotStopSerializer(stop).data, 201)
