"""Only a verified, consenting adult's own face is searched for."""

import io

import pytest
from PIL import Image

from cases.casework import details, lifecycle
from cases.consent import consents
from cases.identity import identity_check, photos
from cases.models import Case, CaseState
from protection.audit.models import Entry
from protection.devtools.demo.drawn_people import portrait
from protection.jobs.models import Job
from tests.cases.builders import approved_case, new_case, submitted_case, verified_case
from tests.cases.checks import refused
from tests.ledger import race
from tests.staff import make_staff

FACE = portrait(1, 0)


def checked_case(verifier, *concerns):
    case = verified_case(verifier, [FACE] * len(concerns))
    for photo, concern in zip(case.photos.all(), concerns, strict=True):
        photos.record_check(photo, concern=concern)
    return case


def test_nobody_under_18_can_be_registered(caseworker):
    with refused("adults_only"):
        lifecycle.register("Client A", adult=False, consents=["search"], actor=caseworker)
    assert not Case.objects.exists()


def test_no_photo_is_offered_for_analysis_before_the_identity_check(caseworker):
    case = new_case(caseworker)
    photo = photos.add(case, FACE, actor=caseworker)
    photos.record_check(photo)
    assert case.photos.get().state == "waiting"
    assert not photos.awaiting_check(case) and not Job.objects.filter(name="matching.check_photos")
    identity_check.verify(case, "in_person", actor=caseworker)
    assert list(photos.awaiting_check(case)) == [photo]
    assert Job.objects.get(name="matching.check_photos").case_id == case.pk


def test_no_photo_is_analysed_without_consent_to_search(caseworker):
    case = verified_case(caseworker, [FACE], consents=["removal"])
    assert not photos.awaiting_check(case)
    consents.give(case, "search", actor=caseworker)
    assert photos.awaiting_check(case) and Job.objects.filter(name="matching.check_photos")


def test_an_untriaged_intake_cannot_be_verified(supervisor):
    with refused("wrong_state"):
        identity_check.verify(submitted_case()[0], "video_call", actor=supervisor)


def test_verifier_cannot_approve_their_own_check(supervisor):
    case = checked_case(supervisor, "")
    with refused("second_person_needed"):
        identity_check.approve(case, actor=supervisor)
    assert not Case.objects.searchable()


def test_a_colleagues_later_check_does_not_let_the_verifier_approve_their_own_photos(supervisor):
    case = checked_case(supervisor, "")
    identity_check.verify(case, "in_person", actor=make_staff("supervisor"))
    for chosen in (None, [case.photos.get().pk]):
        with refused("second_person_needed"):
            identity_check.approve(case, photo_ids=chosen, actor=supervisor)


def test_approval_needs_a_supervisor_a_check_a_good_photo_and_consent(caseworker, supervisor):
    case = new_case(caseworker)
    photo = photos.add(case, FACE, actor=caseworker)
    with refused("role_needed"):
        identity_check.approve(case, actor=caseworker)
    with refused("identity_check_needed"):
        identity_check.approve(case, actor=supervisor)
    identity_check.verify(case, "video_call", actor=caseworker)
    photos.record_check(photo, reason="blurred")
    with refused("no_accepted_photo"):
        identity_check.approve(case, actor=supervisor)
    consents.withdraw(case, "search", actor=caseworker)
    with refused("consent_needed"):
        identity_check.approve(case, actor=supervisor)


def test_approval_starts_the_search(caseworker, supervisor, heard):
    case, changes = checked_case(caseworker, ""), heard("search_changed")
    assert not photos.usable(case)
    identity_check.approve(case, actor=supervisor)
    assert list(Case.objects.searchable()) == [case] and photos.usable(case).count() == 1
    assert [changed.state for (changed,) in changes] == [CaseState.ACTIVE]


