from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from cases.api.base import CASEWORKERS, CaseView
from matching.models import Candidate, CandidateState, Decision, LocationState, MatchKind
from matching.review import decisions, follow_up, queue, viewing
from matching.views.cards import REVIEWERS, candidate_for
from protection.staff.api.base import ApiView
from protection.vault import keys
from protection.web.downloads import picture

JPEG: Any = {(200, "image/jpeg"): OpenApiTypes.BINARY}
# One page of the portal's list, twice over; each decision is several writes.
MAX_IN_BULK = 100


class LocationSerializer(s.Serializer):
    page_url = s.CharField()
    media_url = s.CharField(help_text="Empty for a page that holds a term and no file.")
    seconds = s.FloatField(allow_null=True, help_text="Null for a still, else the best moment in the video.")
    state = s.ChoiceField(LocationState.choices)


class ClientAnswerSerializer(s.Serializer):
    is_me = s.BooleanField(allow_null=True)
    consented = s.BooleanField(allow_null=True, default=None)


class NamelessCandidateSerializer(s.Serializer):
    """What a reviewer may see. An address can hold a name, so there are none."""

    id = s.UUIDField()
    kind = s.ChoiceField(MatchKind.choices)
    score = s.FloatField()
    state = s.ChoiceField(CandidateState.choices)
    is_video = s.BooleanField()
    moments = s.ListField(child=s.ListField(child=s.FloatField()), help_text="Starts and ends, in seconds.")
    found_at = s.DateTimeField()
    answer = ClientAnswerSerializer(allow_null=True, read_only=True, help_text="What the client last said.")


class CandidateSerializer(NamelessCandidateSerializer):
    locations = LocationSerializer(
        many=True, source="places", help_text="Empty for a stranger’s picture, and for a possible minor."
    )
    words = s.SerializerMethodField(help_text="What stood before a term, the term, and what followed it.")

    def get_words(self, candidate: Candidate) -> list[str] | None:
        return None if candidate.state == CandidateState.MINOR else candidate.words


class CandidateQuerySerializer(s.Serializer):
    state = s.ChoiceField(CandidateState.choices, required=False)
    kind = s.ChoiceField(MatchKind.choices, required=False)


class DecisionSerializer(s.Serializer):
    decision = s.ChoiceField(Decision.choices)


class BulkDecisionSerializer(s.Serializer):
    candidates = s.ListField(child=s.UUIDField(), min_length=1, max_length=MAX_IN_BULK)
    decision = s.ChoiceField([Decision.REMOVE, Decision.LEAVE, Decision.NOT_CLIENT])


class DecidedSerializer(s.Serializer):
    decided = s.IntegerField()


class RevealSerializer(s.Serializer):
    clarity = s.ChoiceField(viewing.Clarity.choices, default=viewing.Clarity.BLURRED)


class ProposedPhotoSerializer(s.Serializer):
    id = s.UUIDField()


def _filtered(request: Request, rows: QuerySet[Candidate]) -> QuerySet[Candidate]:
    query = CandidateQuerySerializer(data=request.query_params)
    query.is_valid(raise_exception=True)
    return (
        rows.filter(**query.validated_data)
        .select_related("answer")
        .defer("frames")
        .order_by("found_at", "pk")
    )


class CaseCandidates(CaseView):
    roles = {"GET": CASEWORKERS}

    @extend_schema(parameters=[CandidateQuerySerializer], responses=CandidateSerializer(many=True))
    def get(self, request: Request, case_id: UUID) -> Response:
        rows = _filtered(request, self.read("candidates").candidates.all())
        return self.listing(rows.prefetch_related("locations"), CandidateSerializer)


class Candidates(ApiView):
    roles = {"GET": REVIEWERS}

    @extend_schema(parameters=[CandidateQuerySerializer], responses=NamelessCandidateSerializer(many=True))
    def get(self, request: Request) -> Response:
        page = self.paginate_queryset(_filtered(request, Candidate.objects.visible_to(self.actor))) or []
        keys.preload(row.case_id for row in page)
        return self.get_paginated_response(NamelessCandidateSerializer(page, many=True).data)


class Next(ApiView):
    roles = {"POST": REVIEWERS}

    @extend_schema(request=None, responses={200: NamelessCandidateSerializer, 204: None})
    def post(self, request: Request) -> Response:
        """Claims the next candidate to review, for ten minutes."""
        claimed = queue.claim_next(self.actor, 1)
        return Response(NamelessCandidateSerializer(claimed[0]).data) if claimed else Response(status=204)


class DecideMany(ApiView):
    roles = {"POST": REVIEWERS}

    @extend_schema(
        operation_id="candidates_decide_many", request=BulkDecisionSerializer, responses=DecidedSerializer
    )
    def post(self, request: Request) -> Response:
        body = self.parse(BulkDecisionSerializer)
        chosen = Candidate.objects.visible_to(self.actor).filter(pk__in=body["candidates"])
        return Response(
            {"decided": decisions.decide_many(chosen, Decision(body["decision"]), actor=self.actor)}
        )


class CandidateView(ApiView):
    roles = {"GET": REVIEWERS, "POST": REVIEWERS}

    @property
    def candidate(self) -> Candidate:
        return candidate_for(self.actor, self.kwargs["candidate_id"])


class OneCandidate(CandidateView):
    @extend_schema(responses=NamelessCandidateSerializer)
    def get(self, request: Request, candidate_id: UUID) -> Response:
        return Response(NamelessCandidateSerializer(self.candidate).data)


class Decide(CandidateView):
    @extend_schema(request=DecisionSerializer, responses=NamelessCandidateSerializer)
    def post(self, request: Request, candidate_id: UUID) -> Response:
        candidate, decision = self.candidate, Decision(self.parse(DecisionSerializer)["decision"])
        return Response(
            NamelessCandidateSerializer(decisions.decide(candidate, decision, actor=self.actor)).data
        )


class Undo(CandidateView):
    @extend_schema(request=None, responses=NamelessCandidateSerializer)
    def post(self, request: Request, candidate_id: UUID) -> Response:
        """Takes back the latest decision. The findings that it opened, and their evidence, go with it."""
        return Response(NamelessCandidateSerializer(decisions.undo(self.candidate, actor=self.actor)).data)


class Face(CandidateView):
    @extend_schema(responses=JPEG)
    def get(self, request: Request, candidate_id: UUID) -> HttpResponse:
        shown = viewing.faces([self.candidate], actor=self.actor)
        if not shown or not shown[0].crop:
            raise viewing.nothing_to_show()
        return picture(shown[0].crop)


class Reveal(CandidateView):
    @extend_schema(request=RevealSerializer, responses=JPEG)
    def post(self, request: Request, candidate_id: UUID) -> HttpResponse:
        """The whole picture. It is audited, and counts towards the daily limit."""
        candidate, clarity = self.candidate, viewing.Clarity(self.parse(RevealSerializer)["clarity"])
        return picture(viewing.reveal(candidate, clarity, actor=self.actor))


class Answer(CandidateView):
    roles = {"POST": CASEWORKERS}

    @extend_schema(request=ClientAnswerSerializer, responses={204: None})
    def post(self, request: Request, candidate_id: UUID) -> Response:
        """Records what the client said on being shown this candidate."""
        follow_up.record_answer(self.candidate, actor=self.actor, **self.parse(ClientAnswerSerializer))
        return Response(status=204)


class Promote(CandidateView):
    @extend_schema(request=None, responses={201: ProposedPhotoSerializer})
    def post(self, request: Request, candidate_id: UUID) -> Response:
        return Response({"id": follow_up.promote(self.candidate, actor=self.actor).pk}, 201)
