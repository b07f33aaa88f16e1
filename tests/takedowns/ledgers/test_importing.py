import io
import json
import zipfile
from datetime import timedelta
from uuid import uuid5

import pytest
from django.core import mail
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.db.models import F
from django.utils import timezone

from cases import minors
from cases.casework import lifecycle, next_step
from cases.consent import consents, wordings
from cases.models import Case, FormerRecord, MinorStop, Note
from cases.privacy import erasure, export, retention
from matching.crawl.models import Source
from protection.audit.models import Entry
from protection.core.refusals import Conflict
from protection.jobs import ledger as jobs
from protection.jobs.models import Job
from protection.vault import erasures, files, keys
from takedowns.findings import actions
from takedowns.ledgers import follow_ups, uploads
from takedowns.ledgers.writing import batches, findings
from takedowns.letters import composition
from takedowns.models import Ask, Check, Finding, Holder, Ledger, Notice, PastRequest, Recipient
from takedowns.notices import bulk_drafting, correspondence, drafts
from takedowns.reports import worklist
from tests.ledger import drain, race
from tests.sites import page
from tests.staff import api_as, make_staff, portal_as
from tests.steps import Crash, finish
from tests.takedowns.builders import listed, picture, post, recipient
from tests.takedowns.ledgers.ledgers import CONSENTS, ago, by_page, cases, confirmed, imported, row, saved

pytestmark = pytest.mark.usefixtures("organisation")
ANSWER = {"adult": True, "consents": CONSENTS, "may_be_minor": []}
SENT = {"to": "Board <abuse@board.test>", "sent": ago(20)}


def everything():
    models = (Case, Finding, Holder, Check, Notice, Ask, Note, Recipient, MinorStop, FormerRecord)
    return [list(model.objects.order_by("pk").values()) for model in models]


def uploaded(api, data):
    return api.post("/api/v1/ledgers/", {"file": SimpleUploadedFile("ledger.csv", data)})


def day_of(moment):
    return timezone.localdate(moment)


def test_a_ledger_is_previewed_corrected_confirmed_and_followed_through_the_api(supervisor, caseworker):
    api = api_as(supervisor)
    data = "方,管理番号,URL,担当\nA,K-0012,https://board.test/1,x\n,,https://board.test/2\nB,K-0120,broken".encode()
    assert uploaded(api_as(caseworker), data).status_code == 403
    preview = uploaded(api, data).json()
    assert (preview["clients"], preview["findings"], Case.objects.count()) == (2, 2, 0)
    assert preview["columns"] == {"方": None, "管理番号": "old_number", "URL": "page_url", "担当": None}
    assert [line["outcome"] for line in preview["lines"]] == ["heading", "used", "used", "bad_address"]
    address = f"/api/v1/ledgers/{preview['id']}/"
    for wrong, code in (({"adult": False}, "adults_only"), ({"may_be_minor": [0]}, "no_such_line")):
        assert api.post(f"{address}confirm/", ANSWER | wrong, format="json").json()["code"] == code
    answer = ANSWER | {"columns": preview["columns"] | {"方": "client"}, "may_be_minor": [2]}
    assert api.post(f"{address}confirm/", answer, format="json").json()["state"] == "waiting"
    assert api.post(f"{address}confirm/", answer, format="json").status_code == 409
    drain("jobs.casework")
    progress = api.get(address).json()
    assert (progress["state"], progress["percent"], progress["added"]["findings"]) == ("done", 100, 2)
    assert {name: row.stopped for name, row in by_page(cases()["A"]).items()} == {"1": False, "2": True}
    assert api.get("/api/v1/search/?q=ｋ－００１２").json()["results"][0]["id"] == str(cases()["A"].pk)
    assert api_as(caseworker).get("/api/v1/search/?q=K-0012").json()["results"] == []


