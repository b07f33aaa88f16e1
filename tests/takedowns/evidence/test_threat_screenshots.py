"""Screenshots of threats as evidence, and as items that may show a minor."""

import base64
import io
import json
import re
import zipfile

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from cases import hooks, minors
from cases.casework import details, lifecycle
from cases.consent import consents
from cases.hooks import Loss
from cases.models import ConsentKind, Policy
from cases.privacy import erasure
from cases.threats import record
from matching.interface import Clarity
from protection.audit.models import Entry
from protection.vault import files
from takedowns.evidence import captures, threat_screenshots
from takedowns.evidence.packs import archive, permission, summary
from takedowns.findings import actions, viewing
from takedowns.models import Capture
from tests import material
from tests.cases.builders import new_case
from tests.cases.checks import everything_stored, refused
from tests.ledger import drain
from tests.matching.scenery import CLIENT
from tests.safeguards.actions import decide, fresh
from tests.staff import api_as, make_staff, portal_as
from tests.takedowns.builders import altered, clip, picture, posted

SHOT, OTHER = picture(1), picture(5)


@pytest.fixture
def attach(caseworker):
    material.model_dir()
    return lambda case, data=SHOT: threat_screenshots.attach(case, data, actor=caseworker)


@pytest.fixture
def stop(caseworker):
    return lambda *rows: threat_screenshots.stop_as_minor(
        rows[0].case, [row.pk for row in rows], actor=caseworker
    )


@pytest.fixture
def pack(caseworker, supervisor):
    def build(case, with_imagery=True):
        asked = permission.request(case, "The police", "consent", "In person", with_imagery, actor=caseworker)
        made = archive.build(permission.approve(asked, actor=supervisor), actor=caseworker)
        with zipfile.ZipFile(io.BytesIO(made.data)) as packed:
            return {name: packed.read(name) for name in packed.namelist()}

    return build


def fate(screenshot):
    row = Capture.objects.filter(pk=screenshot.pk).first()
    return {None: "purged", True: "sealed", False: "open"}[row and row.stopped]


def shown(page):
    found = re.findall(r'src="data:image/jpeg;base64,([^"]+)"', page.text)
    return [Image.open(io.BytesIO(base64.b64decode(each))) for each in found]


def sharpness(image):
    return np.abs(np.diff(np.asarray(image.convert("L").resize((128, 128)), float))).max()


def test_they_are_shown_blurred_and_a_sharp_look_is_on_record(case, caseworker, attach):
    desk, url = portal_as(caseworker), f"/cases/{case.pk}/threat/screenshots/"
    uploads = [SimpleUploadedFile(name, data) for name, data in (("a.jpg", SHOT), ("b.txt", b"Words"))]
    page = desk.post(url, {"photos": uploads})
    assert "b.txt: This is not a picture" in page.text
    (blur,), made = shown(page), case.captures.get()
    assert captures.read(made, captures.SCREENSHOT) == SHOT and SHOT[200:260] not in everything_stored()
    assert record.ongoing(fresh(case)) and attach(case) == made
    (sharp,) = shown(desk.post(f"{url}{made.pk}/look/", {"clarity": "colour"}))
    assert sharpness(blur) < sharpness(sharp) / 3
    assert Entry.objects.get(action="evidence.viewed", subject=made.pk).facts["clarity"] == "colour"
    stranger = portal_as(make_staff("caseworker"))
    assert stranger.post(f"{url}{made.pk}/look/", {"clarity": "colour"}).status_code == 404
    lifecycle.withdraw(case, actor=caseworker)
    assert shown(desk.get(url)) == shown(desk.post(f"{url}{made.pk}/look/", {"clarity": "blurred"})) == []


def test_what_is_refused_leaves_nothing(case, caseworker, attach, client, monkeypatch):
    for data in (b"", SHOT[:100], clip(30)):
        with refused("not_an_image"):
            attach(case, data)
    with refused("consent_needed"):
        attach(new_case(caseworker, consents=("removal",)))
    with refused("wrong_state"):
        attach(lifecycle.pause(new_case(caseworker), actor=caseworker))
    monkeypatch.setattr(threat_screenshots, "MAX_SCREENSHOTS", 0)
    with refused("too_many_screenshots"):
        attach(case)
    answer = client.post(
        f"/cases/{case.pk}/threat/screenshots/", {"photos": SimpleUploadedFile("a.jpg", SHOT)}
    )
    assert answer.url.startswith("/accounts/login/")
    assert not Capture.objects.exists() and record.of(fresh(case)) is None


def test_a_pack_needs_no_finding_and_holds_the_threat(case, caseworker, attach, pack):
    with refused("no_findings"):
        pack(case)
    record.save(case, accounts="@someone", actor=caseworker)
    attach(case)
    whole, bare = pack(case), pack(case, with_imagery=False)
    assert whole["threat/0001/screenshot.bin"] == SHOT and b"threat_screenshot_added" in whole["custody.json"]
    about = json.loads(bare["pack.json"])
    assert (about["threat"]["accounts"], about["threat"]["screenshots"]) == ("@someone", ["threat/0001"])
    assert about["left_out"] == ["threat/0001/screenshot.bin"] and "threat/0001/record.json" in bare


def test_a_stop_while_the_pack_is_built_holds(case, attach, stop, pack, monkeypatch):
    made, render = attach(case), summary.render
    Policy.objects.create(pk=1, purge_minors=False)
    monkeypatch.setattr(summary, "render", lambda *arguments: stop(made) and render(*arguments))
    with refused("may_be_minor"):
        pack(case)


