from dataclasses import fields

from django import forms
from django.utils.translation import gettext_lazy as _

from matching.crawl.models import Skill
from matching.crawl.skills.sandbox import MAX_CODE_LENGTH
from matching.crawl.sources import approvals
from protection.web.editing import EditForm


def _reason_field() -> forms.CharField:
    return forms.CharField(
        label=_("Why should it be searched?"),
        help_text=_("Do not name a client or a case: this text is not encrypted."),
        max_length=approvals.MAX_REASON_LENGTH,
        widget=forms.Textarea({"rows": 2}),
    )


class TermsForm(EditForm):
    requests_per_second = forms.FloatField(
        label=_("Requests per second"),
        help_text=_("1 is polite for most sites. A faster crawler is more likely to be blocked."),
        initial=approvals.DEFAULT_TERMS.requests_per_second,
        min_value=approvals.MIN_RATE,
        max_value=approvals.MAX_RATE,
    )
    revisit_hours = forms.IntegerField(
        label=_("Hours between passes"),
        initial=approvals.DEFAULT_TERMS.revisit_hours,
        min_value=1,
        max_value=approvals.MAX_REVISIT_HOURS,
    )
    within_path = forms.BooleanField(
        label=_("Stay inside the folder of the address"),
        help_text=_("For one blog or board on a host that many people share."),
        required=False,
    )
    max_pages = forms.IntegerField(
        label=_("Page limit"),
        initial=approvals.DEFAULT_TERMS.max_pages,
        min_value=1,
        max_value=approvals.MAX_PAGES,
    )
    cookie = forms.CharField(
        label=_("Cookie for an entry screen (optional)"),
        help_text=_("What the site sets when a visitor presses “Enter”, such as age_ok=1."),
        required=False,
        max_length=300,
    )
    robots_override_reason = forms.CharField(
        label=_("Reason for overriding robots.txt (optional)"),
        help_text=_("While this is empty, robots.txt is obeyed. An override is recorded in the audit log."),
        required=False,
        max_length=approvals.MAX_REASON_LENGTH,
        widget=forms.Textarea({"rows": 2}),
    )

    def terms(self) -> approvals.Terms:
        names = {field.name for field in fields(approvals.Terms)}
        return approvals.Terms(**{name: value for name, value in self.cleaned_data.items() if name in names})


class SourceForm(TermsForm):
    url = forms.CharField(
        label=_("Web address"), help_text=_("The crawl starts here and stays on this site.")
    )
    reason = _reason_field()
    max_pages = cookie = robots_override_reason = None  # type: ignore[assignment]
    field_order = ["url", "reason"]


class ImportForm(forms.Form):
    file = forms.FileField(
        label=_("List of sites"),
        help_text=_("Text with one address per line, or CSV or xlsx with the columns url, reason and rate."),
    )
    reason = _reason_field()


class SkillForm(forms.Form):
    language = forms.ChoiceField(
        label=_("Written as"), choices=Skill.Language, initial=Skill.Language.CSS, widget=forms.RadioSelect
    )
    code = forms.CharField(
        label=_("Code"),
        max_length=MAX_CODE_LENGTH,
        widget=forms.Textarea({"rows": 10, "class": "code", "spellcheck": "false"}),
    )
    page_url = forms.CharField(label=_("Page to try it on"))


class ProposalsForm(forms.Form):
    """Its `chosen` are the names of sites. Only an approval needs the reason."""

    reason = _reason_field()
    reason.widget.attrs["autofocus"] = True  # when its dialog opens


class FilterForm(forms.Form):
    SHOWN = [("", _("All")), ("attention", _("Needs attention")), *approvals.State.choices]

    q = forms.CharField(label=_("Address or reason"), required=False, max_length=200)
    show = forms.ChoiceField(label=_("Show"), required=False, choices=SHOWN, widget=forms.HiddenInput)