def test_a_later_photo_needs_the_same_check_and_a_second_person(caseworker, supervisor):
    case = approved_case(caseworker, supervisor)
    later = photos.add(case, FACE, actor=supervisor)
    assert not photos.awaiting_check(case)
    identity_check.verify(case, "video_call", actor=supervisor)
    photos.record_check(later)
    with refused("second_person_needed"):
        identity_check.approve(case, actor=supervisor)
    assert later not in photos.usable(case)
    identity_check.approve(case, actor=make_staff("supervisor"))
    assert later in photos.usable(case)


def test_a_photo_slipped_in_during_the_check_is_not_vouched_for(caseworker):
    case = new_case(caseworker)
    seen, slipped = (photos.add(case, FACE, actor=caseworker) for _ in range(2))
    identity_check.verify(case, "video_call", photo_ids=[seen.pk], actor=caseworker)
    assert list(photos.awaiting_check(case)) == [seen] and list(photos.unattested(case)) == [slipped]


def test_a_photo_that_matches_another_case_is_used_only_if_named(caseworker, supervisor):
    case = checked_case(caseworker, "unlike_the_rest", "matches_another_case")
    odd, matching = case.photos.all()
    identity_check.approve(case, actor=supervisor)
    assert list(photos.usable(case)) == [odd]
    with refused("matches_another_case"):
        identity_check.approve(case, actor=supervisor)
    identity_check.approve(case, photo_ids=[matching.pk], actor=supervisor)
    assert list(photos.usable(case)) == [odd, matching]


def test_another_cases_photo_cannot_be_approved_into_this_one(caseworker, supervisor):
    case, other = checked_case(caseworker, ""), checked_case(caseworker, "")
    with refused("unknown_photo"):
        identity_check.approve(case, photo_ids=[other.photos.get().pk], actor=supervisor)


def test_a_proposed_crop_needs_a_second_person_and_goes_when_a_look_alike_is_flagged(caseworker, supervisor):
    case = approved_case(caseworker, supervisor)
    crop = photos.propose(case, FACE, actor=supervisor)
    photos.record_check(crop)
    with refused("second_person_needed"):
        identity_check.approve(case, actor=supervisor)
    identity_check.approve(case, actor=make_staff("supervisor"))
    assert crop in photos.usable(case)
    details.edit(case, look_alike=True, actor=caseworker)
    assert crop not in photos.usable(case)
    with refused("look_alike"):
        photos.propose(case, FACE, actor=caseworker)
    with refused("role_needed"):
        details.edit(case, look_alike=False, actor=caseworker)


def test_location_and_camera_details_are_stripped(caseworker):
    exif, upload = Image.Exif(), io.BytesIO()
    exif[0x010F] = "MarkerCamera"
    exif.get_ifd(0x8825).update({1: "N", 2: (35.0, 41.0, 0.0)})
    Image.open(io.BytesIO(FACE)).save(upload, "JPEG", exif=exif, comment=b"MarkerComment")
    assert b"MarkerCamera" in upload.getvalue()
    stored = photos.read(photos.add(new_case(caseworker), upload.getvalue(), actor=caseworker))
    assert b"Marker" not in stored and not Image.open(io.BytesIO(stored)).getexif()


@pytest.mark.races
def test_two_supervisors_approving_at_once_approve_once(transactional_db):
    case = checked_case(make_staff("caseworker"), "")
    first, second = make_staff("supervisor"), make_staff("supervisor")
    results = race(
        lambda: identity_check.approve(case, actor=first), lambda: identity_check.approve(case, actor=second)
    )
    assert sorted(getattr(result, "code", "done") for result in results) == ["done", "no_accepted_photo"]
    assert Entry.objects.filter(action="case.approved").count() == 1


@pytest.mark.races
def test_a_withdrawal_wins_over_an_approval_at_the_same_moment(transactional_db):
    caseworker, supervisor = make_staff("caseworker"), make_staff("supervisor")
    case = checked_case(caseworker, "")
    race(
        lambda: identity_check.approve(case, actor=supervisor),
        lambda: lifecycle.withdraw(case, actor=caseworker),
    )
    assert Case.objects.get().state == CaseState.WITHDRAWN and not Case.objects.searchable()
