from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from cases.models import ConsentKind
from takedowns.ledgers import uploads
from takedowns.ledgers.reading.columns import LedgerField
from takedowns.ledgers.reading.dates import DateOrder
from takedowns.ledgers.reading.lines import LedgerLine, LineUse
from takedowns.ledgers.writing.batches import ADDED
from takedowns.models import Ledger, LedgerState
from takedowns.models.ledgers import FOLLOW_UPS_A_DAY


def _one_of(values: list[str]) -> str:
    return f"One of {', '.join(f'`{value}`' for value in values)}."


def _columns(**options: Any) -> serializers.DictField:
    return serializers.DictField(
        child=serializers.ChoiceField(LedgerField.values, allow_null=True, allow_blank=True),
        help_text="What each heading stands for. A column with null is not used.",
        **options,
    )


class LedgerRemarkSerializer(serializers.Serializer[Any]):
    code = serializers.CharField()
    detail = serializers.CharField()
    text = serializers.CharField(help_text="The cell, or the other client, that it is about.")


class LedgerLineSerializer(serializers.Serializer[Any]):
    """One row of the file."""

    row = serializers.CharField()
    outcome = serializers.CharField(help_text=_one_of(LineUse.values))
    client = serializers.CharField()
    old_number = serializers.CharField()
    page_url = serializers.CharField()
    media_url = serializers.CharField()
    more = serializers.ListField(
        child=serializers.ListField(child=serializers.CharField()),
        help_text="The row's further addresses, as pairs of page and file.",
    )
    recipients = serializers.ListField(child=serializers.CharField())
    sent_on = serializers.ListField(child=serializers.DateField(allow_null=True))
    result = serializers.CharField(help_text="What the row's outcome was understood as.")
    removed_on = serializers.DateField(allow_null=True)
    consent = serializers.CharField(help_text="A date, `yes`, `no` or nothing.")
    case_state = serializers.CharField(help_text="`open`, `paused`, `closed`, `withdrawn` or nothing.")
    may_be_minor = serializers.BooleanField()
    note = serializers.CharField()
    known = serializers.BooleanField(help_text="An earlier import brought it.")
    remarks = LedgerRemarkSerializer(many=True)
    text = serializers.CharField(help_text="What stood in a row that is not used in full.")

    def to_representation(self, line: LedgerLine) -> dict[str, Any]:
        """By hand, since going field by field would take longer than reading the file."""
        (page_url, media_url), *more = line.addresses or [["", ""]]
        return {
            "row": line.row,
            "outcome": line.use,
            "client": line.name,
            "old_number": line.number,
            "page_url": page_url,
            "media_url": media_url,
            "more": more,
            "recipients": line.recipients,
            "sent_on": [day or None for day in line.sent],
            "result": line.result,
            "removed_on": line.removed_on or None,
            "consent": line.consent,
            "case_state": line.status,
            "may_be_minor": line.minor,
            "note": line.note,
            "known": line.known,
            "remarks": line.explained,
            "text": line.text,
        }


class LedgerSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    state = serializers.CharField(help_text=_one_of(LedgerState.values))
    created_at = serializers.DateTimeField()
    expires_at = serializers.DateTimeField(
        allow_null=True, help_text="When the file is destroyed at the latest."
    )
    clients = serializers.IntegerField(source="counts.clients", help_text="In the file, new or not.")
    findings = serializers.IntegerField(source="counts.findings", help_text="In the file, new or not.")
    counts = serializers.DictField(
        child=serializers.IntegerField(), help_text="All that the preview counted."
    )
    percent = serializers.IntegerField()
    failed = serializers.SerializerMethodField(
        help_text="Its job is a dead letter, which an admin can retry."
    )
    added = serializers.SerializerMethodField(help_text=f"So far: {', '.join(ADDED)}.")

    def get_failed(self, ledger: Ledger) -> bool:
        return uploads.has_failed(ledger)

    def get_added(self, ledger: Ledger) -> dict[str, int]:
        return dict.fromkeys(ADDED, 0) | ledger.added


class LedgerPreviewSerializer(LedgerSerializer):
    columns = _columns(source="layout.columns")
    hidden_sheets = serializers.ListField(
        source="layout.hidden_sheets", child=serializers.CharField(), help_text="These are not read."
    )
    lines = serializers.SerializerMethodField(help_text="One for each row that is not blank.")

    @extend_schema_field(LedgerLineSerializer(many=True))
    def get_lines(self, _ledger: Ledger) -> list[dict[str, Any]]:
        return list(map(LedgerLineSerializer().to_representation, self.context["lines"]))


class LedgerColumnsSerializer(serializers.Serializer[Any]):
    columns = _columns(default=dict)
    date_order = serializers.ChoiceField(
        DateOrder.values,
        required=False,
        allow_blank=True,
        help_text="For dates that the file does not settle.",
    )

    def validate_columns(self, columns: dict[str, str | None]) -> dict[str, str | None]:
        return {heading: field or None for heading, field in columns.items()}


class LedgerAnswerSerializer(LedgerColumnsSerializer):
    adult = serializers.BooleanField(help_text="Every client in it is an adult.")
    consents = serializers.ListField(
        child=serializers.ChoiceField(ConsentKind.choices), help_text="What the ledger's consent covers."
    )
    may_be_minor = serializers.ListField(
        child=serializers.IntegerField(min_value=0),
        help_text="Places in `lines`, from 0, to stop besides those that the file marks. It may be [].",
    )
    follow_ups_a_day = serializers.IntegerField(
        min_value=1, max_value=uploads.MAX_FOLLOW_UPS_A_DAY, default=FOLLOW_UPS_A_DAY
    )
