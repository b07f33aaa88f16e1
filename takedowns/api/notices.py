from typing import Any
from uuid import UUID

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from cases.access import case_for
from protection.audit import chain as audit
from protection.documents.tables import MAX_ROWS
from takedowns.access import notice_for
from takedowns.api.base import MAX_NOTE_CHARACTERS, CaseworkView, binary, whole_list
from takedowns.findings import listing
from takedowns.models import Event, EventKind, Notice, Recipient
from takedowns.notices import correspondence, drafts, escalation, exports, mail_faults, mailing, preview
from takedowns.notices.batches import approval
from takedowns.routes.route import Signer


class NoticeSerializer(serializers.ModelSerializer[Notice]):
    host = serializers.CharField()
    form_url = serializers.CharField()

    class Meta:
        model = Notice
        fields = [
            *("id", "case", "reference", "state", "route", "language", "signer", "recipient", "host", "step"),
            *("follows", "created_at", "approved_at", "sent_at", "deadline_at", "remind_at", "form_url"),
            "bounced_at",
        ]


class LackSerializer(serializers.Serializer[Any]):
    code = serializers.CharField()
    text = serializers.CharField()


class FormFieldSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    value = serializers.CharField()


class ReviewSerializer(serializers.Serializer[Any]):
    findings = serializers.ListField(child=serializers.UUIDField(), source="finding_ids")
    parts = serializers.DictField()
    missing = LackSerializer(many=True)
    warnings = serializers.ListField(child=serializers.CharField(), source="cautions")
    recipient_learns = serializers.ListField(child=serializers.CharField())
    uploader_learns = serializers.CharField()
    form_fields = FormFieldSerializer(many=True)
    digest = serializers.CharField(
        source="letter.digest", allow_null=True, help_text="Of the words as they stand."
    )


class NoticeDetailSerializer(NoticeSerializer, ReviewSerializer):
    class Meta(NoticeSerializer.Meta):
        fields = [*NoticeSerializer.Meta.fields, *ReviewSerializer._declared_fields]

    def to_representation(self, notice: Notice) -> dict[str, Any]:
        return {**NoticeSerializer(notice).data, **ReviewSerializer(preview.of(notice)).data}


class NoticeChangeSerializer(serializers.Serializer[Any]):
    route = serializers.CharField(required=False, help_text="Suggested if it is left out.")
    language = serializers.CharField(required=False)
    signer = serializers.ChoiceField(Signer.values, required=False)
    recipient = serializers.PrimaryKeyRelatedField(
        queryset=Recipient.objects.all(), pk_field=serializers.UUIDField(), required=False, allow_null=True
    )
    parts = serializers.DictField(source="answers", required=False, help_text="By key: see routes/.")


class NewNoticeSerializer(NoticeChangeSerializer):
    findings = serializers.ListField(child=serializers.UUIDField(), min_length=1, max_length=MAX_ROWS)


class EventSerializer(serializers.ModelSerializer[Event]):
    note = serializers.CharField(max_length=MAX_NOTE_CHARACTERS, allow_blank=True, default="")

    class Meta:
        model = Event
        fields = ["kind", "at", "note", "by"]
        read_only_fields = ["by"]

    def to_representation(self, event: Event) -> dict[str, Any]:
        data = super().to_representation(event)
        if event.kind == EventKind.MAIL_FAILED:
            fault = mail_faults.read(event.note)
            data["note"] = f"{fault.cause.label} {fault.reply}".strip()
        return data


class BulkApprovalSerializer(serializers.Serializer[Any]):
    notices = serializers.ListField(
        child=serializers.UUIDField(), source="notice_ids", max_length=approval.MAX_NOTICES
    )
    send = serializers.BooleanField(default=False)
    seen = serializers.DictField(
        child=serializers.CharField(), required=False, help_text="Each notice's digest, by id."
    )

    def validate_seen(self, seen: dict[str, str]) -> dict[UUID, str]:
        return {serializers.UUIDField().run_validation(key): digest for key, digest in seen.items()}


class ApprovalResultSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField(source="notice.pk")
    state = serializers.CharField(source="notice.state")
    missing = serializers.ListField(child=serializers.CharField())
    detail = serializers.CharField()


def _answer(notice: Notice, status: int = 200) -> Response:
    return Response(NoticeDetailSerializer(notice).data, status)


class Notices(CaseworkView):
    @extend_schema(request=NewNoticeSerializer, responses={201: NoticeDetailSerializer})
    def post(self, request: Request) -> Response:
        body = self.parse(NewNoticeSerializer)
        return _answer(drafts.draft(body.pop("findings"), drafts.Choices(**body), actor=self.actor), 201)


