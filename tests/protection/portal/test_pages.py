import csv
import io
import uuid

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse
from django.utils import timezone
from playwright.sync_api import expect
from selectolax.lexbor import LexborHTMLParser

from cases import hooks
from protection.audit import chain as audit
from protection.audit.models import Entry
from protection.jobs import ledger
from protection.jobs.models import Job
from protection.portal import checklist, job_names
from protection.staff.administration import accounts
from protection.vault import cipher, master
from protection.web import live
from tests import material
from tests.staff import api_as, make_staff, portal_as

pytestmark = pytest.mark.django_db


@pytest.mark.django_db(transaction=True)
def test_today_updates_live_and_is_left_when_the_account_is_disabled(
    open_page, supervisor, admin, monkeypatch
):
    items = [hooks.ToDo("Nothing of this kind", 0, "/a/")]
    monkeypatch.setattr(hooks.to_do, "_receivers", [lambda staff: items])
    page = open_page(supervisor)
    page.goto("/")
    page.wait_for_selector("body[data-live]")
    expect(page.locator(".empty")).to_be_visible()
    items += [hooks.ToDo("Calm", 3, "/b/"), hooks.ToDo("Pressing", 1, "/c/", urgent=True)]
    live.publish("cases", uuid.uuid4())
    expect(page.locator("#waiting tbody .tag")).to_have_text(["Pressing", "Calm"])
    accounts.disable(supervisor, actor=admin)
    expect(page.locator("h1")).to_have_text("Staff sign-in")


def test_checklist_follows_what_has_been_done(admin, settings):
    portal = portal_as(admin)
    assert "Even a one-person trial needs two accounts" in portal.get("/").text
    assert not any(step.done for step in checklist.steps(admin))
    portal.post(reverse("organisation:edit"), {"name": "Support desk", "email": "desk@example.org"})
    make_staff("supervisor", "admin"), make_staff("caseworker")
    texts = portal.get(reverse("cases:consent_texts")).context["form"]
    portal.post(reverse("cases:consent_texts"), {field.name: field.value() for field in texts})
    for wrong in ("nonsense", master.encode(cipher.new_key())):
        assert "not the master key" in portal.post(reverse("portal:key_copy"), {"key": wrong}).text
    portal.post(reverse("portal:key_copy"), {"key": settings.MASTER_KEY_FILE.read_text()})
    assert [step.done for step in checklist.steps(admin)] == [True] * 5 + [False]


def test_lone_supervisor_is_told_why_approval_needs_a_second_account(supervisor):
    assert "It takes two people" in portal_as(supervisor).get("/").text
    make_staff("caseworker")
    assert "It takes two people" not in portal_as(supervisor).get("/").text


def test_settings_link_only_to_what_the_role_opens(admin, supervisor):
    assert reverse("staff:list") in portal_as(admin).get(reverse("portal:settings")).text
    assert reverse("staff:list") not in portal_as(supervisor).get(reverse("portal:settings")).text


def test_admin_inspects_and_replays_dead_letters(admin):
    dead = {"queue": "casework", "due_at": None, "died_at": timezone.now()}
    jobs = [
        Job.objects.create(name="staff.alert", failure=cause, **dead) for cause in ("one", "two", "other")
    ]
    portal, url = portal_as(admin), reverse("portal:dead_letters")
    assert list(portal.get(url, {"q": "TWO"}).context["page"]) == [jobs[1]]
    portal.post(reverse("portal:replay", args=[jobs[0].pk]))
    portal.post(url + "?q=two")
    assert list(ledger.dead_letters()) == [jobs[2]]
    assert api_as(admin).get("/api/v1/status/").json() == {"pending": 2, "dead": 1, "scanned": 0}
    assert Entry.objects.filter(action="job.replayed", actor=admin.pk).count() == 2


