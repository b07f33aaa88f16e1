import io
import uuid

import openpyxl
import pytest
from axe_playwright_python.base import AXE_SCRIPT
from pypdf import PdfReader

from protection.audit.models import Entry
from protection.core.refusals import Forbidden
from protection.organisation.models import Organisation
from protection.staff.signin import assurance
from takedowns.models import Finding
from takedowns.reports.monthly import harms
from takedowns.reports.monthly.amendments import amending
from takedowns.reports.monthly.months import Month, Period
from takedowns.reports.monthly.presentation import files
from tests.cases.builders import new_case
from tests.staff import api_as, portal_as
from tests.takedowns.builders import drafted, listed, recipient, sent

PAGE, API = "/reports/monthly/", "/api/v1/monthly-report/"
SPRING = "?since=2030-03&until=2030-04"


@pytest.fixture
def spring(at, supervisor, organisation):
    """Six clients in March. In May an import adds an address to April."""
    cases = [new_case(supervisor, name="Hidden Name") for _ in range(6)]
    for case in cases:
        harms.classify(
            case, ["threatened", "covert"] if case is cases[0] else ["threatened"], actor=supervisor
        )
    recipient(supervisor)
    sent(drafted(listed(cases[0], "https://board.test/1"), supervisor), supervisor)
    april = at("04-10")
    at("05-10")
    with amending([cases[1].pk], source=uuid.uuid4()):
        Finding.objects.filter(pk=listed(cases[1], "https://board.test/2")[0].pk).update(created_at=april)
    return cases


def pdf_text(answer):
    return "\n".join(page.extract_text() for page in PdfReader(io.BytesIO(answer.content)).pages)


def sheets(answer):
    return {sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook(io.BytesIO(answer.content))}


def test_the_page_opens_on_the_last_finished_month_and_shows_its_amendment(spring, supervisor):
    page = portal_as(supervisor).get(PAGE)
    assert page.context["report"].title == "April 2030"
    assert page.context["report"].charts[1].columns == [("Mar", 6), ("Apr", 6)]
    for words in ("These figures are frozen", "Amended by an import, 2030-05-10", "Brought by the client +1"):
        assert words in page.text


def test_an_office_in_its_first_month_sees_that_month_as_provisional(supervisor):
    page = portal_as(supervisor).get(PAGE)
    assert page.context["report"].title == "March 2030"
    assert "Provisional, as of 2030-03-01 09:00" in page.text


def test_a_fiscal_year_runs_from_april_and_stops_at_the_present(at):
    at("05-10")
    assert Period.fiscal_year(Month(2030, 3)) == Period(Month(2029, 4), Month(2030, 3))
    assert Period.fiscal_year(Month(2030, 4)) == Period(Month(2030, 4), Month(2030, 5))


def test_the_api_gives_the_period_and_each_month(spring, supervisor):
    answer = api_as(supervisor).get(API + SPRING).json()
    assert (answer["since"], answer["until"], answer["total"]["active"]) == ("2030-03", "2030-04", 6)
    march, april = answer["months"]
    assert (march["frozen"], march["figures"]["notices"], march["amendments"]) == (True, 1, [])
    assert april["amendments"][0]["changes"] == {"harm_posted": 1, "findings": 1, "brought": 1}


def test_the_spreadsheet_holds_numbers_and_the_amendments(spring, supervisor):
    book = sheets(api_as(supervisor).get(f"{API}export.xlsx{SPRING}"))
    assert ("People helped", "Active clients", 6) in book["Totals"]
    assert [row[:5] for row in book["By month"][1:]] == [
        ("2030-03", "Frozen", 6, 6, 0),
        ("2030-04", "Amended", 0, 6, 0),
    ]
    month, when, *change = book["Amendments"][-1]
    assert (month, str(when), change) == ("2030-04", "2030-05-10 00:00:00", ["Brought by the client", 1])


