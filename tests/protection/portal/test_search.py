"""The one search box, in the portal and in the API."""

import uuid

import pytest
from django.contrib.sessions.models import Session
from django.db import connection
from django.urls import reverse
from playwright.sync_api import expect

from cases import minors
from cases.privacy import erasure
from protection.audit.models import Entry
from protection.portal.search import addresses, everything
from tests.cases.builders import new_case
from tests.staff import api_as, make_staff, portal_as
from tests.takedowns.builders import drafted, listed

pytestmark = pytest.mark.django_db

PAGE, FILE = "https://www.my-board.test/Thread/42/", "https://img.files.test/写真/42.jpg"
FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}


@pytest.fixture
def case(caseworker):
    return new_case(caseworker, name="ｿｳﾀﾞﾝｼｬ Client-K")


@pytest.fixture
def finding(case):
    listed(case, "https://www.my-board.test/Thread/7/", "https://other.test/1")
    return listed(case, (PAGE, FILE.replace("写真", "%E5%86%99%E7%9C%9F")))[0]


def found(staff, text):
    answer = api_as(staff).get("/api/v1/search/", {"q": text})
    return [(row["kind"], uuid.UUID(row["id"])) for row in answer.json()["results"]]


def spellings(reference):
    loose = [
        reference.lower(),
        reference.replace("-", ""),
        reference.replace("-", "ー"),
        f"\u3000{reference}\n",
    ]
    return [reference, reference.translate(FULL_WIDTH), *loose]


def test_a_name_or_reference_is_found_whatever_its_case_width_and_hyphens(caseworker, case, finding):
    notice = drafted([finding], caseworker)
    for text in ("そうだんしゃ", "ソウダン", "ｃｌｉｅｎｔ　ｋ", "clientk", *spellings(case.reference)):
        assert found(caseworker, text) == [("case", case.pk)], text
    assert ("case", case.pk) in found(caseworker, case.reference[1:6])
    subject = f"Re: 【{notice.reference.lower()}】削除のご依頼"
    for text in (*spellings(notice.reference), notice.reference[2:8], subject):
        assert found(caseworker, text) == [("notice", notice.pk)], text


def test_an_address_is_found_however_it_was_pasted(caseworker, finding):
    pasted = [
        PAGE,
        PAGE.upper(),
        PAGE.translate(FULL_WIDTH),
        "my-board.test/Thread/42",
        f"{PAGE}?utm_source=x",
    ]
    pasted += [
        "hxxp://my-board[.]test/Thread/42/",
        f"見てください {PAGE} です",
        "thread/42",
        FILE,
        "img.files.test",
    ]
    for text in pasted:
        assert found(caseworker, text) == [("finding", finding.pk)], text


def test_a_host_is_one_site_across_cases_and_leads_to_each(caseworker, case, finding):
    other = new_case(caseworker)
    listed(other, "https://my-board.test/9")
    answers = [
        found(caseworker, text) for text in ("my-board.test", "ＭＹＢＯＡＲＤ", "https://www.my-board.test/")
    ]
    assert [kind for kind, _id in answers[0]] == ["site"]
    assert answers == [answers[0]] * 3
    hits = everything.find(caseworker, "my-board.test").hits
    assert [(hit.case, hit.note) for hit in hits] == [(case, "2 addresses"), (other, "1 address")]
    assert len(portal_as(caseworker).get(hits[0].url).context["page"]) == 2


def test_it_shows_only_what_the_reader_may_see(caseworker, supervisor, reviewer, case, finding):
    notice = drafted([finding], caseworker)
    texts = ["Client-K", case.reference, notice.reference, PAGE, "my-board.test", "thread/42"]
    assert all(found(supervisor, text) for text in texts)
    for outsider in (make_staff("caseworker"), reviewer, make_staff("admin", "auditor")):
        for text in texts:
            page = portal_as(outsider).post("/search/", {"q": text}, follow=True)
            assert "Nothing that you may see matches" in page.text
    assert api_as(reviewer).get("/api/v1/search/", {"q": "Client"}).status_code == 403
    minors.stop(case, [PAGE], actor=caseworker)
    assert found(caseworker, PAGE) == found(caseworker, "thread/42") == []
    erasure.erase(case, actor=supervisor)
    assert not any(found(supervisor, text) for text in texts)


def test_what_is_typed_reaches_neither_an_address_nor_the_database(caseworker, case):
    new_case(caseworker, name="Client-K2")
    portal, written = portal_as(caseworker), []
    with connection.execute_wrapper(lambda run, *query: written.append(str(query[:2])) or run(*query)):
        page = portal.post("/search/", {"q": "client-k"}, follow=True)
    assert [hit.kind for hit in page.context["results"].hits] == ["case", "case"]
    changes = [query for query in written if not query.startswith("('SELECT")]
    assert changes and Session.objects.exists()
    assert "client-k" not in str([page.redirect_chain, changes]).lower()
    assert not portal.get("/search/", {"q": "client-k"}).context["results"].hits
    assert str(case.pk) in Entry.objects.filter(action="cases.listed").last().facts["cases"]


def test_two_searches_each_keep_their_own_results(caseworker):
    for name in ("Alpha 1", "Alpha 2", "Beta 1", "Beta 2"):
        new_case(caseworker, name=name)
    portal = portal_as(caseworker)
    first, _second = (portal.post("/search/", {"q": text}).url for text in ("alpha", "beta"))
    assert {hit.title for hit in portal.get(first).context["results"].hits} == {"Alpha 1", "Alpha 2"}


def test_it_says_when_it_could_not_compare_everything(caseworker, finding, monkeypatch):
    listed(finding.case, "https://my-board.test/new/1", "https://my-board.test/new/2")
    monkeypatch.setattr(addresses, "MOST_COMPARED", 2)
    part, whole = (everything.find(caseworker, text) for text in ("my-board.test/thread/4", PAGE))
    assert (part.hits, part.incomplete, part.sure_hit) == ([], True, None)
    assert (whole.sure_hit.id, whole.incomplete) == (finding.pk, False)


def test_odd_input_finds_nothing_and_too_much_is_refused(caseworker, finding):
    for text in (
        "",
        " ",
        "-",
        "%",
        "_" * 5,
        "\0",
        "'--",
        "http://",
        "https://[",
        "https://a:b@x.test/",
        "///",
    ):
        assert found(caseworker, text) == [], text
    assert api_as(caseworker).get("/api/v1/search/", {"q": "x" * 9000}).json()["code"] == "too_long"


@pytest.mark.django_db(transaction=True)
def test_a_notice_is_two_actions_from_anywhere(open_page, caseworker, case, finding):
    notice = drafted([finding], caseworker)
    page = open_page(caseworker)
    for start in ("/review/", "/help/"):
        page.goto(start)
        page.keyboard.press("/")
        page.keyboard.type(f"{notice.reference.lower()}\n")
        page.wait_for_url(f"**{reverse('takedowns:notice', args=[notice.pk])}")
    page.keyboard.press("/")
    page.keyboard.type("client")
    expect(page.locator("#suggestions a")).to_have_count(1)
    page.locator("#suggestions a").click(position={"x": 20, "y": 10}, trial=True)  # it lies over the menu
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    page.wait_for_url(f"**/cases/{case.pk}/")
