"""Moving in."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from cases.forms.shared import Text
from cases.models import ConsentKind
from protection.web.editing import EditForm
from takedowns.ledgers import uploads
from takedowns.ledgers.previews import LedgerLayout
from takedowns.ledgers.reading.columns import LedgerField
from takedowns.ledgers.reading.dates import DateOrder
from takedowns.ledgers.reading.lines import LedgerLine
from takedowns.models.ledgers import FOLLOW_UPS_A_DAY

NONE = "none"
_ROWS = re.compile(r"(?:(.+)!)?(\d{1,7})(?:\s*[-~ー–〜]\s*(\d{1,7}))?")


class LedgerUploadForm(forms.Form):
    file = forms.FileField(
        label=_("The ledger"),
        help_text=_("CSV or xlsx, up to 60 MB and 150,000 rows. A large file takes a minute to read."),
        widget=forms.FileInput({"accept": ".csv,.tsv,.txt,.xlsx"}),
    )

    def content(self) -> bytes:
        return self.cleaned_data["file"].read(uploads.MAX_BYTES + 1)


class LedgerColumnsForm(EditForm):
    def __init__(self, *args: Any, layout: LedgerLayout) -> None:
        super().__init__(*args)
        self._headings = {f"column-{place}": heading for place, heading in enumerate(layout.columns)}
        for name, heading in self._headings.items():
            self.fields[name] = forms.ChoiceField(
                label=heading,
                help_text=layout.examples[heading],
                choices=[("", _("Not used")), *LedgerField.choices],
                initial=layout.columns[heading],
                required=False,
            )
        self.fields["date_order"] = forms.ChoiceField(
            label=_("Order of dates"),
            help_text=_("Only for dates that can be read in several ways."),
            choices=[("", _("As the file’s other dates show")), *DateOrder.choices],
            initial=layout.date_order,
            required=False,
        )

    def columns(self) -> dict[str, str | None]:
        return {heading: self.cleaned_data[name] or None for name, heading in self._headings.items()}


class LedgerAnswerForm(forms.Form):
    consents = forms.MultipleChoiceField(
        label=_("What did these clients consent to?"),
        # Ticking nothing by mistake would pause every case, and no second import undoes that.
        choices=[*ConsentKind.choices, (NONE, _("Nothing: import all of it as history only"))],
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": _("Please choose an answer.")},
    )
    may_be_minor = Text(
        label=_("Other rows that may show a minor"),
        help_text=_(
            "Row numbers, such as 12, 30-35. Like those that the file marks, they are stopped in every case, "
            "and any stored copies are purged or sealed."
        ),
        rows=1,
        required=False,
    )
    follow_ups_a_day = forms.IntegerField(
        label=_("Overdue follow-ups a day, for the whole office"),
        min_value=1,
        max_value=uploads.MAX_FOLLOW_UPS_A_DAY,
        initial=FOLLOW_UPS_A_DAY,
    )
    adult = forms.BooleanField(label=_("Every client in this ledger is now 18 or over"))
    shown = forms.CharField(widget=forms.HiddenInput)

    def __init__(self, *args: Any, lines: Sequence[LedgerLine], layout: LedgerLayout, shown: str) -> None:
        super().__init__(*args)
        self._lines, self.fields["shown"].initial = lines, shown
        self.fields["consents"].help_text = (
            _("It counts from each client’s date of consent.")
            if layout.has_consent
            else _("No column has a date of consent, so what you tick counts for every client, from today.")
        )

    def clean_consents(self) -> list[str]:
        ticked = self.cleaned_data["consents"]
        if NONE in ticked and len(ticked) > 1:
            raise forms.ValidationError(_("Tick either the consents, or “Nothing”."))
        return [kind for kind in ticked if kind != NONE]

    def clean_may_be_minor(self) -> list[int]:
        typed = filter(None, map(str.strip, re.split("[,、\n]", _plain(self.cleaned_data["may_be_minor"]))))
        return sorted({place for rows in typed for place in self._places(rows)})

    def _places(self, rows: str) -> list[int]:
        places = []
        if found := _ROWS.fullmatch(rows):
            wanted = range(int(found[2]), int(found[3] or found[2]) + 1)
            for place, line in enumerate(self._lines):
                sheet, _mark, number = line.row.rpartition("!")
                if int(number) in wanted and _plain(sheet) == (found[1] or "") and line.can_be_marked:
                    places.append(place)
        if not places:
            text = _("“%(text)s” is not a row of this ledger. Write it as the preview’s first column does.")
            raise forms.ValidationError(text % {"text": rows[:60]})
        return places


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text)
