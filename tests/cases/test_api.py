import io
import uuid

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from cases import minors
from cases.api.urls import _ONE_CASE
from cases.casework import conversation
from cases.identity import photos
from cases.models import Case, Photo
from protection.audit.chain import Actor
from protection.audit.models import Entry
from protection.devtools.demo.drawn_people import portrait
from tests.cases.builders import new_case, submitted_case, verified_case
from tests.staff import api_as, make_staff

CASES = "/api/v1/cases/"


def upload(data):
    return {"file": SimpleUploadedFile("photo.jpg", data)}


def routes(case):
    for route in _ONE_CASE:
        path = str(route.pattern).replace("<uuid:id>", str(uuid.uuid4())).replace("<slug:kind>", "search")
        for method in route.callback.view_class.roles:
            yield method, f"{CASES}{case.pk}/{path}"


def test_a_script_takes_a_case_from_registration_to_erasure(caseworker, supervisor):
    api, body = (
        api_as(caseworker),
        {"display_name": "Client A", "adult": True, "consents": ["search", "removal"]},
    )
    made = api.post(CASES, body, format="json")
    assert (made.status_code, made.json()["state"]) == (201, "open")
    url = f"{CASES}{made.json()['id']}/"
    photo_id = api.post(f"{url}photos/", upload(portrait(1, 0))).json()["id"]
    assert api.post(f"{url}verify/", {"method": "video_call"}, format="json").json()["state"] == "verified"
    photos.record_check(Photo.objects.get(pk=photo_id))
    (row,) = api.get(f"{url}photos/").json()["results"]
    assert (row["id"], row["state"], row["reason"]) == (photo_id, "accepted", "")
    assert api.post(f"{url}approve/").status_code == 403
    assert api_as(supervisor).post(f"{url}approve/").json()["state"] == "active"
    assert api.get(url).json()["searching"] is True
    assert api.post(f"{url}withdraw/", {"erase": False}, format="json").json()["state"] == "withdrawn"
    assert api.post(f"{url}withdraw/", {"erase": True}, format="json").json()["state"] == "erased"
    assert api.get(url).status_code == 404 and api.get(CASES).json() == {"results": [], "next": None}


def test_only_a_supervisor_learns_of_a_concern(caseworker, supervisor):
    case = verified_case(caseworker, [portrait(1, 0)])
    photos.record_check(case.photos.get(), concern="matches_another_case")
    url = f"{CASES}{case.pk}/"
    assert "concern" not in api_as(caseworker).get(f"{url}photos/").json()["results"][0]
    api = api_as(supervisor)
    (row,) = api.get(f"{url}photos/").json()["results"]
    assert (row["state"], row["concern"]) == ("accepted", "matches_another_case")
    assert api.post(f"{url}approve/").json()["code"] == "matches_another_case"
    assert api.post(f"{url}photos/{row['id']}/leave-out/").json()["reason"] == "left_out"


def huge_png():
    file = io.BytesIO()
    Image.new("1", (10_001, 10_001)).save(file, "PNG")
    return file.getvalue()


@pytest.mark.parametrize(
    ("make", "code", "cause"),
    [
        (lambda: b"plain text", "not_an_image", "not an image"),
        (lambda: b"\xff\xd8\xff" + bytes(31 * 1024**2), "file_too_large", "30 MB"),
        (huge_png, "too_many_pixels", "100 megapixels"),
    ],
)
def test_a_bad_upload_is_refused_with_its_cause(caseworker, make, code, cause):
    answer = api_as(caseworker).post(f"{CASES}{new_case(caseworker).pk}/photos/", upload(make()))
    assert (answer.status_code, answer.json()["code"]) == (400, code) and cause in answer.json()["detail"]


