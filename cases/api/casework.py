"""Notes, terms, messages, reminders and the timeline."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from cases.api import input_serializers, serializers
from cases.api.base import CASEWORKERS, SUPERVISORS, CaseView
from cases.casework import conversation, notes, timeline
from cases.identity import term_approval, terms
from cases.team import client_changes


class Notes(CaseView):
    roles = {"GET": CASEWORKERS, "POST": CASEWORKERS}

    @extend_schema(responses=serializers.NoteSerializer(many=True))
    def get(self, request: Request, **_ids: Any) -> Response:
        return self.listing(self.read("notes").notes.select_related("author"), serializers.NoteSerializer)

    @extend_schema(request=input_serializers.TextSerializer, responses={201: serializers.NoteSerializer})
    def post(self, request: Request, **_ids: Any) -> Response:
        note = notes.add(self.case, **self.parse(input_serializers.TextSerializer), actor=self.actor)
        return Response(serializers.NoteSerializer(note).data, 201)


class Terms(CaseView):
    roles = {"GET": CASEWORKERS, "PUT": CASEWORKERS}

    @extend_schema(responses=input_serializers.TermsSerializer)
    def get(self, request: Request, **_ids: Any) -> Response:
        return Response(input_serializers.TermsSerializer({"terms": self.read("terms").terms.all()}).data)

    @extend_schema(request=input_serializers.TermsSerializer, responses=input_serializers.TermsSerializer)
    def put(self, request: Request, **_ids: Any) -> Response:
        """Replaces them all. The pages of the case's findings are then checked for them."""
        case, given = self.case, self.parse(input_serializers.TermsSerializer)["terms"]
        kept = terms.replace(case, (terms.NewTerm(**each) for each in given), actor=self.actor)
        return Response(input_serializers.TermsSerializer({"terms": kept}).data)


class SearchedTerms(CaseView):
    roles = {"GET": CASEWORKERS}

    @extend_schema(responses=serializers.SearchedTermSerializer(many=True))
    def get(self, request: Request, **_ids: Any) -> Response:
        """Whether each term to search for is approved, waiting or suspended."""
        return self.listing(self.read("terms").terms.filter(search=True), serializers.SearchedTermSerializer)


class ApproveTerms(CaseView):
    roles = {"POST": SUPERVISORS}

    @extend_schema(request=input_serializers.TermIdsSerializer, responses={204: None})
    def post(self, request: Request, **_ids: Any) -> Response:
        """Starts the search for terms that a colleague asked for, or resumes it for suspended ones."""
        term_approval.approve(
            self.case, self.parse(input_serializers.TermIdsSerializer)["terms"], actor=self.actor
        )
        return Response(status=204)


class DeclineTerms(CaseView):
    roles = {"POST": SUPERVISORS}

    @extend_schema(request=input_serializers.TermIdsSerializer, responses={204: None})
    def post(self, request: Request, **_ids: Any) -> Response:
        """They go on marking findings."""
        term_approval.decline(
            self.case, self.parse(input_serializers.TermIdsSerializer)["terms"], actor=self.actor
        )
        return Response(status=204)


class Messages(CaseView):
    roles = {"GET": CASEWORKERS, "POST": CASEWORKERS}

    @extend_schema(responses=serializers.MessageSerializer(many=True))
    def get(self, request: Request, **_ids: Any) -> Response:
        """Listing does not mark the client's messages as read; replying does."""
        return self.listing(
            self.read("messages").messages.select_related("author"), serializers.MessageSerializer
        )

    @extend_schema(request=input_serializers.TextSerializer, responses={201: serializers.MessageSerializer})
    def post(self, request: Request, **_ids: Any) -> Response:
        message = conversation.send(
            self.case, **self.parse(input_serializers.TextSerializer), actor=self.actor
        )
        return Response(serializers.MessageSerializer(message).data, 201)


class Reminders(CaseView):
    roles = {"GET": CASEWORKERS, "POST": CASEWORKERS}

    @extend_schema(responses=serializers.ReminderSerializer(many=True))
    def get(self, request: Request, **_ids: Any) -> Response:
        return self.listing(self.read("notes").reminders.all(), serializers.ReminderSerializer)

    @extend_schema(
        request=input_serializers.NewReminderSerializer, responses={201: serializers.ReminderSerializer}
    )
    def post(self, request: Request, **_ids: Any) -> Response:
        reminder = notes.remind(
            self.case, **self.parse(input_serializers.NewReminderSerializer), actor=self.actor
        )
        return Response(serializers.ReminderSerializer(reminder).data, 201)


class ReminderDone(CaseView):
    roles = {"POST": CASEWORKERS}

    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, **_ids: Any) -> Response:
        notes.finish(self.child(self.case.reminders), actor=self.actor)
        return Response(status=204)


class Timeline(CaseView):
    roles = {"GET": CASEWORKERS}

    @extend_schema(responses=serializers.TimelineEntrySerializer(many=True))
    def get(self, request: Request, **_ids: Any) -> Response:
        case = self.read("timeline")
        client_changes.mark_seen(case, self.actor)
        events = timeline.events(self.paginate_queryset(timeline.entries(case)) or [])
        return self.get_paginated_response(serializers.TimelineEntrySerializer(events, many=True).data)


class LongActions(CaseView):
    roles = {"GET": CASEWORKERS}

    @extend_schema(responses=serializers.LongActionSerializer(many=True))
    def get(self, request: Request, **_ids: Any) -> Response:
        """What is still being done to a large case, in steps. Empty when all of it has ended."""
        return self.listing(self.case.long_actions.all(), serializers.LongActionSerializer)
