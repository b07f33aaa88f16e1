from dataclasses import asdict
from uuid import UUID

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from cases.api.base import CASEWORKERS, SUPERVISORS, CaseView
from cases.models import Case, Sensitivity
from matching import receivers
from matching.search import enrolment
from matching.watchlist import approval, hash_exchange
from protection.web.downloads import attachment


class SourceCoverageSerializer(s.Serializer):
    source_id = s.UUIDField()
    url = s.CharField()
    known = s.IntegerField()
    searched = s.IntegerField()
    searched_at = s.DateTimeField(allow_null=True)
    unread_pages = s.IntegerField()
    searched_in_part = s.IntegerField()
    cut_off = s.BooleanField()
    to_sweep = s.IntegerField(help_text="Older files that have yet to be searched for this client.")
    sweep_ends_at = s.DateTimeField(allow_null=True, help_text="At the earliest.")
    crops_left = s.IntegerField(help_text="Searched, but not yet for crops of the watched pictures.")
    crops_end_at = s.DateTimeField(allow_null=True, help_text="At the earliest.")
    faces_left = s.IntegerField(
        help_text="Analysed without the face models, so not yet for the client’s face."
    )
    terms_left = s.BooleanField(help_text="Older pages are still being read for the client’s terms.")
    counted_at = s.DateTimeField(allow_null=True, help_text="Null if the files were counted just now.")
    complete = s.BooleanField()


class SensitivitySerializer(s.Serializer):
    sensitivity = s.ChoiceField(Sensitivity.choices)


class SearchSerializer(SensitivitySerializer):
    watched = s.IntegerField()
    waiting = s.IntegerField(help_text="Those of `watched` that a second person has yet to approve.")
    coverage = SourceCoverageSerializer(many=True)


class HashFileSerializer(s.Serializer):
    file = s.FileField()


class ImportedHashesSerializer(s.Serializer):
    added = s.IntegerField()
    known = s.IntegerField()
    too_plain = s.IntegerField()


class HashExportSerializer(s.Serializer):
    form = s.ChoiceField(hash_exchange.FORMATS)
    client_agreed = s.BooleanField()


class WatchedSerializer(s.Serializer):
    id = s.UUIDField()
    origin = s.UUIDField(allow_null=True, help_text="Its candidate or finding. Null for an imported hash.")
    is_video = s.BooleanField()
    added_at = s.DateTimeField()
    added_by = s.UUIDField(source="added_by_id", allow_null=True)
    waiting = s.BooleanField(help_text="It is not searched for until a second person approves it.")


class ChosenWatchedSerializer(s.Serializer):
    entries = s.ListField(child=s.UUIDField(), min_length=1)


class WatchedCountSerializer(s.Serializer):
    count = s.IntegerField(help_text="How many of them were still waiting.")


def _search(case: Case) -> Response:
    facts = {
        "sensitivity": case.sensitivity,
        "watched": case.watched.filter(stopped=False).count(),
        "waiting": case.watched.to_approve().count(),
        "coverage": receivers.coverage(case),
    }
    return Response(SearchSerializer(facts).data)


class CaseSearch(CaseView):
    roles = {"GET": CASEWORKERS, "PUT": CASEWORKERS}

    @extend_schema(responses=SearchSerializer)
    def get(self, request: Request, case_id: UUID) -> Response:
        return _search(self.read("search"))

    @extend_schema(request=SensitivitySerializer, responses=SearchSerializer)
    def put(self, request: Request, case_id: UUID) -> Response:
        case, sensitivity = self.case, Sensitivity(self.parse(SensitivitySerializer)["sensitivity"])
        return _search(enrolment.set_sensitivity(case, sensitivity, actor=self.actor))


class Hashes(CaseView):
    roles = {"POST": CASEWORKERS, "DELETE": CASEWORKERS}

    @extend_schema(request={"multipart/form-data": HashFileSerializer}, responses=ImportedHashesSerializer)
    def post(self, request: Request, case_id: UUID) -> Response:
        case, file = self.case, self.parse(HashFileSerializer)["file"]
        return Response(asdict(hash_exchange.import_hashes(case, file.read(), actor=self.actor)))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, case_id: UUID) -> Response:
        """Stops watching for the imported hashes."""
        hash_exchange.remove_imported(self.case, actor=self.actor)
        return Response(status=204)


class HashExport(CaseView):
    roles = {"POST": CASEWORKERS}

    @extend_schema(request=HashExportSerializer, responses={(200, "text/plain"): OpenApiTypes.STR})
    def post(self, request: Request, case_id: UUID) -> HttpResponse:
        case, body = self.case, self.parse(HashExportSerializer)
        text = hash_exchange.export_hashes(case, actor=self.actor, **body)
        return attachment(text.encode(), f"{body['form']}.txt", "text/plain; charset=utf-8")


class WatchList(CaseView):
    roles = {"GET": CASEWORKERS}

    @extend_schema(responses=WatchedSerializer(many=True))
    def get(self, request: Request, case_id: UUID) -> Response:
        rows = self.read("search").watched.filter(stopped=False).defer("frames", "keypoints")
        return self.listing(rows.order_by("added_at", "pk"), WatchedSerializer)


class ApproveWatched(CaseView):
    roles = {"POST": SUPERVISORS}

    @extend_schema(request=ChosenWatchedSerializer, responses=WatchedCountSerializer)
    def post(self, request: Request, case_id: UUID) -> Response:
        """Starts the search for these entries’ copies. Somebody else must have added them."""
        case, entries = self.case, self.parse(ChosenWatchedSerializer)["entries"]
        return Response({"count": approval.approve(case, entries, actor=self.actor)})


class DeclineWatched(CaseView):
    roles = {"POST": SUPERVISORS}

    @extend_schema(request=ChosenWatchedSerializer, responses=WatchedCountSerializer)
    def post(self, request: Request, case_id: UUID) -> Response:
        """Takes waiting entries off the list. A picked picture stays a finding."""
        case, entries = self.case, self.parse(ChosenWatchedSerializer)["entries"]
        return Response({"count": approval.decline(case, entries, actor=self.actor)})
