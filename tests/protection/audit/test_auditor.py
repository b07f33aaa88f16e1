"""What an auditor sees and does in the portal."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.urls import reverse

from protection.audit import chain, checkpoints, listings, triggers
from protection.audit.models import Entry, Head
from protection.jobs import ledger
from protection.operations import incidents
from protection.operations.readings import backups
from protection.staff.models import Staff
from tests.cases.builders import new_case
from tests.ledger import drain
from tests.staff import api_as, portal_as
from tests.takedowns.builders import drafted, listed

pytestmark = pytest.mark.django_db
NOT_WHOLE = "The audit log is not whole"


@pytest.fixture
def portal(auditor, settings, tmp_path):
    """On a database whose owner has dropped the triggers."""
    settings.DATA_DIR, settings.EMAIL_HOST = tmp_path, "mail.invalid"
    Staff.objects.update(email="auditor@organisation.invalid")
    for number in range(3):
        chain.record("case.read", actor=auditor, number=number)
    triggers.remove(connection)
    return portal_as(auditor)


def verified(portal, checkpoint=None):
    data = {"checkpoint": SimpleUploadedFile("kept.json", checkpoint)} if checkpoint else {}
    return portal.post(reverse("audit_verify"), data, follow=True).text


def cut_short():
    Entry.objects.filter(sequence__gt=2).delete()
    Head.objects.update(sequence=2, hash=Entry.objects.get(pk=2).hash)


@pytest.mark.parametrize("change", [{"actor": "system"}, {"facts": [2**60]}])
def test_a_tampered_log_is_shown_as_such_and_yields_no_checkpoint(portal, auditor, change, mailoutbox):
    assert "Not verified yet" in portal.get("/audit/").text
    assert "Whole up to entry 4" in verified(portal)
    Entry.objects.filter(pk=2).update(**change)
    assert portal.get("/audit/").text.count("Tampered with") == 1

    assert portal.get("/audit/checkpoint.json").status_code == 409
    assert api_as(auditor).get("/api/v1/audit/checkpoint/").json()["code"] == "audit_not_whole"
    assert "Entry 2 was changed" in verified(portal)
    assert NOT_WHOLE in portal.get("/").text and incidents.IncidentKind.AUDIT_BROKEN in incidents.present()
    drain("jobs.casework")
    assert [mail.subject for mail in mailoutbox] == [f"[Protection] {NOT_WHOLE}"]


def test_a_saved_checkpoint_is_verified_in_the_portal(portal):
    kept = portal.get("/audit/checkpoint.json").content
    assert "is not an audit checkpoint" in verified(portal, b"\xff")
    cut_short()
    assert "The log was cut short" in verified(portal, kept)
    assert Entry.objects.get(action="audit.verified").facts["fault"] == "cut_short"


def test_a_machine_without_the_checkpoint_does_not_clear_the_alarm(portal):
    verified(portal)
    cut_short()
    assert checkpoints.verify([]).fault
    checkpoints.own_file().unlink()
    assert NOT_WHOLE in verified(portal)


@pytest.mark.django_db(transaction=True)
def test_a_tampered_log_is_still_backed_up_but_not_vouched_for(portal, settings, tmp_path):
    settings.BACKUP_DIR = tmp_path
    Entry.objects.filter(pk=2).update(actor="system")
    ledger.enqueue(backups.JOB)
    drain("jobs.casework")
    assert list(tmp_path.glob("*.backup")) and not list(tmp_path.glob("*.checkpoint.json"))


def test_a_search_by_case_finds_the_lists_that_showed_it(auditor, caseworker):
    shown, other, unseen = (new_case(caseworker) for _ in range(3))
    listings.record("cases.listed", [shown.pk, other.pk], actor=caseworker)
    for case, count in ((shown, 1), (unseen, 0)):
        query = {"case": case.reference.lower(), "action": "cases."}
        assert len(api_as(auditor).get("/api/v1/audit/", query).json()["results"]) == count
        assert portal_as(auditor).get("/audit/", query).text.count("2 cases shown") == count


def test_an_auditor_sees_who_listed_or_searched_for_a_client(auditor, caseworker):
    sought, other = new_case(caseworker, name="Client A"), new_case(caseworker, name="Client B")
    drafted(listed(sought, "https://board.test/1"), caseworker)
    portal, script = portal_as(caseworker), api_as(caseworker)
    portal.get(reverse("cases:list"))
    portal.post(reverse("cases:list"), {"q": "client a"}, follow=True)
    script.get("/api/v1/cases/", {"q": "client a"})
    portal.get(reverse("takedowns:worklist"))
    script.get("/api/v1/worklist/")

    def looks(case):
        found = api_as(auditor).get("/api/v1/audit/", {"case": case.reference}).json()["results"]
        return [(row["action"], row["facts"].get("searched")) for row in found if row["case_id"] is None]

    searches = [("cases.listed", True)] * 2
    assert looks(sought) == [("worklist.viewed", None)] * 2 + searches + [("cases.listed", False)]
    assert looks(other) == [("cases.listed", False)]
