"""The forms of the inbox."""

from django import forms
from django.utils.translation import gettext_lazy as _

from cases.forms.shared import Line, Text
from takedowns.inbox import answering
from takedowns.models import MailKind


class MailKindForm(forms.Form):
    kind = forms.TypedChoiceField(choices=MailKind.choices, coerce=MailKind)


class AnswerForm(forms.Form):
    text = Text(label=_("Your answer"), rows=6, max_length=answering.MAX_CHARACTERS)


class RefileForm(forms.Form):
    reference = Line(label=_("The notice’s reference"))
