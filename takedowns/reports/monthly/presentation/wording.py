"""What the page and the files say beside the figures."""

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _

from takedowns.reports.monthly import figures
from takedowns.reports.monthly.report import MonthAmended, MonthlyReport


def standing(report: MonthlyReport) -> str:
    if report.is_frozen:
        text = _("These figures are frozen. Erasing a case does not change them.")
    else:
        text = _("Provisional, as of %(time)s. A month’s figures can change until it is over and frozen.")
        text %= {"time": f"{timezone.localtime(report.made_at):%Y-%m-%d %H:%M}"}
    if report.is_amended:
        text += "\n" + _("They were amended by an import of earlier records.")
    return text


def changes(amendment: MonthAmended) -> str:
    return " / ".join(f"{figures.LABELS[name]} {number:+,}" for name, number in amendment.changes.items())


def definitions() -> list[str]:
    return [
        _(
            "A person is new when their intake is accepted or staff register them, and active in every "
            "month in which their case is open. Closed includes withdrawals. Intakes that were not accepted "
            "are left out. Over several months, each person counts once."
        ),
        _("Kinds of harm count the active clients. One person can have several kinds."),
        _(
            "First response is the time from a request on the form until staff accepted it or wrote to the "
            "person, nights and holidays included. Those still waiting are not in the median. Clients whom "
            "staff registered or imported are left out."
        ),
        _(
            "A finding is one web address. Each outcome counts in the month in which it happened, at most "
            "once a month, so an address that came back can be removed again."
        ),
        _(
            "Removed means that two checks, at least a day apart, found it gone, or that imported records "
            "say so. A removal or a notice that is confirmed only after its month was frozen counts in the "
            "next."
        ),
        _("Months are calendar months in the time zone %(zone)s.") % {"zone": settings.TIME_ZONE},
    ]
