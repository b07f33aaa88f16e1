"""What the API accepts."""

from django.conf import settings
from rest_framework import serializers as s

from cases.casework import filters
from cases.casework.client_urls import DECISIONS, MAX_ADDRESSES
from cases.casework.notes import MAX_LINE, MAX_TEXT
from cases.identity import photos
from cases.models import CaseState, ConsentKind
from cases.models.case import AgeBasis, CheckMethod
from cases.models.contact import WayToReach

# More people than any organisation puts on one case.
MAX_ASSIGNEES = 100
_REACH = "Writes the first line of `contact`. `none` is “Do not contact me”."


class CaseQuerySerializer(s.Serializer):
    q = s.CharField(
        source="text", required=False, max_length=MAX_LINE, help_text="Part of a name or reference."
    )
    state = s.ChoiceField([*CaseState.values, *filters.STATE_GROUPS], required=False)
    need = s.ChoiceField(list(filters.NEEDS), required=False)
    mine = s.BooleanField(required=False)


class NewCaseSerializer(s.Serializer):
    display_name = s.CharField(max_length=MAX_LINE)
    adult = s.BooleanField()
    consents = s.ListField(
        child=s.ChoiceField(ConsentKind.choices), default=list, max_length=2 * len(ConsentKind)
    )
    language = s.ChoiceField(settings.LANGUAGES, default=settings.LANGUAGE_CODE)
    contact = s.CharField(required=False, allow_blank=True, max_length=MAX_TEXT)
    reach = s.ChoiceField(WayToReach.values, required=False, help_text=_REACH)
    urgent = s.BooleanField(required=False)
    age_in_doubt = s.BooleanField(required=False, help_text="Some images may be from before the age of 18.")


class CaseChangeSerializer(s.Serializer):
    display_name = s.CharField(required=False, max_length=MAX_LINE)
    contact = s.CharField(required=False, allow_blank=True, max_length=MAX_TEXT)
    reach = s.ChoiceField(WayToReach.values, required=False, help_text=_REACH)
    language = s.ChoiceField(settings.LANGUAGES, required=False)
    # Null leaves a flag as it is. A form post that omitted it would otherwise clear it.
    urgent = s.BooleanField(required=False, allow_null=True)
    look_alike = s.BooleanField(required=False, allow_null=True)
    age_in_doubt = s.BooleanField(required=False, allow_null=True)


class WithdrawalSerializer(s.Serializer):
    erase = s.BooleanField(default=False)


class AssignmentSerializer(s.Serializer):
    assignees = s.ListField(child=s.UUIDField(), max_length=MAX_ASSIGNEES)


class LegalHoldSerializer(s.Serializer):
    held = s.BooleanField()


class ExportQuerySerializer(s.Serializer):
    notes = s.BooleanField(default=False, help_text="Also include staff’s notes.")


class PhotoUploadSerializer(s.Serializer):
    file = s.FileField()


class _PhotosSerializer(s.Serializer):
    photos = s.ListField(
        child=s.UUIDField(),
        source="photo_ids",
        required=False,
        max_length=photos.MAX_PHOTOS,
        help_text="Only these photos. Leave it out for all that are waiting.",
    )


class ApprovalSerializer(_PhotosSerializer):
    without_photos = s.BooleanField(default=False, help_text="Approve the search for copies and terms alone.")


class IdentityCheckSerializer(_PhotosSerializer):
    method = s.ChoiceField(CheckMethod.choices)
    age_basis = s.ChoiceField(AgeBasis.choices, required=False)


class NewConsentSerializer(s.Serializer):
    kind = s.ChoiceField(ConsentKind.choices)


class SignatureSerializer(s.Serializer):
    signed_name = s.CharField(max_length=MAX_LINE)


class TextSerializer(s.Serializer):
    text = s.CharField(max_length=MAX_TEXT)


class NewReminderSerializer(s.Serializer):
    text = s.CharField(max_length=MAX_LINE)
    due_on = s.DateField()


class AddressDecisionSerializer(s.Serializer):
    addresses = s.ListField(child=s.UUIDField(), allow_empty=False, max_length=MAX_ADDRESSES)
    decision = s.ChoiceField(list(DECISIONS))


class ReferralSerializer(s.Serializer):
    hotline = s.CharField(max_length=MAX_LINE)
    reference = s.CharField(max_length=MAX_LINE, allow_blank=True, default="")


class AgeEvidenceSerializer(s.Serializer):
    age_evidence = s.CharField(max_length=MAX_TEXT)


class TermSerializer(s.Serializer):
    text = s.CharField(max_length=1000)
    search = s.BooleanField(default=False)


class TermsSerializer(s.Serializer):
    terms = TermSerializer(many=True, max_length=1000)  # type: ignore[call-arg]


class TermIdsSerializer(s.Serializer):
    terms = s.ListField(child=s.IntegerField(min_value=0, max_value=2**62), min_length=1, max_length=1000)