@pytest.mark.parametrize(
    "change",
    [
        {"adult": False},
        {"adult": None},
        {"display_name": " "},
        {"display_name": "a\0"},
        {"consents": ["all"]},
        {"consents": [{}]},
    ],
)
def test_a_bad_registration_opens_no_case(caseworker, change):
    answer = api_as(caseworker).post(CASES, {"display_name": "A", "adult": True, **change}, format="json")
    assert answer.status_code == 400 and not Case.objects.exists()


def test_no_route_opens_a_colleagues_case(caseworker):
    case = new_case(caseworker)
    for api in (api_as(make_staff("caseworker")), api_as(make_staff("reviewer", "auditor", "admin"))):
        assert {api.generic(method, url).status_code for method, url in routes(case)} <= {403, 404}


@pytest.mark.parametrize("body", ["", "[]", "null", "{", '{"photos": [1.5], "text": {}, "assignees": "x"}'])
def test_a_bad_body_never_breaks_a_route(supervisor, body):
    api = api_as(supervisor)
    for method, url in routes(new_case(supervisor)):
        answer = api.generic(method, url, body, "application/json")
        assert answer.status_code < 400 or set(answer.json()) == {"code", "detail"}


def test_daily_casework_is_in_the_api(caseworker, supervisor, heard):
    passed = heard("urls_added")
    case, _code = submitted_case(urls=["http://127.0.0.1:9/a"], age_in_doubt=True)
    api, url = api_as(supervisor), f"{CASES}{case.pk}/"

    def post(path, **body):
        answer = api.post(url + path, body, format="json")
        assert answer.status_code < 300, answer.content
        return answer.data

    def rows(path):
        return api.get(url + path).json()["results"]

    assert [post(f"{move}/")["state"] for move in ("accept", "pause", "resume")] == ["open", "paused", "open"]
    post("addresses/decide/", addresses=[rows("addresses/")[0]["id"]], decision="remove")
    assert len(passed) == 1 and rows("addresses/") == []
    assert api.patch(url, {"urgent": True}, format="json").json()["urgent"]
    assert api.patch(url, {"display_name": "Client C"}).json()["urgent"]
    api.put(f"{url}assignees/", {"assignees": [caseworker.pk]}, format="json")
    assert api_as(caseworker).get(CASES, {"q": "client c"}).json()["results"][0]["id"] == str(case.pk)
    post("notes/", text="A note")
    conversation.send(case, "Hello", actor=Actor.CLIENT)
    post("messages/", text="A reply")
    post(f"reminders/{post('reminders/', text='Call', due_on='2030-01-01')['id']}/done/")
    assert rows("notes/")[0]["text"] == "A note" and rows("reminders/")[0]["done_at"]
    assert [(row["text"], bool(row["read_at"])) for row in rows("messages/")] == [
        ("Hello", True),
        ("A reply", False),
    ]
    post("consents/", kind="naming")
    api.delete(f"{url}consents/search/")
    assert {row["kind"] for row in rows("consents/") if row["in_force"]} == {"naming", "removal"}
    post("authority/", signed_name="Client C")
    assert api.get(f"{url}authority.pdf").content.startswith(b"%PDF")
    stop = minors.stop(case, ["http://127.0.0.1:9/b"], actor=caseworker)
    assert (
        post(f"minor-stops/{stop.pk}/refer/", hotline="Hotline", reference="R-1")["hotline_reference"]
        == "R-1"
    )
    assert api.get(f"{url}export.zip").content.startswith(b"PK")
    assert rows("timeline/")[0]["action"] == "case.exported"


def test_reading_a_case_or_a_photo_is_audited(caseworker):
    case = verified_case(caseworker, [portrait(1, 0)])
    api = api_as(caseworker)
    api.get(f"{CASES}{case.pk}/")
    assert api.get(f"{CASES}{case.pk}/photos/{case.photos.get().pk}/")["Content-Type"] == "image/jpeg"
    looks = Entry.objects.filter(case_id=case.pk, actor=str(caseworker.pk), action__endswith=".viewed")
    assert sorted(entry.action for entry in looks) == ["case.viewed", "photo.viewed"]
