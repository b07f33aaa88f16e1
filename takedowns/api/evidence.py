from typing import Any
from uuid import UUID

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from cases.access import case_for, note_read, read_case
from takedowns import access
from takedowns.access import finding_for, pack_for
from takedowns.api.base import MAX_NOTE_CHARACTERS, CaseworkView, UploadSerializer, binary, whole_list
from takedowns.api.findings import FindingSerializer
from takedowns.checks.learning import MAX_PAGE_MEDIA
from takedowns.evidence import captures
from takedowns.evidence.packs import archive, contents, permission
from takedowns.findings import picking
from takedowns.models import Capture, Pack


class CaptureSerializer(serializers.ModelSerializer[Capture]):
    files = serializers.SerializerMethodField()

    class Meta:
        model = Capture
        fields = ["id", "at", "stamped_at", "added_by", "files"]

    def get_files(self, capture: Capture) -> list[dict[str, Any]]:
        return captures.contents(capture)


class PageMediaSerializer(serializers.Serializer[Any]):
    urls = serializers.ListField(child=serializers.CharField(), max_length=MAX_PAGE_MEDIA + 1)


class PackSerializer(serializers.ModelSerializer[Pack]):
    receiver = serializers.CharField(max_length=200)
    basis_note = serializers.CharField(max_length=MAX_NOTE_CHARACTERS)
    parts = serializers.SerializerMethodField(help_text="How many ZIP files can be downloaded now.")

    class Meta:
        model = Pack
        read_only_fields = ["id", "requested_by", "requested_at", "approved_by", "approved_at", "expires_at"]
        fields = [*read_only_fields, "receiver", "basis", "basis_note", "with_imagery", "parts"]

    def get_parts(self, pack: Pack) -> int:
        return contents.count_parts(pack)


class PageMedia(CaseworkView):
    @extend_schema(responses=PageMediaSerializer)
    def get(self, request: Request, finding_id: UUID) -> Response:
        """The pictures and videos that its page showed at the last check."""
        finding = finding_for(self.actor, finding_id)
        note_read("finding.viewed", finding.case, self.actor, finding)
        return Response({"urls": picking.offered(finding)})

    @extend_schema(request=PageMediaSerializer, responses=FindingSerializer(many=True))
    def post(self, request: Request, finding_id: UUID) -> Response:
        """Picks out those that show the client. Each becomes a finding, and joins the watch list."""
        finding, body = finding_for(self.actor, finding_id), self.parse(PageMediaSerializer)
        return whole_list(picking.pick(finding, body["urls"], actor=self.actor), FindingSerializer)


class Captures(CaseworkView):
    @extend_schema(responses=CaptureSerializer(many=True))
    def get(self, request: Request, finding_id: UUID) -> Response:
        """What was captured, with its hashes. The files themselves leave only in a pack."""
        finding = finding_for(self.actor, finding_id)
        access.require_standing(finding)
        note_read("finding.viewed", finding.case, self.actor, finding)
        return self.listing(finding.captures.all(), CaptureSerializer)

    @extend_schema(request=None, responses={202: None})
    def post(self, request: Request, finding_id: UUID) -> Response:
        """Queues a new capture."""
        captures.capture_again(finding_for(self.actor, finding_id), actor=self.actor)
        return Response(status=202)


class Screenshots(CaseworkView):
    @extend_schema(request={"multipart/form-data": UploadSerializer}, responses={201: CaptureSerializer})
    def post(self, request: Request, finding_id: UUID) -> Response:
        finding, data = finding_for(self.actor, finding_id), self.parse(UploadSerializer)["file"].read()
        return Response(CaptureSerializer(captures.add_screenshot(finding, data, actor=self.actor)).data, 201)


class Packs(CaseworkView):
    @extend_schema(responses=PackSerializer(many=True))
    def get(self, request: Request, case_id: UUID) -> Response:
        return self.listing(read_case(self.actor, case_id, "packs").packs.all(), PackSerializer)

    @extend_schema(request=PackSerializer, responses={201: PackSerializer})
    def post(self, request: Request, case_id: UUID) -> Response:
        """Asks for a pack, which a colleague must approve."""
        case, body = case_for(self.actor, case_id), self.parse(PackSerializer)
        return Response(PackSerializer(permission.request(case, **body, actor=self.actor)).data, 201)


class ApprovePack(CaseworkView):
    @extend_schema(request=None, responses=PackSerializer)
    def post(self, request: Request, pack_id: UUID) -> Response:
        return Response(
            PackSerializer(permission.approve(pack_for(self.actor, pack_id), actor=self.actor)).data
        )


class RevokePack(CaseworkView):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, pack_id: UUID) -> Response:
        permission.revoke(pack_for(self.actor, pack_id), actor=self.actor)
        return Response(status=204)


class ExportPack(CaseworkView):
    @extend_schema(responses=binary("application/zip"))
    def get(self, request: Request, pack_id: UUID, part: int) -> HttpResponse:
        return archive.build(pack_for(self.actor, pack_id), part, actor=self.actor).download()
