"""Erasing a case whose rows are too many for one transaction."""

from itertools import pairwise

import pytest
from django.apps import apps
from django.core.management import call_command
from django.db import transaction
from django.utils import timezone

from cases import minors
from cases.models import LongAction
from cases.privacy import erasure, leftovers
from protection.audit import chain as audit
from protection.jobs import ledger
from protection.jobs.models import Job
from protection.runtime import installation
from protection.vault import erasures, files, keys
from takedowns.checks import schedule
from takedowns.evidence import captures
from takedowns.models import Finding
from takedowns.reports import outcomes
from tests.cases.builders import new_case
from tests.ledger import drain
from tests.staff import api_as, portal_as
from tests.steps import STEP, Crash, finish
from tests.takedowns.builders import drafted, listed, recipient, sent

URLS = [f"https://board.test/post/{number}" for number in range(25)]


def rows_of(case):
    models = [model for model in apps.get_models() if hasattr(model, "case_id") and model is not audit.Entry]
    return sum(model._base_manager.filter(case_id=case.pk).count() for model in models)


@pytest.fixture
def erased(case, caseworker, steps, monkeypatch):
    """Its key has gone, and all its findings, notices and captures are still in their tables."""
    rows = listed(case, *URLS)
    for row in rows:
        captures._keep(
            row.case_id, row, {captures.PAGE: b"A post"}, [captures._entry(captures.PAGE, b"A post")]
        )
    sent(drafted(rows, caseworker, recipient=recipient(caseworker)), caseworker)
    case.findings.update(due_at=timezone.now())
    monkeypatch.setattr(outcomes, "COUNTED_ON_EVERY_VIEW", 0)
    outcomes.recount(transaction.atomic())
    erasure.erase(case, actor=caseworker)
    assert Finding._base_manager.count() == 25
    return case


def test_the_key_goes_at_once_and_the_rows_a_step_at_a_time(erased, supervisor, steps):
    with pytest.raises(keys.KeyDestroyed):
        keys.get(erased.pk)
    assert erased.pk in erasures.known()
    left, pages = [], []
    for number in range(1, 20):
        steps.before(number, lambda: left.append(rows_of(erased)))
    steps.before(4, lambda: pages.append(portal_as(supervisor).get("/cases/").text))
    finish()
    assert "Done: 20 of 127." in pages[0]
    assert len(left) > 5 and all(a - b <= 2 * STEP for a, b in pairwise(left))
    assert rows_of(erased) == 0 and files.names(erased.pk) == [] and audit.verify().fault is None


def test_no_page_route_or_job_meets_the_rows_that_are_left(erased, supervisor):
    portal, api, finding = portal_as(supervisor), api_as(supervisor), Finding._base_manager.first()
    for page in ("/", "/cases/", "/worklist/", "/reports/", "/recipients/"):
        answer = portal.get(page)
        assert answer.status_code == 200 and erased.reference not in answer.text
    for route in ("worklist/", "report/", "report/export.xlsx", "recipients/", "status/"):
        assert api.get(f"/api/v1/{route}").status_code == 200
    assert api.get(f"/api/v1/findings/{finding.pk}/").status_code == 404
    assert outcomes.opening_report(supervisor).total is None

    Job.objects.filter(name=leftovers.JOB).delete()
    other = new_case(supervisor)
    listed(other, URLS[0])
    stop = minors.stop(other, URLS[:2], actor=supervisor)
    for name in ("takedowns.count_outcomes", "takedowns.follow_up"):
        ledger.enqueue(name)
    drain("jobs.casework", schedule.STREAM)
    assert Finding._base_manager.get(stopped=True).case == other and not stop.foreign
    assert Finding._base_manager.filter(case=erased).count() == 25


def test_it_goes_on_after_a_crash_even_if_its_job_is_discarded(erased, steps):
    steps.crash_in(4)
    with pytest.raises(Crash):
        finish()
    Job.objects.all().delete()
    ledger.schedule_repeating()
    Job.objects.exclude(name=leftovers.JOB).delete()
    drain("jobs.casework")
    assert rows_of(erased) == 0


@pytest.mark.django_db(transaction=True)
def test_a_backup_from_the_middle_finishes_it_after_a_restore(request, settings, tmp_path):
    settings.DATA_DIR, settings.ERASURE_LIST = tmp_path, tmp_path / "erasures.txt"
    installation.prepare()
    erased = request.getfixturevalue("erased")
    call_command("backup", tmp_path / "all.backup")
    call_command("flush", interactive=False)
    call_command("restore", tmp_path / "all.backup")
    assert LongAction.objects.exists() and not Finding.objects.exists() and not keys.preload([erased.pk])
    finish()
    assert rows_of(erased) == 0
