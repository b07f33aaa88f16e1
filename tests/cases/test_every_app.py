"""What a case's own actions do in the apps above it, on a case that has been through the whole job."""

import io
import threading
import zipfile
from functools import partial

import pytest
from django.apps import apps
from django.core.management import call_command
from django.db import connection

from cases import hooks, minors
from cases.casework import details, lifecycle, next_step, timeline
from cases.consent import consents
from cases.models import Case, ConsentKind
from cases.privacy import erasure, export, leftovers
from matching.models import Candidate, Decision, Location, Watched
from matching.review import decisions, pictures
from protection.audit import chain as audit
from protection.backup import rows
from protection.devtools.demo.drawn_people import portrait
from protection.jobs import ledger
from protection.jobs.models import Job
from protection.organisation.models import Organisation
from protection.portal.models import Milestone
from protection.runtime import installation
from protection.vault import cipher, fields, files, keys, master
from takedowns.models import NoticeState
from takedowns.notices import drafts
from tests.cases.builders import new_case
from tests.cases.checks import refused
from tests.ledger import drain, race
from tests.matching.scenery import CLIENT
from tests.material import NO_POSTGRES
from tests.staff import api_as, portal_as
from tests.takedowns import builders as takedowns


@pytest.fixture
def case(world):
    """The post "a" is confirmed, with evidence and an approved notice. Nobody has looked at "b"."""
    Organisation.objects.create(pk=1, name="Support Desk", email="desk@support.test")
    case = world.client()
    world.post("a", portrait(CLIENT, 3))
    world.post("b", portrait(CLIENT, 4))
    world.search()
    decisions.decide(world.candidate(case, "a"), Decision.REMOVE, actor=world.caseworker)
    drain()
    drafts.approve(takedowns.drafted(case.findings.all(), world.caseworker), actor=world.caseworker)
    assert case.captures.exists()
    return case


def tables_that_know(case):
    models = [model for model in apps.get_models(include_auto_created=True) if hasattr(model, "case_id")]
    return {model._meta.label for model in models if model.objects.filter(case_id=case.pk).exists()}


def every_row():
    tables = [model for model in rows.tables(apps) if model._meta.app_label != "audit"]
    return {model: list(model._base_manager.order_by("pk").values_list()) for model in tables}


def every_sealed_value():
    """Opened, so a value that its key no longer opens raises."""
    keys.clear_cache()
    return {
        (model._meta.label, row.pk, field.name): getattr(row, field.name)
        for model in rows.tables(apps)
        for field in model._meta.fields
        if isinstance(field, fields._Sealed)
        for row in model.objects.all()
    }


def test_withdrawal_stops_every_app_and_erasure_leaves_only_the_log(world, case):
    assert next_step.for_case(case, world.caseworker).url == f"/review/?case={case.pk}"
    decisions.decide(other := world.candidate(case, "b"), Decision.LEAVE, actor=world.caseworker)
    assert next_step.for_case(case, world.caseworker).text == "A notice needs you: Approved, to send"
    decisions.undo(other, actor=world.caseworker)
    story = [event.text for event in timeline.events(timeline.entries(case))]
    assert story[:2] == ["A notice was approved", "A candidate was confirmed"]
    with zipfile.ZipFile(io.BytesIO(export.archive(case, actor=world.caseworker))) as copy:
        copied = b"".join(map(copy.read, copy.namelist()))
    assert b"/a.bin" in copied and b"/b.bin" not in copied

    lifecycle.withdraw(case, actor=world.caseworker)
    assert case.notices.get().state == NoticeState.CANCELLED and not case.references.exists()
    assert not case.findings.filter(due_at__isnull=False).exists()
    with refused("wrong_state"):
        decisions.decide(world.candidate(case, "b"), Decision.REMOVE, actor=world.caseworker)

    assert {label.split(".")[0] for label in tables_that_know(case)} >= {"cases", "matching", "takedowns"}
    erasure.erase(case, actor=world.caseworker)
    drain()
    assert tables_that_know(case) == {"audit.Entry"} and files.names(case.pk) == []
    assert not any(every_sealed_value().values()) and audit.verify().fault is None


def test_the_search_and_a_stop_pass_over_an_erased_cases_candidates_until_they_are_deleted(
    world, case, monkeypatch
):
    monkeypatch.setattr(leftovers, "ROWS_A_STEP", 1)
    address = case.findings.get().media_url
    erasure.erase(case, actor=world.caseworker)
    Job.objects.filter(name=leftovers.JOB).delete()
    other = world.client()
    world.post("c", portrait(CLIENT, 3))
    world.search()
    minors.stop(other, [address], actor=world.caseworker)
    drain()
    left = [model._base_manager.filter(case=case) for model in (Candidate, Location, Watched)]
    assert all(rows.exists() for rows in left) and other.candidates.filter(state="minor").exists()
    assert not Candidate.objects.filter(case=case).exists()
    ledger.enqueue(leftovers.JOB)
    drain()
    assert not any(rows.exists() for rows in left)