def test_history_keeps_its_dates_and_nothing_is_asked_for_again(supervisor):
    imported(
        supervisor,
        row("A", 1, number="K-1", **SENT, outcome="削除済", removed=ago(10), notes="電話で確認"),
        row("", 2, **SENT, outcome="未削除"),
        row("", 3, to="Board <abuse@board.test>", sent=ago(2)),
        row("", 4),
        consents=["search", *CONSENTS],
    )
    case = cases()["A"]
    found = by_page(case)
    assert (case.state, case.is_searchable, day_of(case.created_at)) == ("open", False, ago(30))
    assert [found[name].state for name in "1234"] == ["removed", "live", "unknown", "unknown"]
    assert (day_of(found["1"].created_at), day_of(found["1"].removed_at)) == (ago(20), ago(10))
    check = found["1"].checks.get()
    assert (check.by, check.reason, day_of(check.at), found["1"].verified_at) == (
        supervisor,
        "by_hand",
        ago(10),
        None,
    )
    assert list(bulk_drafting.unrequested(case.findings.all())) == [found["4"]]
    old, recent = case.notices.filter(state="sent").order_by("sent_at")
    assert (day_of(old.sent_at), set(old.findings)) == (ago(20), {found["1"], found["2"]})
    assert day_of(recent.remind_at) == ago(-5)
    board = Recipient.objects.get()
    assert (board.name, board.email, board.hosts, board.confirmed_by) == (
        "Board",
        "abuse@board.test",
        ["board.test"],
        None,
    )
    reminder = case.notices.get(state="draft")
    letter = composition.letter_of(reminder)
    assert (reminder.step, letter.urls) == ("reminder", ["https://board.test/2"])
    assert f"{ago(20).month}月{ago(20).day}日 にも" in letter.body
    assert old.reference not in letter.body
    assert (mail.outbox, Source.objects.count()) == ([], 0)
    assert "https://board.test/1\n電話で確認" in case.notes.get().text
    consent = consents.latest(case)["removal"]
    assert (day_of(consent.given_at), consent.wording.version) == (ago(30), 0)
    assert wordings.current("removal", "ja").version == 1
    assert correspondence.record(recent, "reply", "We are looking", actor=supervisor).events.count() == 1
    copy = zipfile.ZipFile(io.BytesIO(export.archive(case, actor=supervisor)))
    assert json.loads(copy.read("ledger.json"))["number"] == "K-1"
    for address in (f"/notices/{old.pk}/", f"/findings/{found['1'].pk}/"):
        assert "台帳からの取り込み" in portal_as(supervisor).get(address).text


def test_each_recipient_of_an_address_counts_for_what_it_is(supervisor):
    known = recipient(supervisor, "Racks", ["board.test"], kind="host", email="abuse@racks.test")
    imported(
        supervisor,
        row("A", 1, to="運営", sent=f"{ago(3)}\n{ago(2)}"),
        row("", 1, to="ABUSE@racks.test", sent=ago(1)),
        row("", 2, to="Google", sent=ago(3), outcome="削除済", removed=ago(1)),
        row("", 3, to="警察", sent=ago(3)),
        row("", 4, **SENT, outcome="拒否"),
        row("", 5, **SENT, removed=ago(15)),
        row("", 5, to="運営", sent=ago(3), outcome="再掲載"),
    )
    found = by_page(cases()["A"])
    notices = Notice.objects.filter(items__finding=found["1"]).order_by("sent_at")
    assert [(each.step, each.recipient) for each in notices] == [
        ("site", None),
        ("reminder", None),
        ("host", known),
    ]
    assert Recipient.objects.get(pk=known.pk).confirmed_by == supervisor
    assert (found["2"].state, day_of(found["2"].google_delisted_at)) == ("unknown", ago(1))
    assert set(bulk_drafting.unrequested(Finding.objects.all())) == {found["2"], found["3"]}
    assert [
        (each.step, list(each.findings)) for each in Notice.objects.filter(state="draft", step="host")
    ] == [("host", [found["4"]])]
    assert (found["5"].state, found["5"].removed_at) == ("live", None)


def test_a_recipient_never_holds_a_clients_name_or_address(supervisor):
    imported(
        supervisor,
        row("相談あい", 1, to="相談あい の代理人", sent=ago(3)),
        row("", 2, to="https://board.test/1", sent=ago(3)),
        row("", 3, to="Forum https://board.test/3", sent=ago(3)),
    )
    assert [(each.name, each.form_url) for each in Recipient.objects.all()] == [("Forum", "")]


