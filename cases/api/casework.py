"""Notes, messages, reminders and the timeline."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from cases import client_changes, conversation, notes, timeline
from cases.api import answers, bodies
from cases.api.base import CASEWORKERS, CaseView


class Notes(CaseView):
    roles = {"GET": CASEWORKERS, "POST": CASEWORKERS}

    @extend_schema(responses=answers.NoteSerializer(many=True))
    def get(self, request: Request, **_ids: Any) -> Response:
        return self.listing(self.read("notes").notes.select_related("author"), answers.NoteSerializer)

    @extend_schema(request=bodies.TextSerializer, responses={201: answers.NoteSerializer})
    def post(self, request: Request, **_ids: Any) -> Response:
        note = notes.add(self.case, **self.parse(bodies.TextSerializer), actor=self.actor)
        return Response(answers.NoteSerializer(note).data, 201)


class Messages(CaseView):
    roles = {"GET": CASEWORKERS, "POST": CASEWORKERS}

    @extend_schema(responses=answers.MessageSerializer(many=True))
    def get(self, request: Request, **_ids: Any) -> Response:
        """Listing does not mark the client's messages as read; replying does."""
        return self.listing(
            self.read("messages").messages.select_related("author"), answers.MessageSerializer
        )

    @extend_schema(request=bodies.TextSerializer, responses={201: answers.MessageSerializer})
    def post(self, request: Request, **_ids: Any) -> Response:
        message = conversation.send(self.case, **self.parse(bodies.TextSerializer), actor=self.actor)
        return Response(answers.MessageSerializer(message).data, 201)


class Reminders(CaseView):
    roles = {"GET": CASEWORKERS, "POST": CASEWORKERS}

    @extend_schema(responses=answers.ReminderSerializer(many=True))
    def get(self, request: Request, **_ids: Any) -> Response:
        return self.listing(self.read("notes").reminders.all(), answers.ReminderSerializer)

    @extend_schema(request=bodies.NewReminderSerializer, responses={201: answers.ReminderSerializer})
    def post(self, request: Request, **_ids: Any) -> Response:
        reminder = notes.remind(self.case, **self.parse(bodies.NewReminderSerializer), actor=self.actor)
        return Response(answers.ReminderSerializer(reminder).data, 201)


class ReminderDone(CaseView):
    roles = {"POST": CASEWORKERS}

    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, **_ids: Any) -> Response:
        notes.finish(self.child(self.case.reminders), actor=self.actor)
        return Response(status=204)


class Timeline(CaseView):
    roles = {"GET": CASEWORKERS}

    @extend_schema(responses=answers.EventSerializer(many=True))
    def get(self, request: Request, **_ids: Any) -> Response:
        case = self.read("timeline")
        client_changes.mark_seen(case, self.actor)
        events = timeline.events(self.paginate_queryset(timeline.entries(case)) or [])
        return self.get_paginated_response(answers.EventSerializer(events, many=True).data)
