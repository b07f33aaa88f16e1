"""Stops one picture from every way in, and tries every way out for each of its twins."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from cases.casework import client_urls
from cases.identity import identity_check
from cases.models import Policy
from cases.privacy import export
from matching.models import Candidate
from matching.vision.copies import exchange, frames_from_bytes
from matching.watchlist import hash_exchange
from protection.audit.chain import Actor
from protection.devtools.demo.drawn_people import portrait
from protection.vault import files
from takedowns.findings import actions, imports, picking
from takedowns.models import Finding
from takedowns.notices import drafts
from takedowns.reports import tracker
from tests.cases.builders import new_case
from tests.ledger import drain
from tests.matching.scenery import CLIENT, OTHER_CLIENT
from tests.safeguards.actions import add_unlisted, decide, finding_at, fresh, pack_of, unzipped
from tests.staff import api_as, portal_as
from tests.takedowns.builders import altered, drafted, sent

PICTURE, UNRELATED = portrait(CLIENT, 3), portrait(CLIENT, 4)
CONTENT = {
    "original": PICTURE,
    "twin": PICTURE,
    "repost": altered(PICTURE, side=400),
    "unconfirmed": altered(PICTURE, side=300),
    "crop": altered(PICTURE, crop=(60, 40, 560, 440)),
    "elsewhere": PICTURE,
    "elsewhere-small": altered(PICTURE, side=350),
}
IDENTICAL_OR_CONFIRMED = {"original", "twin", "repost", "elsewhere"}


class Scene:
    """One picture in three cases: as candidates, as findings in notices, and as an imported hash."""

    def __init__(self, world):
        self.world, self.url, self.actor = world, world.site.url, world.caseworker
        self.api, self.portal = api_as(self.actor), portal_as(self.actor)
        self.case, self.other, self.hashed = world.client(), new_case(self.actor), new_case(self.actor)
        for name, content in (("original", PICTURE), ("twin", PICTURE), ("unrelated", UNRELATED)):
            world.post(name, content)
        world.search()
        self.candidates = {"original": decide(world, self.case, "original")}
        decide(world, self.case, "unrelated")
        world.post("repost", CONTENT["repost"])
        world.search()
        self.candidates["repost"] = decide(world, self.case, "repost")
        for name in ("unconfirmed", "crop"):
            world.post(name, CONTENT[name])
            world.search()
            self.candidates[name] = world.candidate(self.case, name)
        assert [row.state for row in self.candidates.values()] == [
            "confirmed",
            "confirmed",
            "reposted",
            "open",
        ]

        self.findings = {name: finding_at(self.case, name) for name in ("original", "twin", "repost")}
        for name in ("elsewhere", "elsewhere-small"):
            self.findings[name] = add_unlisted(world, self.other, name, CONTENT[name])
        add_unlisted(world, self.other, "other-unrelated", portrait(OTHER_CLIENT, 1))
        self.captures = {name: row.captures.get() for name, row in self.findings.items()}
        self.drafts = [drafted([row], self.actor) for row in self.findings.values()]
        self.approved = [
            drafts.approve(drafted([row], self.actor), actor=self.actor) for row in self.findings.values()
        ]
        self.sent = [sent(drafted([row], self.actor), self.actor) for row in self.findings.values()]
        pdq = exchange.write_pdq([frames_from_bytes(self.candidates["original"].frames)[0].fingerprint])
        hash_exchange.import_hashes(self.hashed, pdq.encode(), actor=self.actor)

    def post(self, path, body=None):
        return self.api.post(f"/api/v1/{path}", body, format="json")


def from_candidate(name):
    return lambda scene: scene.post(f"candidates/{scene.candidates[name].pk}/decide/", {"decision": "minor"})


def from_finding(name):
    return lambda scene: scene.portal.post(f"/findings/{scene.findings[name].pk}/minor/")


def from_the_pick_page(scene):
    chosen = {"minor": "", "chosen": scene.url("/twin.bin")}
    scene.portal.post(f"/findings/{scene.findings['twin'].pk}/pick/", chosen)


def from_a_new_finding_of_its_page(scene):
    scene.post(f"cases/{scene.case.pk}/findings/", {"page_url": scene.url("/original"), "may_be_minor": True})


def from_an_imported_list(scene):
    waiting = imports.preview(scene.hashed, scene.url("/repost.bin").encode(), actor=scene.actor)
    imports.confirm(waiting, [0], actor=scene.actor)


def from_the_clients_own_address(scene):
    case = new_case(scene.actor, age_in_doubt=True)
    client_urls.add(case, [scene.url("/twin?utm_source=mail")], actor=Actor.CLIENT)
    client_urls.stop_as_minor(case, [case.addresses.get().pk], actor=scene.actor)


# Each way in, and what it may purge.
WAYS_IN = {
    "candidate": (from_candidate("original"), IDENTICAL_OR_CONFIRMED),
    "confirmed repost": (from_candidate("repost"), IDENTICAL_OR_CONFIRMED),
    "unconfirmed repost": (from_candidate("unconfirmed"), {"unconfirmed"}),
    "crop": (from_candidate("crop"), {"crop"}),
    "one of two findings": (from_finding("twin"), IDENTICAL_OR_CONFIRMED),
    "another case's finding": (from_finding("elsewhere"), IDENTICAL_OR_CONFIRMED),
    "another case's resized finding": (from_finding("elsewhere-small"), {"elsewhere-small"}),
    "pick page": (from_the_pick_page, IDENTICAL_OR_CONFIRMED),
    "page": (from_a_new_finding_of_its_page, IDENTICAL_OR_CONFIRMED),
    "list": (from_an_imported_list, IDENTICAL_OR_CONFIRMED),
    "client's address": (from_the_clients_own_address, IDENTICAL_OR_CONFIRMED),
    "sealed by policy": (from_candidate("original"), set()),
}


def assert_nothing_is_shown(scene):
    for name, candidate in scene.candidates.items():
        path = f"candidates/{candidate.pk}"
        assert fresh(candidate).state == "minor", name
        assert scene.api.get(f"/api/v1/{path}/face/").status_code == 409, name
        for action, body in (("reveal", {"clarity": "colour"}), ("undo", None), ("answer", {"is_me": True})):
            assert scene.post(f"{path}/{action}/", body).json()["code"] == "minor_stop", name
        assert scene.post(f"{path}/promote/").status_code == 409, name
        for page in (f"/review/{candidate.pk}/", f"/review/{candidate.pk}/ask/"):
            assert "data:image" not in scene.portal.get(page).text, name
    for name, finding in scene.findings.items():
        wanted = {"clarity": "colour", "url": finding.media_url}
        for look in ("look/", f"look/{scene.captures[name].pk}/"):
            assert "data:image" not in scene.portal.post(f"/findings/{finding.pk}/{look}", wanted).text, name
        assert scene.api.get(f"/api/v1/findings/{finding.pk}/captures/").json()["code"] == "may_be_minor", (
            name
        )
        assert scene.post(f"findings/{finding.pk}/recheck/").json()["code"] == "may_be_minor", name
        assert scene.post("notices/", {"findings": [finding.pk], "route": "general"}).status_code == 409, name


def assert_nothing_leaves(scene):
    assert {fresh(notice).state for notice in scene.drafts + scene.approved} == {"cancelled"}
    for notice in scene.drafts + scene.approved + scene.sent:
        assert scene.api.get(f"/api/v1/notices/{notice.pk}/export.txt").status_code == 409
    for case, unrelated in ((scene.case, UNRELATED), (scene.other, portrait(OTHER_CLIENT, 1))):
        pack = pack_of(scene.world, case)
        texts = [
            scene.api.get(f"/api/v1/cases/{case.pk}/{part}/").content for part in ("candidates", "findings")
        ]
        texts += [
            unzipped(export.archive(case, actor=scene.actor)),
            tracker.export(case, "csv", actor=scene.actor).data,
        ]
        assert unrelated in pack and all(b"unrelated.bin" in text for text in texts[1:])
        for name, content in CONTENT.items():
            assert content not in pack and not any(
                f"/{name}.bin".encode() in text for text in [pack, *texts]
            ), name
    hashes = [
        hash_exchange.export_hashes(case, "pdq", client_agreed=True, actor=scene.actor).split()
        for case in (scene.case, scene.hashed)
    ]
    assert list(map(len, hashes)) == [1, 0]


def assert_nothing_is_fetched(scene):
    scene.world.site.requests.clear()
    identity_check.verify(scene.hashed, "video_call", actor=scene.actor)
    identity_check.approve(scene.hashed, without_photos=True, actor=scene.world.supervisor)
    scene.world.client(OTHER_CLIENT)
    Finding.objects.update(due_at=scene.case.created_at)
    scene.world.search_again()
    fetched = {request.path for request in scene.world.site.requests}
    assert "/unrelated.bin" in fetched and not fetched & {f"/{name}.bin" for name in CONTENT}


def assert_later_twins_are_stopped(scene):
    before = {case.pk: files.names(case.pk) for case in (scene.case, scene.other)}, Candidate.objects.count()
    scene.world.post("later", PICTURE)
    scene.world.search()
    assert add_unlisted(scene.world, scene.other, "later-small", altered(PICTURE, side=330)).stopped
    unrelated = finding_at(scene.case, "unrelated")
    shot = {"file": SimpleUploadedFile("s.jpg", altered(PICTURE, side=420))}
    assert (
        scene.api.post(f"/api/v1/findings/{unrelated.pk}/screenshots/", shot).json()["code"] == "may_be_minor"
    )
    assert ({pk: files.names(pk) for pk in before[0]}, Candidate.objects.count()) == before

    scene.world.site.routes |= {
        "/mixed": '<p>A</p><img src="/m1.bin"><img src="/m2.bin">',
        "/m1.bin": PICTURE,
    }
    page = actions.add(scene.other, scene.url("/mixed"), actor=scene.actor)
    drain()
    look = scene.portal.post(f"/findings/{page.pk}/look/", {"clarity": "colour", "url": scene.url("/m1.bin")})
    assert "data:image" not in look.text and picking.offered(fresh(page)) == [scene.url("/m2.bin")]


@pytest.mark.parametrize("way_in", WAYS_IN)
def test_a_stop_from_any_way_in_closes_every_way_out_for_every_twin(world, way_in):
    act, purged = WAYS_IN[way_in]
    Policy.objects.update_or_create(pk=1, defaults={"purge_minors": bool(purged)})
    scene = Scene(world)
    act(scene)

    assert_nothing_is_shown(scene)
    assert_nothing_leaves(scene)
    assert {name for name, row in scene.findings.items() if not row.captures.exists()} == purged & {
        *scene.findings
    }
    assert {name for name, row in scene.candidates.items() if not fresh(row).picture_file} == purged & {
        *scene.candidates
    }
    assert [row.origin for row in scene.case.watched.all()] == [world.candidate(scene.case, "unrelated").pk]
    assert_nothing_is_fetched(scene)
    assert_later_twins_are_stopped(scene)

    supervisor = api_as(world.supervisor)
    cases = supervisor.get("/api/v1/cases/").json()["results"]
    lists = [supervisor.get(f"/api/v1/cases/{case['id']}/minor-stops/").json()["results"] for case in cases]
    (stop,) = [stop for found in lists for stop in found]
    names = {*CONTENT, "later", "later-small", "m1"}
    assert {url for url in stop["urls"] if url.endswith(".bin")} == {
        scene.url(f"/{name}.bin") for name in names
    }
    assert stop["searched_at"] and "unrelated" not in json.dumps(stop)