def test_the_files_come_in_either_language_whatever_the_portals_and_are_on_record(spring, supervisor):
    Organisation.objects.update(translations={"ja": {"name": "相談窓口"}})
    portal = portal_as(supervisor)
    japanese = pdf_text(portal.get(f"{PAGE}export.pdf{SPRING}&language=ja"))
    for words in ("月次報告：2030年3月〜2030年4月", "相談窓口", "2030-05-10に修正", "相談者からの申告 +1"):
        assert words in japanese.replace("\n", "")
    assert "[U+" not in japanese
    assert "月別" in sheets(portal.get(f"{PAGE}export.xlsx?language=ja"))
    english = portal.get(f"{PAGE}export.pdf?language=en", headers={"Accept-Language": "ja"})
    assert "Monthly report: April 2030" in pdf_text(english)
    assert "monthly-report-2030-04-en.pdf" in english["Content-Disposition"]
    entries = Entry.objects.filter(action="monthly_report.exported", actor=supervisor.pk).order_by("sequence")
    assert [entry.facts["kind"] for entry in entries] == ["pdf", "xlsx", "pdf"]


def test_nothing_names_a_client_a_case_or_a_site(spring, supervisor):
    api = api_as(supervisor)
    everything = portal_as(supervisor).get(PAGE + SPRING).text + api.get(API + SPRING).text
    everything += pdf_text(api.get(f"{API}export.pdf{SPRING}")) + str(
        sheets(api.get(f"{API}export.xlsx{SPRING}"))
    )
    for secret in ("Hidden Name", "board.test", "Board", spring[0].reference, str(spring[0].pk)):
        assert secret not in everything


def test_small_counts_of_a_kind_of_harm_can_be_hidden_everywhere_in_a_file(spring, supervisor):
    portal = portal_as(supervisor)
    assert "fewer than 5 people" in portal.get(PAGE).text
    book = sheets(portal.get(f"{PAGE}export.xlsx{SPRING}&hide_small=on"))
    kinds = [value for topic, _label, value in book["Totals"] if topic == "Kinds of harm"]
    assert kinds == ["<5", 6, "<5", 0, 0, 0, 0, 0]
    assert [row.count("<5") for row in book["By month"][1:]] == [2, 2]
    assert [row[2] for row in book["Amendments"][1:]] == ["New findings", "Brought by the client"]
    text = pdf_text(portal.get(f"{PAGE}export.pdf{SPRING}&hide_small=on"))
    assert "<5" in text
    assert "consent +1" not in text


def test_only_somebody_who_sees_every_case_reads_it(caseworker, supervisor, admin):
    for staff in (caseworker, admin):
        assert portal_as(staff).get(PAGE).status_code == api_as(staff).get(API).status_code == 403
        with pytest.raises(Forbidden):
            files.export(Period.chosen(), "pdf", actor=staff)
    assert PAGE in portal_as(supervisor).get("/reports/").text
    assert PAGE not in portal_as(caseworker).get("/reports/").text


def test_a_bad_period_is_refused_with_its_cause(supervisor):
    portal, api = portal_as(supervisor), api_as(supervisor)
    for query, cause in (
        ("since=2030-13", "such as 2026-04"),
        ("until=0000-01", "such as 2026-04"),
        ("since=2030-03&until=2030-01", "lies before the first"),
        ("since=2030-04", "has not begun"),
        ("since=2010-01&until=2030-01", "at most 120 months"),
    ):
        assert cause in portal.get(f"{PAGE}?{query}").text
        assert portal.get(f"{PAGE}export.pdf?{query}").status_code == 400
        refusal = api.get(f"{API}?{query}")
        assert refusal.status_code == 400
        assert cause in refusal.json()["detail"]
    assert api.get(f"{API}export.pdf?language=xx").status_code == 400


def test_a_year_fits_a_dark_phone_and_is_downloaded_from_there(spring, supervisor, open_page, monkeypatch):
    monkeypatch.setattr(assurance, "is_fresh", lambda *arguments: True)
    page = open_page(supervisor, language="ja", width=360, color_scheme="dark")
    page.add_init_script(AXE_SCRIPT)
    page.goto(f"{PAGE}?since=2029-06&until=2030-05")
    page.get_by_text("月別のすべての数字").click()
    assert page.locator(".columns li").count() == 4 * 12
    assert not page.evaluate("document.documentElement.scrollWidth > innerWidth")
    assert [fault["id"] for fault in page.evaluate("axe.run({preload: false})")["violations"]] == []
    page.get_by_role("button", name="報告書をダウンロード").click()
    page.select_option("dialog [name=language]", "en")
    with page.expect_download() as download:
        page.locator("dialog [formaction]").click()
    assert download.value.suggested_filename == "monthly-report-2029-06-to-2030-05-en.xlsx"