def test_failed_jobs_are_told_in_words_and_handled_many_at_once(admin):
    dead = {"name": "staff.alert", "queue": "casework", "due_at": None, "died_at": timezone.now()}
    causes = ("address_refused", "KeyError", "timed_out", "timed_out")
    jobs = [Job.objects.create(failure=cause, arguments={"staff": [1]}, **dead) for cause in causes]
    portal, url = portal_as(admin), reverse("portal:dead_letters")
    page = LexborHTMLParser(portal.get(url).text)
    page.strip_tags(["dialog"])
    shown = page.css_first("tbody").text()
    assert all(words in shown for words in ("Mailing an alert", "refused the address", "An unexpected fault"))
    assert not any(code in shown for code in (*causes, "staff.alert", "[1]"))
    assert set(portal.get(url, {"q": "too LONG"}).context["page"]) == set(jobs[2:])
    portal.post(url, {"action": "discard", "chosen": [jobs[0].pk, jobs[1].pk]})
    portal.post(url, {"action": "replay", "chosen": [jobs[1].pk, jobs[2].pk]})
    assert portal.post(url, {"action": "discard", "chosen": ["x"]}).status_code == 400
    assert (list(ledger.dead_letters()), Job.objects.filter(name="staff.alert").count()) == ([jobs[3]], 2)


def test_every_job_has_a_title():
    handlers = ledger._handlers.items()
    own = {name for name, handler in handlers if not handler.call.__module__.startswith("tests")}
    assert own == set(job_names.TITLES)


def test_audit_log_filters_by_person_case_action_and_date(auditor, caseworker):
    case, today = uuid.uuid4(), timezone.localdate()
    mine = audit.record("case.read", actor=caseworker, case_id=case).pk
    theirs = audit.record("case.renewed", actor=audit.Actor.CLIENT, case_id=uuid.uuid4()).pk
    portal, script = portal_as(auditor), api_as(auditor)
    for query, expected in [
        ({"actor": caseworker.pk}, [mine]),
        ({"actor": "client"}, [theirs]),
        ({"case": case}, [mine]),
        ({"case": "no such"}, []),
        ({"action": "case.", "since": today, "until": today}, [theirs, mine]),
        ({"until": "2020-01-01"}, []),
    ]:
        assert [line.entry.pk for line in portal.get("/audit/", query).context["lines"]] == expected
        assert [row["sequence"] for row in script.get("/api/v1/audit/", query).json()["results"]] == expected


@pytest.mark.parametrize("query", [{"since": "0001-01-01"}, {"until": "x"}, {"case": "\0"}, {"actor": "x"}])
def test_bad_audit_filter_is_named(auditor, query):
    assert list(portal_as(auditor).get("/audit/", query).context["form"].errors) == list(query)
    assert api_as(auditor).get("/api/v1/audit/", query).json()["detail"].startswith(next(iter(query)))


def test_audit_export_keeps_text_as_text_and_is_itself_logged(auditor):
    audit.record("case.read", actor=make_staff("caseworker", name='=1+1,"x"'))
    body = portal_as(auditor).get(reverse("audit_export"), {"action": "case.read"}).content
    (row,) = csv.DictReader(io.StringIO(body.decode("utf-8-sig")))
    assert row["actor_name"] == '\'=1+1,"x"'
    assert Entry.objects.get(action="audit.exported").facts == {"entries": 1}


def test_schema_and_reference_cover_the_api(client, caseworker):
    status = client.get("/api/v1/schema/").json()["paths"]["/api/v1/status/"]["get"]
    assert set(status["responses"]) == {"200", "4XX"}
    routes = portal_as(caseworker).get(reverse("portal:api_reference")).context["routes"]
    (route,) = [route for route in routes if route.path == "status/"]
    assert [member.name for member in route.answer] == ["pending", "dead", "scanned"]


def test_no_two_parts_of_the_schema_share_a_name(tmp_path):
    call_command("spectacular", fail_on_warn=True, file=tmp_path / "schema.yml")
    assert "TimelineEntry:" in (tmp_path / "schema.yml").read_text()


def test_doctor_reports_the_device_in_use_and_fails_on_the_wrong_master_key(settings):
    material.model_dir()
    out = io.StringIO()
    call_command("doctor", stdout=out)
    assert "ExecutionProvider" in out.getvalue()
    settings.MASTER_KEY = master.encode(cipher.new_key())
    with pytest.raises(CommandError, match="attention: Master key"):
        call_command("doctor", stdout=out)
