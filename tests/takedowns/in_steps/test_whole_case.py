"""Pausing, resuming, destroying evidence and exporting, in a case too large for one transaction."""

import io
import zipfile
from functools import partial
from itertools import pairwise

import pytest
from django.db import connection
from django.http import Http404
from django.utils import timezone

from cases import minors
from cases.casework import details, lifecycle
from cases.consent import consents
from cases.models import ConsentKind, LongAction, Policy
from cases.privacy import erasure, export
from protection.audit.models import Entry
from protection.vault import files
from takedowns.checks import schedule
from takedowns.evidence import captures
from takedowns.evidence.packs import contents, permission
from takedowns.findings.in_steps import closed_sites
from takedowns.models import Capture, Check, Reason, State
from takedowns.reports import case_summary, tracker
from tests.cases.builders import new_case
from tests.ledger import drain
from tests.steps import STEP, Crash, finish
from tests.takedowns.builders import drafted, listed

URLS = [f"https://board.test/post/{number}" for number in range(45)]


def captured(findings):
    body = b"<p>A post</p>"
    return [
        captures._keep(row.case_id, row, {captures.PAGE: body}, [captures._entry(captures.PAGE, body)])
        for row in findings
    ]


def test_a_withdrawal_stops_checks_and_notices_before_its_job_has_reached_them(case, caseworker, site, steps):
    rows = listed(case, *(site.url(f"/{number}") for number in range(25)))
    notice = drafted(rows, caseworker)
    case.findings.update(due_at=timezone.now())
    lifecycle.withdraw(case, actor=caseworker)
    assert case.findings.exclude(due_at=None).count() == 25 - STEP
    assert case.notices.get(pk=notice.pk).state == "cancelled"
    drain(schedule.STREAM)
    assert site.requests == []


def test_resuming_schedules_every_finding_at_its_sites_pace_despite_a_crash(case, caseworker, steps):
    listed(case, *URLS, *(f"https://other.test/{number}" for number in range(7)))
    lifecycle.pause(case, actor=caseworker)
    lifecycle.resume(case, actor=caseworker)
    assert case.findings.exclude(due_at=None).count() == LongAction.objects.get().done == STEP
    steps.crash_in(2)
    with pytest.raises(Crash):
        finish()
    finish()
    assert not case.findings.filter(due_at=None) and not LongAction.objects.exists()
    paced = sorted(row.due_at for row in case.findings.all() if row.host == "board.test")[
        schedule.AT_ONCE - 1 :
    ]
    assert all(later - earlier >= schedule.PACE for earlier, later in pairwise(paced))


@pytest.mark.parametrize(("first", "last", "due"), [("pause", "resume", 45), ("resume", "pause", 0)])
def test_the_last_word_holds_when_it_comes_in_the_middle(case, caseworker, steps, first, last, due):
    listed(case, *URLS)
    if first == "resume":
        lifecycle.pause(case, actor=caseworker)
    getattr(lifecycle, first)(case, actor=caseworker)
    steps.before(3, partial(getattr(lifecycle, last), case, actor=caseworker))
    finish()
    assert case.findings.exclude(due_at=None).count() == due and not LongAction.objects.exists()


def test_destroyed_evidence_is_out_of_reach_at_once_and_its_files_follow(
    case, caseworker, supervisor, api, steps, django_capture_on_commit_callbacks
):
    rows = listed(case, *URLS)
    sealed, *_others = captured(rows)
    Policy(pk=1, purge_minors=False).save()
    minors.stop(case, [rows[0].page_url], actor=caseworker)
    pack = permission.approve(
        permission.request(case, "Police", "consent", "Yes", actor=caseworker), actor=supervisor
    )
    consents.withdraw(case, ConsentKind.EVIDENCE, actor=caseworker)
    assert Capture._base_manager.count() == 45 and list(case.captures.all()) == [sealed]
    assert api.get(f"/api/v1/findings/{rows[1].pk}/captures/").json()["results"] == []
    assert not any(exhibit.captures for exhibit in contents.parts(pack)[0])
    assert Entry.objects.get(action="evidence.destroyed").facts == {
        "cause": "consent_withdrawn",
        "captures": 44,
    }

    consents.give(case, ConsentKind.EVIDENCE, actor=caseworker)
    (newer,) = captured(rows[1:2])
    with django_capture_on_commit_callbacks(execute=True):
        finish()
    assert set(Capture._base_manager.all()) == {sealed, newer} and len(files.names(case.pk)) == 2
    assert not LongAction.objects.exists()


