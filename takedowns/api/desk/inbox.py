"""Mail from recipients, and answers to it."""

from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from protection.audit import listings
from takedowns import access
from takedowns.api.base import CaseworkView, UploadSerializer
from takedowns.inbox import answering, listing, receiving, triage
from takedowns.models import Mail, MailAnswer, MailKind


class MailReceiptSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    kind = serializers.CharField(help_text=", ".join(MailKind.values))
    notice = serializers.UUIDField(allow_null=True, help_text="Null if it matches none that you may see.")


class MailSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField(source="mail.pk")
    kind = serializers.CharField(source="mail.kind", help_text=", ".join(MailKind.values))
    notice = serializers.UUIDField(source="mail.notice_id", allow_null=True)
    case = serializers.UUIDField(source="mail.case_id", allow_null=True)
    received_at = serializers.DateTimeField(source="mail.received_at")
    cleared_at = serializers.DateTimeField(source="mail.cleared_at", allow_null=True)
    expires_at = serializers.DateTimeField(source="mail.expires_at", allow_null=True)
    sender = serializers.CharField(source="content.sender")
    subject = serializers.CharField(source="content.subject")


class MailAnswerSerializer(serializers.ModelSerializer[MailAnswer]):
    to = serializers.CharField(read_only=True)
    text = serializers.CharField(max_length=answering.MAX_CHARACTERS)
    state = serializers.CharField(read_only=True, help_text="queued, sending, sent, uncertain or failed.")

    class Meta:
        model = MailAnswer
        read_only_fields = ["id", "created_at"]
        fields = [*read_only_fields, "state", "to", "text"]


class WholeMailSerializer(MailSerializer):
    text = serializers.CharField(source="content.text")
    attachments = serializers.ListField(source="content.attachments", child=serializers.CharField())
    cut = serializers.BooleanField(source="content.cut", help_text="It passed a limit, so text is missing.")
    hidden = serializers.BooleanField(
        source="is_hidden", help_text="It concerns an item that may show a minor."
    )
    answers = MailAnswerSerializer(many=True)


class MailChangeSerializer(serializers.Serializer[Any]):
    notice = serializers.UUIDField(
        required=False, allow_null=True, help_text="Files it there, or under none."
    )
    kind = serializers.ChoiceField(
        MailKind.choices, required=False, help_text="Marks it as done, as this kind."
    )


class MailFilterSerializer(serializers.Serializer[Any]):
    show = serializers.ChoiceField(listing.Tray.choices, required=False)
    notice = serializers.UUIDField(required=False)


def _whole(mail: Mail) -> Response:
    return Response(WholeMailSerializer(listing.shown([mail], with_text=True)[0]).data)


class Inbox(CaseworkView):
    @extend_schema(parameters=[MailFilterSerializer], responses=MailSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Mail that matches no notice is listed for supervisors only."""
        chosen = self.query(MailFilterSerializer)
        rows = (
            listing.in_tray(self.actor, chosen["show"])
            if "show" in chosen
            else Mail.objects.visible_to(self.actor)
        )
        page = (
            self.paginate_queryset(rows.filter(notice=chosen["notice"]) if "notice" in chosen else rows) or []
        )
        listings.record("inbox.listed", [mail.case_id for mail in page if mail.case_id], actor=self.actor)
        return self.get_paginated_response(MailSerializer(listing.shown(page), many=True).data)

    @extend_schema(request={"multipart/form-data": UploadSerializer}, responses={201: MailReceiptSerializer})
    def post(self, request: Request) -> Response:
        """One mail, as an .eml file. One that was taken before is not taken again."""
        saved = self.parse(UploadSerializer)["file"].read(receiving.MAX_BYTES + 1)
        mail = receiving.take(saved, actor=self.actor)
        is_theirs = Mail.objects.visible_to(self.actor).filter(pk=mail.pk).exists()
        return Response(
            {"id": mail.pk, "kind": mail.kind, "notice": mail.notice_id if is_theirs else None}, 201
        )


class OneMail(CaseworkView):
    @extend_schema(responses=WholeMailSerializer)
    def get(self, request: Request, mail_id: UUID) -> Response:
        return _whole(triage.read(self.actor, mail_id))

    @extend_schema(request=MailChangeSerializer, responses=WholeMailSerializer)
    def patch(self, request: Request, mail_id: UUID) -> Response:
        """Agrees with its kind, or corrects its kind or its notice."""
        mail, body = triage.read(self.actor, mail_id), self.parse(MailChangeSerializer)
        notice = access.notice_for(self.actor, body["notice"]) if body.get("notice") else None
        if notice:
            mail = triage.refile(mail, notice, actor=self.actor)
        if "kind" in body:
            mail = triage.clear(mail, MailKind(body["kind"]), actor=self.actor)
        if "notice" in body and notice is None:  # last, since a caseworker then no longer reaches it
            mail = triage.refile(mail, None, actor=self.actor)
        return _whole(mail)


class AnswerMail(CaseworkView):
    @extend_schema(request=MailAnswerSerializer, responses={201: MailAnswerSerializer})
    def post(self, request: Request, mail_id: UUID) -> Response:
        """Queues it, to a confirmed address only."""
        mail, body = triage.mail_for(self.actor, mail_id), self.parse(MailAnswerSerializer)
        return Response(
            MailAnswerSerializer(answering.answer(mail, body["text"], actor=self.actor)).data, 201
        )