def test_what_a_legal_hold_kept_goes_when_it_is_released(world, case):
    rejected = world.candidate(case, "b")
    details.set_legal_hold(case, True, actor=world.supervisor)
    decisions.decide(rejected, Decision.NOT_CLIENT, actor=world.caseworker)
    consents.withdraw(case, ConsentKind.EVIDENCE, actor=world.caseworker)
    assert rejected.picture_file in files.names(case.pk) and case.captures.exists()
    details.set_legal_hold(case, False, actor=world.supervisor)
    assert rejected.picture_file not in files.names(case.pk) and not case.captures.exists()


def test_withdrawing_consent_to_search_deletes_the_face_data_and_expiry_does_not(world):
    case = world.client()
    case.consents.update(expires_at=case.created_at)
    consents.expire(case)
    assert case.references.count() == 2
    consents.give(case, ConsentKind.SEARCH, actor=world.caseworker)
    consents.withdraw(case, ConsentKind.SEARCH, actor=world.caseworker)
    assert not case.references.exists()
    consents.give(case, ConsentKind.SEARCH, actor=world.caseworker)
    drain()
    assert case.references.count() == 2


def test_work_goes_on_after_a_rotation_a_backup_and_a_restore(world, case, settings, tmp_path):
    settings.EMBEDDED = True  # where a rotation makes the new key by itself
    settings.DATA_DIR, settings.ERASURE_LIST = tmp_path, tmp_path / "erasures.txt"
    installation.prepare()
    waiting = world.candidate(case, "b")
    before = every_sealed_value(), pictures.picture(waiting), sorted(files.names(case.pk))
    new_key = master.encode(cipher.new_key())
    settings.MASTER_KEY = f"{new_key},{master.encode(master.load())}"
    call_command("rotate_keys")
    settings.MASTER_KEY = new_key
    Milestone.objects.bulk_create(Milestone(name=number) for number in range(rows.BATCH + 1))
    stored, entries = every_row(), audit.verify().entries
    call_command("backup", tmp_path / "all.backup")
    call_command("flush", interactive=False)
    files.delete_all(case.pk)

    call_command("restore", tmp_path / "all.backup")
    assert every_row() == stored and audit.verify() == audit.ChainVerdict(entries + 1)
    assert (every_sealed_value(), pictures.picture(waiting), sorted(files.names(case.pk))) == before
    decisions.decide(waiting, Decision.REMOVE, actor=world.caseworker)
    drain()
    assert [finding.state for finding in case.findings.all()] == ["live", "live"]


@pytest.mark.races
@pytest.mark.django_db(transaction=True)
def test_a_withdrawal_wins_over_the_approval_of_a_notice_at_the_same_moment(caseworker, supervisor):
    Organisation.objects.create(pk=1, name="Support Desk", email="desk@support.test")
    case = new_case(caseworker)
    notice = takedowns.drafted(takedowns.listed(case, "https://board.test/1"), caseworker)
    race(
        partial(drafts.approve, notice, actor=caseworker), partial(lifecycle.withdraw, case, actor=supervisor)
    )
    assert case.notices.get().state == NoticeState.CANCELLED


@pytest.mark.races
@pytest.mark.django_db(transaction=True)
@pytest.mark.skipif(connection.vendor != "postgresql", reason=NO_POSTGRES)  # SQLite has one writer
def test_of_two_actions_that_wait_for_each_other_one_is_told_to_try_again(caseworker, monkeypatch):
    pair, both_locked = [new_case(caseworker), new_case(caseworker)], threading.Barrier(2)

    def lock_the_other(case):
        both_locked.wait(30)
        Case.objects.exclude(pk=case.pk).get().locked()

    monkeypatch.setattr(hooks.search_changed, "_receivers", [lock_the_other])
    answers = race(
        partial(api_as(caseworker).post, f"/api/v1/cases/{pair[0].pk}/pause/"),
        partial(portal_as(caseworker).post, f"/cases/{pair[1].pk}/pause/"),
    )
    (undone,) = [answer for answer in answers if answer.status_code == 409]
    assert "Try again" in undone.text and Case.objects.filter(state="paused").count() == 1