def test_nothing_of_a_closed_or_unconsenting_case_is_fetched(supervisor, site):
    site.routes["*"] = page("A post")
    imported(
        supervisor,
        row("closed", site.url("/1"), closed="○", **SENT),
        row("expired", site.url("/2"), consent=ago(400), **SENT),
        row("none", site.url("/3"), consent="", removed=ago(9)),
        row("withdrawn", site.url("/4"), consent=f"{ago(9)} 撤回"),
        row("unclear", site.url("/5"), closed="検討"),
    )
    drain()
    assert {name: case.state for name, case in cases().items()} == {
        **{"closed": "closed", "withdrawn": "withdrawn"},
        **dict.fromkeys(["expired", "none", "unclear"], "paused"),
    }
    assert (site.requests, Finding.objects.count(), Notice.objects.exclude(state="sent").count()) == (
        [],
        5,
        0,
    )
    expired = cases()["expired"]
    assert "consent" in next_step.for_case(expired, supervisor).text
    with pytest.raises(Conflict, match="wrong_state"):
        actions.recheck(expired.findings.get(), actor=supervisor)
    with pytest.raises(Conflict, match="consent_needed"):
        lifecycle.resume(expired, actor=supervisor)
    assert lifecycle.resume(cases()["withdrawn"], actor=supervisor).state == "paused"
    consents.give(expired, "removal", actor=supervisor)
    lifecycle.resume(expired, actor=supervisor)
    jobs.enqueue(follow_ups.JOB)
    drain()
    assert {request.path for request in site.requests} & {"/1", "/2", "/3", "/4", "/5"} == {"/2"}
    assert expired.notices.get(state="draft").step == "reminder"


def test_with_no_consent_ticked_everything_is_history(supervisor):
    imported(supervisor, row("A", 1), consents=[])
    assert (cases()["A"].state, Finding.objects.get().due_at) == ("paused", None)


def test_an_old_removal_is_rechecked_at_its_address(supervisor, site):
    site.routes |= {"/": page("Home"), "/back": post("/a.jpg"), "/a.jpg": picture(1), "/other": page("News")}
    gone = {**SENT, "removed": ago(10)}
    imported(
        supervisor,
        row("A", site.url("/gone"), **gone),
        row("", site.url("/back"), file=site.url("/a.jpg"), **gone),
        row("", site.url("/other"), **gone),
    )
    drain()
    found = by_page(cases()["A"])
    assert (found["gone"].is_verified_gone, day_of(found["gone"].removed_at)) == (True, ago(10))
    assert found["back"].state == "reappeared"
    assert (found["other"].state, found["other"].verified_at, found["other"].checks.count()) == (
        "removed",
        None,
        2,
    )


def test_a_marked_address_is_stopped_in_every_case_before_anything_is_fetched(supervisor, case, site, steps):
    site.routes["*"] = page("A post")
    earlier, orphaned = listed(case, site.url("/marked")), listed(case, site.url("/nobodys"))
    minors.stop(case, [site.url("/before")], actor=supervisor)
    data = saved(
        row("", site.url("/nobodys"), minor="○"),
        row("A", site.url("/marked")),
        row("", site.url("/before")),
        row("", site.url("/clear")),
        row("B", site.url("/marked"), closed="○", minor="不明", notes="要確認"),
        row("C", minor="○"),
        row("", site.url("/all")),
    )
    confirmed(data, supervisor)
    for number in range(1, 6):
        steps.before(number, lambda: drain("takedowns.checks"))
    drain()
    assert [each.page_url for each in Finding.objects.filter(stopped=False)] == [site.url("/clear")]
    assert Finding.objects.filter(pk__in=[earlier[0].pk, orphaned[0].pk], stopped=True).count() == 2
    assert not {request.path for request in site.requests} & {"/marked", "/nobodys", "/before", "/all"}
    assert site.hits("/clear")
    assert cases()["C"].age_in_doubt
    assert "/marked" not in cases()["B"].notes.get().text


def test_first_checks_are_spread_out_behind_todays_work(supervisor, case, monkeypatch):
    monkeypatch.setattr(findings, "CHECKED_AT_ONCE", 0)
    imported(supervisor, row("A", 1, removed=ago(1)), row("", 2, sent=ago(3)), row("", 3, sent=ago(2)))
    rows = list(cases()["A"].findings.order_by("due_at"))
    assert [each.page_url[-1] for each in rows] == ["3", "2", "1"]
    assert rows[2].due_at - rows[0].due_at == 2 * findings.CHECK_EVERY
    assert actions.add(case, "https://board.test/today", actor=supervisor).priority < rows[0].priority


