import pytest
from django.db import connection

from cases.casework import lifecycle
from cases.identity import identity_check, photos
from matching.models import Reference
from protection.devtools.demo.drawn_people import portrait, scene
from protection.jobs import ledger
from tests.cases.builders import new_case, verified_case
from tests.ledger import drain
from tests.matching.scenery import CLIENT, STRANGER, edited


def outcomes(case):
    return [(photo.state, photo.reason or photo.concern) for photo in case.photos.all()]


def test_no_embedding_is_made_before_the_identity_check(world):
    case = new_case(world.caseworker)
    photos.add(case, portrait(CLIENT), actor=world.caseworker)
    ledger.enqueue("matching.check_photos", case_id=case.pk)
    ledger.enqueue("matching.enrol", case_id=case.pk)
    drain()
    assert not Reference.objects.exists()
    assert outcomes(case) == [("waiting", "")]


def test_each_unusable_photo_gets_its_reason(world):
    good = portrait(CLIENT)
    case = verified_case(
        world.caseworker, [good, scene(1), portrait(CLIENT, 1, size=(110, 110)), edited(good, quality=90)]
    )
    drain()
    assert outcomes(case) == [
        ("accepted", ""),
        ("rejected", "no_face"),
        ("rejected", "face_too_small"),
        ("rejected", "duplicate"),
    ]
    assert case.references.count() == 1


def test_a_photo_of_someone_else_is_pointed_out_to_the_supervisor(world):
    case = verified_case(world.caseworker, [portrait(CLIENT, 0), portrait(CLIENT, 1), portrait(STRANGER)])
    drain()
    assert [concern for _state, concern in outcomes(case)] == ["", "", "unlike_the_rest"]


def test_the_face_of_another_open_case_is_pointed_out_to_the_supervisor(world):
    world.client()
    second = verified_case(world.caseworker, [portrait(CLIENT, 4)])
    drain()
    assert outcomes(second) == [("accepted", "matches_another_case")]


def test_an_embedding_is_stored_encrypted_and_names_its_model(world):
    reference = world.client().references.first()
    with connection.cursor() as cursor:
        cursor.execute("SELECT embedding FROM matching_reference")
        stored = b"".join(bytes(row[0]) for row in cursor.fetchall())
    assert reference.vector.shape == (128,)
    assert reference.vector.tobytes()[:16] not in stored
    assert reference.model_id.startswith("sface")


def test_a_sealed_field_cannot_be_written_in_clear(world):
    with pytest.raises(TypeError, match="encrypted"):
        world.client().references.update(embedding=b"clear")


def test_a_photo_is_not_searched_with_until_a_second_person_approves_it(world):
    case = verified_case(world.caseworker, [portrait(CLIENT)])
    world.post("a", portrait(CLIENT, 3))
    world.search()
    assert world.found(case) == []
    identity_check.approve(case, actor=world.supervisor)
    drain()
    assert world.found(case) == [["a"]]


def test_withdrawal_deletes_the_embeddings(world):
    case = world.client()
    lifecycle.withdraw(case, actor=world.caseworker)
    assert not Reference.objects.exists()
