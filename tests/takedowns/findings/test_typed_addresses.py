"""What people paste, through each way in."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from cases import minors
from cases.casework import client_urls
from matching.crawl.sources import approvals
from matching.crawl.sources import imports as source_lists
from protection.audit.chain import Actor
from protection.compat import typed_addresses
from protection.core.refusals import Refused
from takedowns.findings import actions, imports
from takedowns.models import Reason, State
from takedowns.sites import directory, directory_files
from tests.cases.builders import new_case
from tests.protection.core import pasted
from tests.protection.core.pasted import FILE, A, B, safe_link, spelt
from tests.protection.documents.tables.books import book, table
from tests.sites import page
from tests.staff import portal_as
from tests.takedowns.builders import checked, picture, post

SPACED = "https://img.test/IMG 0012.jpg"
KEY = "#k3Y_x9QzT0aB7cD"


def stored(case):
    return {(row.page_url, row.media_url) for row in case.findings.all()}


@pytest.fixture
def portal(caseworker):
    return portal_as(caseworker)


def preview_of(portal, case, **given):
    return portal.post(f"/cases/{case.pk}/findings/add/", given).url


def test_a_pasted_list_gives_the_addresses_alone(portal, case):
    ways = pasted.SAME | pasted.WRAPPED
    preview = preview_of(portal, case, text="\n\n".join([*ways, *pasted.PAIRED]))
    assert portal.post(preview, {"minors": "none"}).status_code == 302
    assert stored(case) == {(url, "") for url in ways.values()} | {(A, FILE)}


def test_no_damaged_address_becomes_a_finding(api, case):
    preview = api.post(f"/api/v1/cases/{case.pk}/imports/", {"text": "\n".join(pasted.DAMAGED)}).json()
    assert [line["outcome"] for line in preview["lines"]] == ["malformed"] * len(pasted.DAMAGED)
    for typed in pasted.DAMAGED:
        answer = api.post(f"/api/v1/cases/{case.pk}/findings/", {"page_url": typed})
        assert answer.status_code == 400 and "secret" not in answer.text
    assert not stored(case)


def test_the_preview_shows_a_wrapper_and_only_its_target_is_kept(portal, case):
    preview = preview_of(portal, case, text=safe_link(A))
    shown = portal.get(preview).text
    assert A in shown and "safelinks.protection.mail.test" in shown
    portal.post(preview, {"minors": "none"})
    assert stored(case) == {(A, "")} and not imports.Import.objects.exists()


def test_the_preview_asks_where_it_could_be_either(portal, case):
    viewer = f"https://viewer.test/show?url={FILE}"
    preview = preview_of(portal, case, text=f"{A}の画像\n{viewer}")
    unanswered = portal.post(preview, {"minors": "none"})
    assert "Row 1: which address should be added? — Please choose" in unanswered.text and not stored(case)
    portal.post(preview, {"minors": "none", "reading-0": "0", "reading-1": ["0", "1"]})
    assert stored(case) == {(A, ""), (viewer, ""), (FILE, "")}


def test_an_address_that_is_unticked_is_left_out(portal, case):
    preview = preview_of(portal, case, text=f"{A}\nhttps://viewer.test/show?url={FILE}")
    assert 'name="asked"' in portal.get(preview).text
    portal.post(preview, {"minors": "none", "asked": "True"})
    assert stored(case) == {(A, "")}


def test_a_script_adds_an_unsure_line_only_by_choosing(api, case):
    text = f"{A}の画像\nhttps://b.test/2の画像"
    preview = api.post(f"/api/v1/cases/{case.pk}/imports/", {"text": text}).json()
    assert preview["lines"][0]["choices"] == [A, spelt(f"{A}の画像")]

    def confirm(url):
        body = {"may_be_minor": [], "chosen": [{"line": 0, "urls": [url]}]}
        return api.post(f"/api/v1/imports/{preview['id']}/confirm/", body, format="json")

    assert confirm(B).status_code == 400
    assert confirm(A).json() == {"opened": 1} and stored(case) == {(A, "")}


def test_an_unsure_line_that_may_show_a_minor_is_stopped_in_every_reading(case, caseworker):
    imports.confirm(imports.preview(case, f"{A}の画像", actor=caseworker), [0], actor=caseworker)
    assert minors.stopped_among([A, spelt(f"{A}の画像")]) == {A, spelt(f"{A}の画像")}


def merged(sheet):
    sheet.write_row(0, 0, ["URL", "画像URL"])
    sheet.merge_range(1, 0, 2, 0, A)
    sheet.write_column(1, 1, [FILE, SPACED])


SHEETS = {
    "space.xlsx": (table(["URL", "画像URL"], [A, SPACED]), {(A, spelt(SPACED))}),
    "space.csv": (f"URL,Note\n{SPACED},x".encode(), {(spelt(SPACED), "")}),
    "linked words.xlsx": (table(["URL", "画像URL"], [("掲示板", A), ("写真", FILE)]), {(A, FILE)}),
    "linked file.xlsx": (table(["URL", "画像URL"], [A, ("写真", FILE)]), {(A, FILE)}),
    "shortened text.xlsx": (table(["URL"], [("https://board.test/po…", A)]), {(A, "")}),
    "other text.xlsx": (table(["URL"], [("https://board.test/old", A)]), {(A, "")}),
    "says link.xlsx": (table([("link", A)], [("link", B)]), {(A, ""), (B, "")}),
    "title.xlsx": (table(["Page", "URL", "Image URL"], ["Summer", A, FILE]), {(A, FILE)}),
    "title.csv": (f"ページ,URL,画像URL\nboard.test,{A},{FILE}".encode("utf-8-sig"), {(A, FILE)}),
    "unnamed.csv": (f"Page,Where,Image URL\nSummer,{A},{FILE}".encode(), {(A, FILE)}),
    "one column.csv": (f"URL\n{A},w_1/x\n".encode(), {(f"{A},w_1/x", "")}),
    "greeting.txt": (
        f"Hello, here it is\n{A}\n{B}\n{A},w_1/x".encode(),
        {(A, ""), (B, ""), (f"{A},w_1/x", "")},
    ),
    "two in a cell.xlsx": (table(["URL"], [(f"{A}\n{B}", A)]), {(A, ""), (B, "")}),
    "merged.xlsx": (book(merged), {(A, FILE), (A, spelt(SPACED))}),
    "markdown.txt": (f"| Page | URL |\n|---|---|\n| Summer | [x]({A}) |".encode(), {(A, "")}),
}


@pytest.mark.parametrize("name", SHEETS)
def test_a_sheet_gives_its_addresses_however_it_is_laid_out(portal, case, name):
    data, expected = SHEETS[name]
    portal.post(preview_of(portal, case, file=SimpleUploadedFile(name, data)), {"minors": "none"})
    assert stored(case) == expected


def test_anchors_and_keys_are_kept_and_each_is_a_finding(api, case):
    urls = [A, f"{A}#p101", f"{A}#p245", f"{B}{KEY}"]
    for url in urls * 2:
        assert api.post(f"/api/v1/cases/{case.pk}/findings/", {"page_url": url}).json()["page_url"] == url
    assert case.findings.count() == len(urls)


def test_what_was_stored_without_its_anchor_is_not_added_again_unasked(case, caseworker):
    earlier = actions.add(case, A, actor=caseworker)
    earlier.change(anchor_unknown=True)
    assert actions.add(case, f"{A}#p101", actor=caseworker) == earlier
    client_urls.add(case, [f"{A}#p101"], actor=Actor.CLIENT)
    waiting = imports.preview(case, f"{A}#p101\n{A}#p245\n{A}{KEY}", actor=caseworker)
    assert [line.outcome for line in imports.lines_of(waiting)] == ["known", "known", "new"]
    imports.confirm(waiting, [], actor=caseworker, chosen={1: [f"{A}#p245"]})
    assert stored(case) == {(A, ""), (f"{A}#p245", ""), (f"{A}{KEY}", "")}


@pytest.mark.parametrize("stopped_at", ["", "#p1"])
def test_a_stop_ignores_anchors_and_its_lifting_does_too(case, caseworker, supervisor, stopped_at):
    other = "https://b.test/other"
    held = [(f"{A}#p2", ""), (f"{A}#p3", "https://img.test/3.jpg"), (other, f"{FILE}#t=10")]
    for location in held:
        actions.add(case, *location, actor=caseworker)
    route = actions.add(case, f"{A}#/post/2", actor=caseworker)
    stop = minors.stop(new_case(caseworker), [A + stopped_at, FILE + stopped_at], actor=caseworker)
    assert list(case.findings.filter(stopped=False)) == [route]
    assert A + stopped_at in stop.urls
    assert actions.add(case, f"{A}#p9", actor=caseworker).stopped
    assert actions.add(case, other, f"{FILE}#t=9", actor=caseworker).stopped
    minors.lift(minors.propose_lift(stop, "ID seen", actor=caseworker), actor=supervisor)
    assert not case.findings.filter(stopped=True)


def test_a_fragment_is_never_sent(site, case, caseworker):
    site.routes |= {"/post": post("/a.jpg"), "/a.jpg": picture(1)}
    for fragment in (KEY, "#/投稿/1"):
        added = actions.add(case, site.url("/post") + fragment, site.url("/a.jpg#t=1"), actor=caseworker)
        assert checked(added).state == State.LIVE
    assert {request.path for request in site.requests} == {"/", "/post", "/a.jpg"}
    assert {request.headers.get("Referer") for request in site.requests} == {None, site.url("/post")}


@pytest.mark.parametrize(
    ("fragment", "state"),
    [("#/post/1", State.UNKNOWN), (KEY, State.UNKNOWN), ("#p101", State.REMOVED)],
)
def test_a_page_that_needs_its_fragment_is_not_called_removed(site, case, caseworker, fragment, state):
    site.routes |= {"/app": page("A viewer"), "/a.jpg": picture(1)}
    finding = checked(actions.add(case, site.url("/app") + fragment, site.url("/a.jpg"), actor=caseworker))
    del site.routes["/a.jpg"]
    assert checked(finding, caseworker).state == state


def test_a_route_is_not_judged_by_the_page_behind_it(site, case, caseworker):
    site.routes |= {"/app": post("/a.jpg"), "/a.jpg": picture(1)}
    finding = checked(actions.add(case, site.url("/app#/post/1"), site.url("/a.jpg"), actor=caseworker))
    site.routes["/app"] = page("Newer posts")
    assert checked(finding, caseworker).state == State.LIVE
    site.routes = {"/": page("Home")}
    assert checked(finding, caseworker).reason == Reason.SCRIPTED


@pytest.mark.parametrize(
    "typed", [f"掲示板（{A}）です", safe_link(A), "ttps://board[.]test/post/1", f"[x]({A})"]
)
def test_sources_and_recipients_read_an_address_as_findings_do(supervisor, typed):
    assert approvals.add(typed, "Reported", actor=supervisor)[0].url == A
    assert not approvals.add(f"{A}#top", "Reported", actor=supervisor)[1]
    made = directory.save(None, confirmed=True, actor=supervisor, name="B", hosts=[typed], form_url=typed)
    assert (made.hosts, made.form_url) == (["board.test"], A)
    assert typed_addresses.one(typed) == A and typed_addresses.find(f"{typed} https://x") == [A, None]


def test_a_list_of_sources_is_read_from_the_column_that_holds_addresses():
    data = table(
        ["サイト", "URL"], ["掲示板", A], ["other.test", ("開く", B)], ["二つ", "a.test/1、b.test/2"]
    )
    assert [row.url for row in source_lists.read(data)] == [A, B, "https://a.test/1", "https://b.test/2"]
    with pytest.raises(Refused) as refusal:
        source_lists.read(table(["URL"], [A], ["https://b.test/po…"]))
    assert "Row 3" in refusal.value.detail and "cut short" in refusal.value.detail


def test_a_recipients_form_keeps_its_route_and_an_older_spelling_its_confirmation(caseworker):
    directory_files.import_file(table(["name", "form"], ["B", ("Form", f"{A}#/report")]), actor=caseworker)
    (recipient,) = directory.Directory().all
    assert recipient.form_url == f"{A}#/report"
    recipient.form_url, recipient.confirmed_by = "https://b.test/%7eform", caseworker
    saved = directory.save(recipient, confirmed=False, actor=caseworker, form_url="https://b.test/~form")
    assert saved.confirmed_by == caseworker