def test_overdue_follow_ups_arrive_no_faster_than_they_are_dealt_with(supervisor):
    imported(
        supervisor, *(row(f"C{n}", n, to="運営", sent=ago(10 + n)) for n in range(5)), follow_ups_a_day=2
    )

    def on_the_desk(days_later=1):
        PastRequest.objects.update(released_at=F("released_at") - timedelta(days=days_later))
        jobs.enqueue(follow_ups.JOB)
        drain("jobs.casework")
        return {each.case.display_name: each for each in worklist.notices(supervisor, worklist.DUE)}

    first = on_the_desk(0)
    assert first.keys() == on_the_desk().keys() == {"C0", "C1"}
    correspondence.record(drafts.approve(first["C0"], actor=supervisor), "sent_by_hand", actor=supervisor)
    assert on_the_desk(0).keys() == {"C1", "C2"}
    for notice in on_the_desk(0).values():
        correspondence.record(drafts.approve(notice, actor=supervisor), "sent_by_hand", actor=supervisor)
    assert on_the_desk(0).keys() == {"C3"}
    assert on_the_desk().keys() == {"C3", "C4"}


def test_retention_counts_from_the_import(supervisor):
    imported(supervisor, row("A", 1, consent=ago(900), closed=ago(800)))
    case = cases()["A"]
    assert (day_of(case.ended_at), retention.erasure_date(case)) == (ago(800), ago(-365))
    assert not retention.due_cases().exists()
    FormerRecord.objects.update(imported_at=F("imported_at") - timedelta(days=366))
    assert list(retention.due_cases()) == [case]


ROWS = [
    row("A", 1, number="1", **SENT, notes="a note"),
    row("", 2, minor="○"),
    row("", 3),
    row("A", 3, number="2", closed="○", removed=ago(5)),
    row("B", 4, **SENT),
    row("C", notes="only threats so far"),
    row("", 5, number="9", closed="撤回"),
]


def test_a_second_import_previews_as_usual_and_changes_nothing(supervisor):
    first = imported(supervisor, *ROWS)
    case = FormerRecord.objects.get(case__findings__stopped=True).case
    actions.retract(by_page(case)["3"], actor=supervisor)
    stop = minors.propose_lift(case.minor_stops.get(), "A dated photo", actor=supervisor)
    minors.lift(stop, actor=make_staff("supervisor"))
    before = everything()
    second = imported(supervisor, *ROWS)
    assert (first.counts["clients"], first.counts["findings"]) == (5, 6)
    assert (second.counts["clients"], second.counts["findings"], second.counts["new_findings"]) == (5, 6, 0)
    assert (second.added, everything()) == ({}, before)


def test_a_grown_ledger_adds_only_what_is_new(supervisor):
    imported(supervisor, row("相談あい", 1, number="1"), row("B", 2))
    grown = [
        row("相談 アイ", 1, number="01", sent=ago(1)),
        row("", 3),
        row("B", 2),
        row("", 4, notes="later"),
    ]
    assert imported(supervisor, *grown).added == {"findings": 2, "notices": 1, "notes": 2}
    assert {name: sorted(by_page(case)) for name, case in cases().items()} == {
        "相談あい": ["1", "3"],
        "B": ["2", "4"],
    }
    assert imported(supervisor, row("B", 5)).added["clients"] == 1


def test_an_erased_or_withdrawn_client_is_not_brought_back(supervisor):
    imported(supervisor, row("A", 1, number="1"), row("B", 2), row("C", 3), row("D", 4))
    for name in "AB":
        erasure.erase(cases()[name], actor=supervisor)
    lifecycle.withdraw(cases()["C"], actor=supervisor)
    again = [row("A", 8, number="1"), row("B", 2), row("C", 3), row("", 9), row("D", 4)]
    lines = uploaded(api_as(supervisor), saved(*again)).json()["lines"]
    assert [line["outcome"] for line in lines[1:]] == ["erased", "erased", "used", "withdrawn", "used"]
    assert imported(supervisor, *again).added == {}
    assert FormerRecord.objects.filter(name=None, number=None).count() == 2


