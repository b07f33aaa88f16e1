"""A case's threat, the organisation's checklist, and the client's neutral mail."""

from typing import Any

from django.conf import settings
from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from cases.api.base import CASEWORKERS, CaseView
from cases.api.serializers import CaseworkerSerializer
from cases.casework.notes import MAX_TEXT
from cases.models import Threat
from cases.neutral_mail import subscription
from cases.threats import checklist, record
from protection.staff.api.base import ApiView
from protection.staff.roles import Role


class ThreatChangeSerializer(s.Serializer):
    accounts = s.CharField(
        required=False, allow_blank=True, max_length=MAX_TEXT, help_text="One on each line."
    )
    demand = s.CharField(required=False, allow_blank=True, max_length=MAX_TEXT)
    deadline_at = s.DateTimeField(required=False, allow_null=True)


class TickedStepSerializer(s.Serializer):
    key = s.CharField(source="step.key")
    title = s.CharField(source="step.heading")
    advice = s.CharField(source="step.text")
    done_at = s.DateTimeField(source="tick.at", allow_null=True)
    done_by = CaseworkerSerializer(source="tick.by", allow_null=True)


class ThreatSerializer(s.Serializer):
    accounts = s.CharField(source="threat.accounts")
    demand = s.CharField(source="threat.demand")
    nothing_posted = s.BooleanField(
        source="threat.nothing_posted", help_text="As the client said on the form."
    )
    deadline_at = s.DateTimeField(source="threat.deadline_at", allow_null=True)
    pressing = s.BooleanField(source="threat.is_pressing", help_text="The deadline is near or has passed.")
    followed_up_at = s.DateTimeField(source="threat.followed_up_at", allow_null=True)
    ended_at = s.DateTimeField(source="threat.ended_at", allow_null=True)
    checklist = TickedStepSerializer(many=True)


class TicksSerializer(s.Serializer):
    steps = s.DictField(child=s.BooleanField(), help_text="By key. Steps that are left out stay as they are.")


class _ByLanguage(s.DictField):
    def __init__(self, max_length: int) -> None:
        super().__init__(child=s.CharField(allow_blank=True, max_length=max_length), default=dict)

    def to_internal_value(self, data: Any) -> dict[str, str]:
        words = super().to_internal_value(data)
        for language in words:
            s.ChoiceField(settings.LANGUAGES).run_validation(language)
        return words


class ThreatStepSerializer(s.Serializer):
    key = s.SlugField(default="", max_length=32, help_text="Leave it out for a new step.")
    title = _ByLanguage(checklist.MAX_TITLE)
    advice = _ByLanguage(checklist.MAX_ADVICE)
    in_use = s.BooleanField(default=True)


class ThreatChecklistSerializer(s.Serializer):
    steps = ThreatStepSerializer(many=True, max_length=checklist.MAX_STEPS)  # type: ignore[call-arg]


class NeutralMailSerializer(s.Serializer):
    state = s.CharField(help_text="`off`, `on`, `refused` (the address was) or `no_sender`.")
    address = s.CharField()
    sent_at = s.DateTimeField(allow_null=True)


def _answer(threat: Threat) -> Response:
    return Response(ThreatSerializer({"threat": threat, "checklist": record.progress(threat)}).data)


class OneThreat(CaseView):
    roles = {"GET": CASEWORKERS, "PATCH": CASEWORKERS}

    @extend_schema(responses=ThreatSerializer)
    def get(self, request: Request, **_ids: Any) -> Response:
        """404 unless a threat was recorded or the case is urgent."""
        if threat := record.of(self.read("threat")):
            return _answer(threat)
        raise Http404

    @extend_schema(request=ThreatChangeSerializer, responses=ThreatSerializer)
    def patch(self, request: Request, **_ids: Any) -> Response:
        """Records or changes it. One that is new, or was over, makes the case urgent."""
        return _answer(record.save(self.case, **self.parse(ThreatChangeSerializer), actor=self.actor))


class Ticks(CaseView):
    roles = {"POST": CASEWORKERS}

    @extend_schema(request=TicksSerializer, responses=ThreatSerializer)
    def post(self, request: Request, **_ids: Any) -> Response:
        return _answer(record.tick(self.case, self.parse(TicksSerializer)["steps"], actor=self.actor))


class FollowUp(CaseView):
    roles = {"POST": CASEWORKERS}

    @extend_schema(request=None, responses=ThreatSerializer)
    def post(self, request: Request, **_ids: Any) -> Response:
        """Takes a deadline that has passed off Today."""
        return _answer(record.follow_up(self.case, actor=self.actor))


class End(CaseView):
    roles = {"POST": CASEWORKERS}

    @extend_schema(request=None, responses=ThreatSerializer)
    def post(self, request: Request, **_ids: Any) -> Response:
        """The threat is over, and the case is no longer urgent. Nothing is deleted."""
        return _answer(record.end(self.case, actor=self.actor))


class Checklist(ApiView):
    roles = {"GET": [Role.CASEWORKER, Role.ADMIN], "PUT": [Role.ADMIN]}

    @extend_schema(responses=ThreatChecklistSerializer)
    def get(self, request: Request) -> Response:
        return Response(ThreatChecklistSerializer({"steps": checklist.all_steps()}).data)

    @extend_schema(request=ThreatChecklistSerializer, responses=ThreatChecklistSerializer)
    def put(self, request: Request) -> Response:
        """The whole list, in order. A step that is left out goes out of use, and keeps its ticks."""
        wanted = [checklist.Advice(**step) for step in self.parse(ThreatChecklistSerializer)["steps"]]
        return Response(ThreatChecklistSerializer({"steps": checklist.save(wanted, actor=self.actor)}).data)


class ClientMail(CaseView):
    roles = {"GET": CASEWORKERS, "DELETE": CASEWORKERS}

    @extend_schema(responses=NeutralMailSerializer)
    def get(self, request: Request, **_ids: Any) -> Response:
        case = self.read("overview")
        chosen = subscription.current(case)
        facts = {"address": chosen.address if chosen else "", "sent_at": chosen and chosen.sent_at}
        return Response(NeutralMailSerializer({"state": subscription.state(case), **facts}).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, **_ids: Any) -> Response:
        """Turns it off. Only the client can turn it on."""
        subscription.turn_off(self.case, actor=self.actor)
        return Response(status=204)
