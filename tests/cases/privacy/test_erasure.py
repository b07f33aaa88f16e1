"""Erasure, retention and the client's copy."""

import io
import json
import zipfile
from datetime import date, timedelta

import pytest
from django.apps import apps
from django.http import Http404
from django.utils import timezone

from cases import minors
from cases.casework import client_urls, conversation, details, lifecycle, notes
from cases.consent import authority
from cases.identity import photos
from cases.intake import drafts
from cases.models import Case, CaseState, Draft, Photo
from cases.privacy import erasure, export
from protection.audit import chain
from protection.audit.chain import Actor
from protection.devtools.demo.drawn_people import portrait
from protection.jobs import ledger
from protection.jobs.models import Job
from protection.vault import erasures, files, keys
from tests.cases.builders import approved_case, new_case, submitted_case
from tests.cases.checks import everything_stored, refused
from tests.ledger import drain, race
from tests.staff import make_staff

LONG_AGO = timezone.now() - timedelta(days=400)


@pytest.fixture
def full_case(caseworker, supervisor):
    case = approved_case(caseworker, supervisor, name="marker-name", contact="marker-contact")
    authority.sign(case, "marker-signature", actor=Actor.CLIENT)
    client_urls.add(
        case, ["http://127.0.0.1:9/marker-url", "http://127.0.0.1:9/marker-minor"], actor=Actor.CLIENT
    )
    notes.add(case, "marker-note", actor=caseworker)
    notes.remind(case, "marker-reminder", date(2030, 1, 1), actor=caseworker)
    conversation.send(case, "marker-message", actor=Actor.CLIENT)
    stop = minors.stop(case, ["http://127.0.0.1:9/marker-minor"], actor=caseworker)
    minors.refer(stop, "marker-hotline", "marker-reference", actor=caseworker)
    return case


def run_job(name):
    Job.objects.all().delete()
    ledger.enqueue(name)
    drain("jobs.casework")


def test_nothing_about_a_client_is_stored_in_clear(full_case):
    drafts.update(drafts.start(age_in_doubt=False), story="marker-draft")
    stored = everything_stored()
    assert full_case.reference.encode() in stored
    assert b"marker-" not in stored and photos.read(full_case.photos.get())[700:760] not in stored


def test_erasure_destroys_the_key_the_rows_and_the_files(full_case, caseworker):
    erasure.erase(full_case, actor=caseworker)
    drain("jobs.casework")
    with pytest.raises(keys.KeyDestroyed):
        keys.get(full_case.pk)
    kept = [
        model
        for model in apps.get_app_config("cases").get_models(include_auto_created=True)
        if hasattr(model, "case") and model.objects.exists()
    ]
    tombstone = Case.objects.get()
    assert kept == [] and files.names(full_case.pk) == []
    assert (tombstone.state, tombstone.display_name, tombstone.contact) == (CaseState.ERASED, None, None)
    assert full_case.pk in erasures.known() and chain.verify().fault is None
    with pytest.raises(Http404):
        notes.add(full_case, "late", actor=caseworker)


def test_a_legal_hold_refuses_erasure_but_not_withdrawal(caseworker, supervisor):
    case = approved_case(caseworker, supervisor)
    with refused("role_needed"):
        details.set_legal_hold(case, True, actor=caseworker)
    details.set_legal_hold(case, True, actor=supervisor)
    erasure.request(case)
    assert not Case.objects.searchable()
    with refused("legal_hold"):
        erasure.erase(case, actor=supervisor)
    with refused("legal_hold"):
        photos.remove(case.photos.get(), actor=supervisor)
    assert case.pk not in erasures.known()


def test_what_a_backup_brings_back_is_erased_again(supervisor):
    case = details.set_legal_hold(new_case(supervisor), True, actor=supervisor)
    draft = drafts.start(age_in_doubt=False)
    for listed in (case.pk, case.pk, draft.pk):
        erasure.erase_restored(listed)
    assert Case.objects.get().is_erased and keys.preload([case.pk, draft.pk]) == {}


def test_retention_erases_only_what_is_due(supervisor):
    def closed():
        return lifecycle.close(new_case(supervisor), actor=supervisor)

    stale_intake, old, held, unreported, working = (
        submitted_case()[0],
        closed(),
        closed(),
        closed(),
        new_case(supervisor),
    )
    details.set_legal_hold(held, True, actor=supervisor)
    minors.stop(unreported, ["http://127.0.0.1:9/a"], actor=supervisor)
    photos.add(working, portrait(1, 0), actor=supervisor)
    Case.objects.update(created_at=LONG_AGO)
    Case.objects.exclude(ended_at=None).update(ended_at=LONG_AGO)
    Photo.objects.update(added_at=LONG_AGO)
    submitted_case(), closed()
    fresh_photo = photos.add(working, portrait(1, 0), actor=supervisor)
    run_job("cases.retention")
    assert set(Case.objects.filter(state=CaseState.ERASED)) == {stale_intake, old}
    assert list(Photo.objects.all()) == [fresh_photo]


def test_the_schedule_ends_expired_consents_and_forgets_expired_drafts(caseworker):
    case, draft = new_case(caseworker), drafts.start(age_in_doubt=False)
    drafts.add_photo(draft, portrait(1, 0))
    Draft.objects.update(expires_at=LONG_AGO)
    case.consents.update(expires_at=LONG_AGO)
    run_job("cases.expire")
    assert not Draft.objects.exists() and not files.names(draft.pk) and not keys.preload([draft.pk])
    assert {consent.ending for consent in case.consents.all()} == {"expired"}


def test_discarding_a_draft_that_was_sent_leaves_the_case_whole(db):
    case, _code = submitted_case()
    drafts.discard(case.pk)
    keys.clear_cache()
    assert Case.objects.get().display_name == "Client B"


def test_the_clients_copy_holds_their_data_and_nothing_stopped(full_case, caseworker):
    photos.propose(full_case, portrait(1, 1), actor=caseworker)
    export.request(full_case)
    copy = zipfile.ZipFile(io.BytesIO(export.archive(full_case, actor=caseworker)))
    record = json.loads(copy.read("case.json"))
    assert set(copy.namelist()) == {
        "README.txt",
        "case.json",
        "photos/1.jpg",
        "authority.pdf",
        "search.json",
        "removal.json",
    }
    assert (record["format"], record["name"], record["notes"]) == (1, "marker-name", [])
    assert record["addresses"] == ["http://127.0.0.1:9/marker-url"]
    assert record["messages"][0]["text"] == "marker-message" and len(record["consents"]) == 3
    assert Case.objects.get().copy_requested_at is None
    with pytest.raises(Http404):
        export.archive(full_case, actor=make_staff("caseworker"))


@pytest.mark.races
def test_a_note_written_during_erasure_does_not_survive_it(transactional_db):
    caseworker = make_staff("caseworker")
    case = new_case(caseworker)
    erased, _note = race(
        lambda: erasure.erase(case, actor=caseworker), lambda: notes.add(case, "a", actor=caseworker)
    )
    assert erased.is_erased and not case.notes.exists()
