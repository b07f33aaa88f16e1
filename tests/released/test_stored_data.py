"""What the release stored opens whole: its data folder, and its backup."""

import hashlib

import pytest
from django.apps import apps
from django.test import Client

from matching.review import pictures
from protection.audit import checkpoints
from protection.vault import erasures, fields
from takedowns.evidence import captures
from tests.released.copies import CONTENTS, FIXTURE
from tests.staff import PASSWORD, portal_as

ROWS = CONTENTS["rows"]
# No stop reaches these, so no upgrade has cause to change them.
UNTOUCHED = (
    "original",
    "original-resized",
    "sharing-original",
    "open",
    "approved-hash",
    "picked",
    "approved",
)


def _digest(data):
    return hashlib.sha256(data).hexdigest()


def _facts(kind, row):
    if kind == "case":
        return {"state": row.state, "name": None if row.is_erased else row.display_name}
    if kind == "candidate":
        places = sorted(place.media_url for place in row.locations.all())
        picture = _digest(pictures.picture(row)) if row.picture_file else None
        return {"state": row.state, "places": places, "picture": picture}
    if kind == "finding":
        kept = [_digest(captures.read(each, name)) for each in row.captures.all() for name in each.files]
        return {"urls": row.urls, "stopped": row.stopped, "evidence": kept}
    if kind == "notice":
        return {"state": row.state, "letter": row.frozen}
    return {"purge": row.purge}


def _open_every_sealed_value():
    opened = 0
    for model in apps.get_models():
        sealed = [field.attname for field in model._meta.fields if isinstance(field, fields._Sealed)]
        for row in model._base_manager.all() if sealed else ():
            opened += sum(getattr(row, name) is not None for name in sealed)
    return opened


def read_back(office):
    main, supervisor = office.row("case.main"), office.staff("supervisor")
    api = Client(headers={"Authorization": f"Bearer {office.contents['token']}"})
    return {
        "rows": {name: _facts(name.partition(".")[0], office.row(name)) for name in ROWS},
        "opened": _open_every_sealed_value(),
        "words": [main.notes.get().text, main.messages.get().text, main.authorities.get().signed_name],
        "audit_fault": checkpoints.verify([FIXTURE / "checkpoint.json"]).fault,
        "erased": sorted(erasures.known()),
        "password": supervisor.check_password(PASSWORD),
        "api": api.get(f"/api/v1/cases/{main.pk}/").json()["display_name"],
        "page": "Client main" in portal_as(supervisor).get(f"/cases/{main.pk}/").text,
    }


@pytest.mark.parametrize("source", ["data folder", "backup"])
def test_what_the_release_stored_opens_whole(released, source):
    if source == "backup":
        assert "The audit log is whole" in released.restore()
    found = released.call(read_back)

    for name, facts in found.pop("rows").items():
        kind, _dot, label = name.partition(".")
        if kind in ("case", "stop") or label in UNTOUCHED:
            assert facts == {fact: ROWS[name][fact] for fact in facts}, name
        elif kind == "finding" and label.startswith("sealed"):
            assert facts["evidence"] == ROWS[name]["evidence"] != [], name
    assert found.pop("opened") > 100
    assert found == {
        "words": ["A note 相談メモ", "A message", "Client main"],
        "audit_fault": None,
        "erased": [ROWS["case.erased"]["id"]],
        "password": True,
        "api": "Client main",
        "page": True,
    }
