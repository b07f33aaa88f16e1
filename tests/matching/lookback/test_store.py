from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection, transaction

from matching.lookback import store
from matching.lookback.index import IndexUnusable
from matching.vision.triage import drawn
from tests.matching.lookback.faces import MODEL, calibration, named, strangers
from tests.material import NO_POSTGRES

pytestmark = [pytest.mark.django_db, pytest.mark.races]
on_postgres = pytest.mark.skipif(connection.vendor != "postgresql", reason=NO_POSTGRES)
FACE = strangers(1)[0]


@pytest.fixture(autouse=True)
def _own_data_folder(settings, tmp_path):
    settings.DATA_DIR = tmp_path
    settings.LOOKBACK_DAYS = 30


def found():
    return [hit.url for hit in store.search(calibration(), [FACE], 0.9)]


def query(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return cursor.description and cursor.fetchall()


def test_nothing_is_kept_while_look_back_is_off(settings, tmp_path):
    settings.LOOKBACK_DAYS = 0
    store.remember(MODEL, [("face", FACE)])
    store.tidy()
    assert (found(), store.face_index().days(), list(tmp_path.iterdir())) == ([], [], [])


def test_days_past_the_setting_are_not_searched_and_are_then_deleted():
    today = datetime.now(UTC).date()
    for age in (30, 31):
        store.face_index().add(MODEL, [(f"{age} days", FACE)], today - timedelta(age))
    store.remember(MODEL, [("today", FACE)])
    assert found() == ["today", "30 days"]
    store.tidy()
    assert [(today - day.day).days for day in store.face_index().days()] == [30, 0]


def test_setting_zero_deletes_the_index(settings, tmp_path):
    store.remember(MODEL, [("face", FACE)])
    settings.LOOKBACK_DAYS = 0
    assert found() == []
    store.tidy()
    assert (store.face_index().days(), list(tmp_path.iterdir())) == ([], [])


def test_drawings_are_left_out_once_the_model_has_a_classifier():
    faces = named(strangers(3), "face")
    assert len(store.without_drawings(MODEL, faces)) == 3
    store.trained_folder().mkdir()
    classifier = drawn.DrawnClassifier(MODEL, faces[1][1], 0.9)
    drawn.weights_path(store.trained_folder(), MODEL).write_text(classifier.to_json())
    assert [url for url, _ in store.without_drawings(MODEL, faces)] == ["face/0", "face/2"]
    assert store.without_drawings(MODEL, []) == []


@on_postgres
def test_postgresql_needs_no_extension_until_a_face_is_kept():
    query("DROP EXTENSION IF EXISTS vector CASCADE")
    store.tidy()
    assert (found(), store.face_index().days()) == ([], [])
    assert query("SELECT 1 FROM pg_extension WHERE extname = 'vector'") == []


@on_postgres
def test_a_role_that_cannot_add_pgvector_is_told_what_to_do():
    query("DROP EXTENSION IF EXISTS vector CASCADE")
    query("SET LOCAL ROLE pg_monitor")
    with pytest.raises(IndexUnusable, match="CREATE EXTENSION vector"):
        store.remember(MODEL, [("face", FACE)])
    query("RESET ROLE")


@on_postgres
def test_faces_on_postgresql_are_undone_with_their_transaction():
    with transaction.atomic():
        store.remember(MODEL, [("undone", FACE)])
        transaction.set_rollback(True)
    store.remember(MODEL, [("kept", FACE)])
    assert found() == ["kept"]