def test_a_legal_hold_keeps_any_amount_of_evidence_until_it_is_released(case, supervisor, steps):
    captured(listed(case, *URLS))
    details.set_legal_hold(case, True, actor=supervisor)
    consents.withdraw(case, ConsentKind.EVIDENCE, actor=supervisor)
    finish()
    assert case.captures.count() == 45
    details.set_legal_hold(case, False, actor=supervisor)
    assert not case.captures.exists()
    finish()
    assert not Capture._base_manager.exists()


def test_a_closed_site_is_recorded_once_for_each_of_its_findings(case, caseworker, steps):
    pressed, *_others = listed(case, *URLS)
    listed(case, "https://blog.board.test/1")
    case.findings.update(state=State.UNKNOWN, reason=Reason.UNREACHABLE)
    closed_sites.record(pressed, actor=caseworker)
    assert case.findings.get(state=State.REMOVED) == pressed
    steps.crash_in(3)
    with pytest.raises(Crash):
        finish()
    finish()
    assert case.findings.exclude(state=State.REMOVED).get().host == "blog.board.test"
    assert Check.objects.filter(by=caseworker).count() == 45 and not LongAction.objects.exists()


def exported(kind, case, actor):
    if kind == "tracker":
        return tracker.export(case, "csv", actor=actor).data
    with zipfile.ZipFile(io.BytesIO(export.archive(case, actor=actor))) as copy:
        return b"".join(map(copy.read, copy.namelist()))


def after_reading(monkeypatch, call):
    """Calls it once, when an export has read the findings and has not yet been recorded."""
    calls = [call]

    def wrapped(read, *args):
        result = read(*args)
        result = result if isinstance(result, dict) else list(result)
        if calls:
            calls.pop()()
        return result

    monkeypatch.setattr(tracker, "_rows", partial(wrapped, tracker._rows))
    monkeypatch.setattr(export.hooks.export, "_receivers", [partial(wrapped, case_summary.export)])


@pytest.mark.parametrize("kind", ["tracker", "copy"])
def test_an_export_leaves_out_what_another_case_stopped_while_it_was_read(
    case, caseworker, monkeypatch, kind
):
    listed(case, "https://board.test/adult", "https://board.test/doubt")
    other = new_case(caseworker)
    after_reading(monkeypatch, partial(minors.stop, other, ["https://board.test/doubt"], actor=caseworker))
    data = exported(kind, case, caseworker)
    assert b"/adult" in data and b"/doubt" not in data
    assert Entry.objects.filter(action__endswith=".exported").count() == 1


@pytest.mark.parametrize("kind", ["tracker", "copy"])
def test_nothing_is_exported_of_a_case_that_was_erased_while_it_was_read(case, caseworker, monkeypatch, kind):
    listed(case, URLS[0])
    after_reading(monkeypatch, partial(erasure.erase, case, actor=caseworker))
    with pytest.raises(Http404):
        exported(kind, case, caseworker)


@pytest.mark.django_db(transaction=True)
def test_the_tracker_is_read_outside_any_transaction(case, caseworker, monkeypatch):
    listed(case, URLS[0])
    inside = []
    after_reading(monkeypatch, lambda: inside.append(connection.in_atomic_block))
    assert URLS[0].encode() in exported("tracker", case, caseworker) and inside == [False]