class CaseNotices(CaseworkView):
    @extend_schema(responses=NoticeSerializer(many=True))
    def get(self, request: Request, case_id: UUID) -> Response:
        case = case_for(self.actor, case_id)
        audit.record("notices.viewed", actor=self.actor, case_id=case.pk)
        return self.listing(listing.notices(case), NoticeSerializer)


class OneNotice(CaseworkView):
    @extend_schema(responses=NoticeDetailSerializer)
    def get(self, request: Request, notice_id: UUID) -> Response:
        notice = notice_for(self.actor, notice_id)
        audit.record("notice.viewed", actor=self.actor, case_id=notice.case_id, subject=notice)
        return _answer(notice)

    @extend_schema(request=NoticeChangeSerializer, responses=NoticeDetailSerializer)
    def patch(self, request: Request, notice_id: UUID) -> Response:
        """Changes a draft."""
        notice = notice_for(self.actor, notice_id)
        choices = drafts.Choices(**{"recipient": notice.recipient, **self.parse(NoticeChangeSerializer)})
        return _answer(drafts.edit(notice, choices, actor=self.actor))


class Approve(CaseworkView):
    @extend_schema(request=None, responses=NoticeDetailSerializer)
    def post(self, request: Request, notice_id: UUID) -> Response:
        """Refused, with the codes of what is `missing`, until the route's required parts are there."""
        return _answer(drafts.approve(notice_for(self.actor, notice_id), actor=self.actor))


class ApproveMany(CaseworkView):
    @extend_schema(
        request=BulkApprovalSerializer,
        responses=ApprovalResultSerializer(many=True),
        operation_id="notices_approve_many",
    )
    def post(self, request: Request) -> Response:
        """One that is not ready holds up no other."""
        results = approval.approve_all(**self.parse(BulkApprovalSerializer), actor=self.actor)
        return whole_list(results, ApprovalResultSerializer)


class Cancel(CaseworkView):
    @extend_schema(request=None, responses=NoticeDetailSerializer)
    def post(self, request: Request, notice_id: UUID) -> Response:
        return _answer(drafts.cancel(notice_for(self.actor, notice_id), actor=self.actor))


class DraftAgain(CaseworkView):
    @extend_schema(request=None, responses={201: NoticeDetailSerializer})
    def post(self, request: Request, notice_id: UUID) -> Response:
        """Cancels an unsent notice, and gives a new draft like it."""
        return _answer(drafts.draft_again(notice_for(self.actor, notice_id), actor=self.actor), 201)


class Send(CaseworkView):
    @extend_schema(request=None, responses={202: NoticeDetailSerializer})
    def post(self, request: Request, notice_id: UUID) -> Response:
        """Mails an approved notice, at most once."""
        return _answer(mailing.send(notice_for(self.actor, notice_id), actor=self.actor), 202)


class NextStep(CaseworkView):
    @extend_schema(request=None, responses=NoticeSerializer(many=True))
    def post(self, request: Request, notice_id: UUID) -> Response:
        """Drafts the step after a sent notice, or skips the step of a draft."""
        made = escalation.draft_next(notice_for(self.actor, notice_id), actor=self.actor)
        return whole_list(made, NoticeSerializer)


class Exhaust(CaseworkView):
    @extend_schema(request=None, responses=NoticeDetailSerializer)
    def post(self, request: Request, notice_id: UUID) -> Response:
        return _answer(escalation.exhaust(notice_for(self.actor, notice_id), actor=self.actor))


class Events(CaseworkView):
    @extend_schema(responses=EventSerializer(many=True))
    def get(self, request: Request, notice_id: UUID) -> Response:
        notice = notice_for(self.actor, notice_id)
        audit.record("notice.viewed", actor=self.actor, case_id=notice.case_id, subject=notice)
        return self.listing(notice.events.all(), EventSerializer)

    @extend_schema(request=EventSerializer, responses={201: NoticeDetailSerializer})
    def post(self, request: Request, notice_id: UUID) -> Response:
        """Records a sending by hand, a reply, a refusal or a counter-notice."""
        notice, body = notice_for(self.actor, notice_id), self.parse(EventSerializer)
        kind = EventKind(body["kind"])
        return _answer(
            correspondence.record(notice, kind, body["note"], body.get("at"), actor=self.actor), 201
        )


class Export(CaseworkView):
    @extend_schema(responses=binary(*exports.CONTENT_TYPES.values()))
    def get(self, request: Request, notice_id: UUID, kind: str) -> HttpResponse:
        """Marked as a draft until it is approved."""
        return exports.export(notice_for(self.actor, notice_id), kind, actor=self.actor).download()
