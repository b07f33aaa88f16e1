"""The report as a PDF and as a spreadsheet, in either language."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from django.utils import timezone, translation
from django.utils.translation import gettext as _

from protection.audit import chain as audit
from protection.documents import pdf, tables
from protection.organisation.models import Organisation
from protection.staff.models import Staff
from protection.web.downloads import Attachment
from takedowns.reports.monthly import figures, report
from takedowns.reports.monthly.figures import Figures, Topic
from takedowns.reports.monthly.months import Period
from takedowns.reports.monthly.presentation import wording
from takedowns.reports.monthly.report import MonthAmended, MonthlyReport

CONTENT_TYPES = {"pdf": pdf.CONTENT_TYPE, "xlsx": tables.XLSX_TYPE}


@dataclass(frozen=True)
class _Edition:
    report: MonthlyReport
    language: str
    hides_small: bool

    @property
    def organisation(self) -> str:
        return Organisation.current().in_language(self.language).name

    def hides(self, row: Figures, name: str) -> bool:
        return self.hides_small and report.is_small(name, row[name])

    def value(self, row: Figures, name: str) -> float | str | None:
        return f"<{report.SMALL_COUNT}" if self.hides(row, name) else row[name]

    def text(self, row: Figures, name: str) -> str:
        value = self.value(row, name)
        return value if isinstance(value, str) else figures.as_text(value)

    def shown(self, amendment: MonthAmended) -> MonthAmended:
        """Without a kind's small change, which may be all that the month has of it."""
        kept = {name: by for name, by in amendment.changes.items() if not self.hides(amendment.changes, name)}
        return replace(amendment, changes=kept)

    def notes(self) -> list[str]:
        hidden = _(
            "So that nobody can be recognised, a kind of harm with 1 to %(most)d people shows as <%(limit)d."
        )
        limits = {"most": report.SMALL_COUNT - 1, "limit": report.SMALL_COUNT}
        return [*wording.definitions(), *([hidden % limits] if self.hides_small else [])]


def _bars(edition: _Edition, topic: Topic) -> list[tuple[str, str, float | None]]:
    total = edition.report.total
    whole = total.get(topic.whole)
    return [
        (
            str(label),
            edition.text(total, name),
            (total[name] or 0) / whole if whole and not edition.hides(total, name) else None,
        )
        for name, label in topic.labels.items()
    ]


def _by_month(document: pdf.Document, edition: _Edition) -> None:
    for topic in figures.TOPICS:
        document.table(
            _("%(topic)s, by month") % {"topic": topic.title},
            [_("Month"), *map(str, topic.labels.values())],
            [
                [
                    f"{each.month}{' *' if each.amendments else ''}",
                    *(edition.text(each.figures, name) for name in topic.labels),
                ]
                for each in edition.report.months
            ],
        )


def _pdf(edition: _Edition) -> bytes:
    found = edition.report
    title = _("Monthly report: %(period)s") % {"period": found.title}
    document = pdf.Document(title, footer=found.title, language=edition.language)
    made = _("Made on %(day)s") % {"day": timezone.localdate(found.made_at).isoformat()}
    document.paragraph(
        "\n".join(filter(None, (edition.organisation, made, wording.standing(found)))), small=True
    )
    for topic in figures.TOPICS:
        document.heading(str(topic.title))
        document.bars(_bars(edition, topic))
    if len(found.shown) > 1:
        document.charts(
            _("By month, %(period)s") % {"period": found.charted_span},
            [(chart.title, chart.columns) for chart in found.charts],
        )
    if len(found.months) > 1:
        _by_month(document, edition)
    if found.amendments:
        document.heading(_("Amendments"))
    for amendment in found.amendments:
        line = _("* %(month)s, amended on %(day)s: %(changes)s") % {
            "month": report.in_words(amendment.month),
            "day": timezone.localdate(amendment.at).isoformat(),
            "changes": wording.changes(edition.shown(amendment)),
        }
        document.paragraph(line, small=True)
    document.heading(_("How these figures are counted"))
    for note in edition.notes():
        document.paragraph(note, small=True)
    return document.render()


def _xlsx(edition: _Edition) -> bytes:
    found = edition.report
    summary = [
        (topic.title, label, edition.value(found.total, name))
        for topic in figures.TOPICS
        for name, label in topic.labels.items()
    ]
    by_month = [
        (str(each.month), each.status, *(edition.value(each.figures, name) for name in figures.LABELS))
        for each in found.months
    ]
    amended = [
        (str(each.month), amendment.at, figures.LABELS[name], by)
        for each in found.months
        for amendment in each.amendments
        for name, by in edition.shown(amendment).changes.items()
    ]
    notes = filter(None, (edition.organisation, *wording.standing(found).splitlines(), *edition.notes()))
    sheets = [
        tables.Sheet(_("Totals"), [_("Topic"), _("Figure"), found.title], summary),
        tables.Sheet(_("By month"), [_("Month"), _("State"), *figures.LABELS.values()], by_month),
        tables.Sheet(_("Amendments"), [_("Month"), _("Amended on"), _("Figure"), _("Difference")], amended),
        tables.Sheet(_("About the figures"), [found.title], [[note] for note in notes]),
    ]
    return tables.to_xlsx(sheets)


_WRITERS: dict[str, Callable[[_Edition], bytes]] = {"pdf": _pdf, "xlsx": _xlsx}


def export(
    period: Period, kind: str, *, language: str = "", hide_small: bool = False, actor: Staff
) -> Attachment:
    """Without a language, in the reader's own."""
    language = language or translation.get_language()
    with translation.override(language):
        data = _WRITERS[kind](_Edition(report.read(period, actor=actor), language, hide_small))
    since, until = str(period.since), str(period.until)
    audit.record(
        "monthly_report.exported",
        actor=actor,
        since=since,
        until=until,
        kind=kind,
        language=language,
        hide_small=hide_small,
    )
    months = since if since == until else f"{since}-to-{until}"
    return Attachment(data, f"monthly-report-{months}-{language}.{kind}", CONTENT_TYPES[kind])