def test_a_stop_reaches_every_case_and_can_be_lifted(case, caseworker, supervisor, attach, stop, pack):
    other = new_case(caseworker)
    first, same, alike = attach(case), attach(other), attach(other, altered(SHOT, 200))
    unrelated = attach(other, OTHER)
    made = stop(first)
    assert [fate(row) for row in (first, same, alike, unrelated)] == ["purged", "purged", "sealed", "open"]
    with refused("may_be_minor"):
        viewing.captured(alike, Clarity.BLURRED, actor=caseworker)
    with refused("may_be_minor"):
        threat_screenshots.remove(alike, actor=caseworker)
    for data in (SHOT, altered(SHOT, 180, kind="PNG")):
        with refused("may_be_minor"):
            attach(new_case(caseworker), data)
    desk = portal_as(caseworker)
    assert len(shown(desk.get(f"/cases/{other.pk}/threat/screenshots/"))) == 1
    assert "no known address" in desk.get(f"/cases/{case.pk}/stops/").text
    assert [data for name, data in pack(other).items() if name.endswith(".bin")] == [OTHER]
    minors.lift(minors.propose_lift(made, "Dated", actor=caseworker), actor=supervisor)
    assert viewing.captured(fresh(alike), Clarity.GREY, actor=caseworker) and fate(attach(case)) == "open"


def test_a_stopped_screenshot_stops_a_finding_and_traces_nobody(
    case, caseworker, supervisor, site, attach, stop
):
    colleague = make_staff("caseworker")
    finding = posted(site, new_case(colleague), colleague)
    made = stop(attach(case))
    assert fresh(finding).stopped and not finding.captures.exists()
    assert minors.hotline_list(made, caseworker) == []
    assert minors.hotline_list(made, supervisor) == [finding.media_url]


def test_a_stopped_finding_stops_screenshots_from_before_and_after(case, caseworker, site, attach):
    finding = posted(site, new_case(caseworker), caseworker)
    same, alike = attach(case), attach(case, altered(SHOT, 200))
    actions.stop_as_minor(finding, actor=caseworker)
    assert (fate(same), fate(alike)) == ("purged", "sealed")
    with refused("may_be_minor"):
        attach(case, altered(SHOT, 180))


def test_stops_pass_between_candidates_and_screenshots(world, case, attach, stop):
    searched, pictures = world.client(), {name: picture(CLIENT, take) for name, take in (("a", 3), ("b", 4))}
    for name, data in pictures.items():
        world.post(name, data)
    world.search()
    first, second = (attach(case, data) for data in pictures.values())
    decide(world, searched, "a", "minor")
    assert (fate(first), fate(second)) == ("purged", "open")
    stop(second)
    assert world.candidate(searched, "b").state == "minor"
    drain()
    assert files.names(case.pk) == []


def test_a_hold_keeps_them_and_each_page_counts_what_would_go(case, caseworker, supervisor, attach, stop):
    stopped, plain = attach(case), attach(case, OTHER)
    assert sum(hooks.evidence_at_stake(case, Loss.CONSENT_WITHDRAWN)) == 2
    details.set_legal_hold(case, True, actor=supervisor)
    stop(attach(new_case(caseworker)))
    consents.withdraw(case, ConsentKind.EVIDENCE, actor=caseworker)
    with refused("legal_hold"):
        threat_screenshots.remove(plain, actor=caseworker)
    assert (fate(stopped), fate(plain)) == ("sealed", "open")
    assert sum(hooks.evidence_at_stake(case, Loss.HOLD_RELEASED)) == 2
    details.set_legal_hold(case, False, actor=supervisor)
    assert (fate(stopped), fate(plain)) == ("purged", "purged")


def test_a_sealed_one_outlasts_the_consent_but_not_the_case(case, caseworker, attach, stop):
    Policy.objects.create(pk=1, purge_minors=False)
    sealed, plain = attach(case), attach(case, OTHER)
    stop(sealed)
    consents.withdraw(case, ConsentKind.EVIDENCE, actor=caseworker)
    assert (fate(sealed), fate(plain)) == ("sealed", "purged")
    assert sum(hooks.evidence_at_stake(case, Loss.ERASURE)) == 1
    erasure.erase(case, actor=caseworker)
    assert not Capture._base_manager.exists()
    with refused("may_be_minor"):
        attach(new_case(caseworker))


def test_the_api_attaches_removes_and_stops(case, caseworker, attach):
    Policy.objects.create(pk=1, purge_minors=False)
    api, url = api_as(caseworker), f"/api/v1/cases/{case.pk}/threat/screenshots/"
    first, second, third = (
        api.post(url, {"file": SimpleUploadedFile("a.jpg", picture(person))}).json()["id"]
        for person in (1, 3, 5)
    )
    foreign = attach(new_case(caseworker), picture(7)).pk
    assert api.post(f"{url}minor/", {"screenshots": [foreign]}, format="json").status_code == 404
    assert api.delete(f"{url}{first}/").status_code == 204
    made = api.post(f"{url}minor/", {"screenshots": [second, third]}, format="json").json()
    assert str(case.minor_stops.get().pk) == made["id"]
    assert [(row["stopped"], row["files"]) for row in api.get(url).json()["results"]] == [(True, [])] * 2
    assert api.post(f"{url}minor/", {"screenshots": [second]}, format="json").json()["code"] == "may_be_minor"