def test_a_crash_or_an_erasure_midway_costs_nothing(supervisor, steps, monkeypatch):
    monkeypatch.setattr(batches, "ROWS_A_STEP", 2)
    ledger = confirmed(
        saved(*(row(name, f"https://board.test/{name}{n}", sent=ago(1)) for name in "AB" for n in range(5))),
        supervisor,
    )
    steps.crash_in(2)
    with pytest.raises(Crash):
        drain("jobs.casework")
    ledger.refresh_from_db()
    assert (ledger.state, ledger.percent, Finding.objects.count()) == ("running", 16, 2)
    erasure.erase(cases()["A"], actor=supervisor)
    finish()
    assert {name: case.findings.count() for name, case in cases().items()} == {"B": 5}
    assert (Finding.objects.count(), Ask.objects.count()) == (5, 5)


def test_two_ledgers_take_turns(supervisor, steps):
    confirmed(saved(*ROWS), supervisor)
    steps.crash_in(2)
    with pytest.raises(Crash):
        drain("jobs.casework")
    second = confirmed(saved(*ROWS), supervisor)
    Job.objects.filter(attempts__gt=0).update(died_at=timezone.now(), due_at=None)
    drain("jobs.casework")
    stuck = Ledger.objects.get(state="running")
    assert uploads.has_failed(stuck)
    assert Ledger.objects.get(pk=second.pk).state == "waiting"
    uploads.discard(stuck, actor=supervisor)
    finish()
    assert (Case.objects.count(), Finding.objects.count(), Job.objects.exclude(died_at=None).count()) == (
        5,
        6,
        0,
    )


@pytest.mark.races
def test_of_two_confirmations_at_once_one_counts(transactional_db, supervisor):
    ledger = uploads.preview(saved(*ROWS), actor=supervisor)
    results = race(*[lambda: uploads.confirm(ledger, **ANSWER, actor=supervisor)] * 2)
    assert sorted(type(each).__name__ for each in results) == ["Conflict", "Ledger"]


def test_the_file_is_encrypted_and_destroyed(supervisor):
    data = saved(row("Unmistakable", 1, number="K-777", notes="Unmistakable"))
    left, done = uploads.preview(data, actor=supervisor), confirmed(data, supervisor)
    assert len(files.names(left.pk)) == 2
    Ledger.objects.filter(pk=left.pk).update(expires_at=timezone.now())
    with pytest.raises(Conflict, match="ledger_gone"):
        uploads.confirm(Ledger.objects.get(pk=left.pk), **ANSWER, actor=supervisor)
    jobs.enqueue("takedowns.expire_ledgers")
    finish()
    for ledger in (left, done):
        assert files.names(ledger.pk) == []
        with pytest.raises(keys.KeyDestroyed):
            keys.get(ledger.pk)
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{table}"')
            assert "Unmistakable" not in str(cursor.fetchall()), table
    actions_taken = set(Entry.objects.filter(subject=str(done.pk)).values_list("action", flat=True))
    assert actions_taken >= {"ledger.uploaded", "ledger.confirmed", "case.moved_in", "ledger.done"}


def test_a_restored_import_skips_whoever_was_erased_after_the_backup(supervisor):
    ledger = confirmed(saved(row("A", 1), row("B", 2)), supervisor)
    erasures.record(uuid5(ledger.pk, "0"))
    finish()
    assert list(cases()) == ["B"]


def test_a_ledger_given_to_one_case_is_warned_of(case, api, caseworker):
    def previewed(*rows):
        file = SimpleUploadedFile("list.csv", saved(*rows))
        return api.post(f"/api/v1/cases/{case.pk}/imports/", {"file": file}).json()

    assert previewed(row("相談あい", 1), row("相談 アイ", 2), row("", 3))["warnings"] == []
    preview = previewed(row("A", 1), row("", 2), row("B", 3), row("C", 4))
    assert [warning["code"] for warning in preview["warnings"]] == ["several_clients"]
    assert [line["client"] for line in preview["lines"] if line["page_url"]] == ["A", "A", "B", "C"]
    assert "This file names 3 clients." in portal_as(caseworker).get(f"/imports/{preview['id']}/").text
