"""What the API answers with."""

from rest_framework import serializers as s

from cases import minors
from cases.models import CaseState, ConsentKind, LongActionKind, MinorStop, PhotoState, Sensitivity, TermState
from cases.models.contact import WayToReach


class CaseStateSerializer(s.Serializer):
    id = s.UUIDField()
    reference = s.CharField()
    state = s.ChoiceField(CaseState.choices)


class CaseworkerSerializer(s.Serializer):
    id = s.UUIDField()
    username = s.CharField()


class CaseRowSerializer(CaseStateSerializer):
    display_name = s.CharField()
    language = s.CharField()
    urgent = s.BooleanField()
    assignees = CaseworkerSerializer(many=True)
    created_at = s.DateTimeField()


class CaseSerializer(CaseRowSerializer):
    contact = s.CharField()
    reach = s.ChoiceField(WayToReach.values, source="safe_contact.reach")
    may_be_contacted = s.BooleanField()
    story = s.CharField()
    searching = s.BooleanField(source="is_searchable")
    sensitivity = s.ChoiceField(Sensitivity.choices)
    look_alike = s.BooleanField()
    age_in_doubt = s.BooleanField()
    legal_hold = s.BooleanField()
    verified_at = s.DateTimeField(allow_null=True)
    approved_at = s.DateTimeField(allow_null=True)
    ended_at = s.DateTimeField(allow_null=True)
    copy_requested_at = s.DateTimeField(allow_null=True)
    erasure_requested_at = s.DateTimeField(allow_null=True)
    client_change = s.CharField(help_text="What the client last changed, until the timeline has been read.")


class ReceiptSerializer(s.Serializer):
    code = s.CharField()


class SearchedTermSerializer(s.Serializer):
    id = s.IntegerField()
    text = s.CharField()
    state = s.ChoiceField(TermState.choices)


class PhotoSerializer(s.Serializer):
    id = s.UUIDField()
    state = s.ChoiceField(PhotoState.choices)
    reason = s.CharField(help_text="A code. It is empty unless the photo was rejected.")
    reason_text = s.CharField(source="get_reason_display")
    verified = s.BooleanField(source="is_verified")
    approved = s.BooleanField(source="is_approved")
    from_candidate = s.BooleanField()
    view = s.CharField(help_text="`front`, `left` or `right`. It is empty until the photo has been checked.")


class SupervisedPhotoSerializer(PhotoSerializer):
    concern = s.CharField(required=False, help_text="Given to supervisors only.")


class ConsentSerializer(s.Serializer):
    kind = s.ChoiceField(ConsentKind.choices)
    in_force = s.BooleanField(source="is_in_force")
    text = s.CharField(source="wording.text")
    version = s.IntegerField(source="wording.version")
    language = s.CharField(source="wording.language")
    given_at = s.DateTimeField()
    expires_at = s.DateTimeField()
    ended_at = s.DateTimeField(allow_null=True)
    ending = s.CharField()


class AuthoritySerializer(s.Serializer):
    signed_name = s.CharField()
    signed_at = s.DateTimeField()
    text = s.CharField(source="wording.text")


class NoteSerializer(s.Serializer):
    id = s.UUIDField()
    author = CaseworkerSerializer()
    text = s.CharField()
    created_at = s.DateTimeField()


class MessageSerializer(NoteSerializer):
    author = CaseworkerSerializer(allow_null=True, help_text="Null when the client wrote it.")
    read_at = s.DateTimeField(allow_null=True)


class ReminderSerializer(s.Serializer):
    id = s.UUIDField()
    text = s.CharField()
    due_on = s.DateField()
    done_at = s.DateTimeField(allow_null=True)


class TimelineEntrySerializer(s.Serializer):
    at = s.DateTimeField()
    action = s.CharField()
    text = s.CharField()
    actor = s.CharField()


class AddressSerializer(s.Serializer):
    id = s.UUIDField()
    url = s.CharField()
    added_at = s.DateTimeField()


class MinorStopSerializer(s.Serializer):
    id = s.UUIDField()
    urls = s.SerializerMethodField(help_text="The item’s addresses, in the order in which they were found.")
    pages = s.SerializerMethodField(help_text="Pages that show it. They are not stopped.")
    purge = s.BooleanField()
    stopped_at = s.DateTimeField()
    searched_at = s.DateTimeField(allow_null=True, help_text="Null while copies are still being looked for.")
    hotline = s.CharField()
    hotline_reference = s.CharField()
    referred_at = s.DateTimeField(allow_null=True)
    unreported = s.IntegerField(help_text="How many addresses were found after the report.")
    age_evidence = s.CharField()
    lifted_at = s.DateTimeField(allow_null=True)

    def get_urls(self, stop: MinorStop) -> list[str]:
        return minors.hotline_list(stop, self.context["request"].user)

    def get_pages(self, stop: MinorStop) -> list[str]:
        return stop.pages or []


class LongActionSerializer(s.Serializer):
    kind = s.ChoiceField(LongActionKind.choices)
    total = s.IntegerField()
    done = s.IntegerField()
    held = s.BooleanField(source="is_held", help_text="It goes on only if the case is resumed.")
    started_at = s.DateTimeField()
