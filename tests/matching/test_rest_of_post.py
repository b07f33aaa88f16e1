"""What confirming a picture brings up of its post."""

import pytest
from django.db import transaction
from django.urls import reverse

from cases.casework import lifecycle
from matching.leads import rest_of_post
from matching.models import Candidate, Decision, Lead, MatchKind
from matching.review import decisions, queue
from matching.scan.candidates import MatchRecorder
from matching.scan.matches import Match, ScannedFile
from matching.vision.copies import frames_from_bytes
from protection.devtools.demo.drawn_people import portrait, scene
from tests.ledger import drain
from tests.matching.scenery import CLIENT, STRANGER, edited, images
from tests.staff import portal_as


def offered(case, state="open"):
    rows = case.candidates.filter(kind="same_post", state=state)
    return {row.places[0].media_url.rsplit("/", 1)[1].removesuffix(".bin"): row for row in rows}


def confirm(world, candidate):
    decisions.decide(candidate, Decision.REMOVE, actor=world.caseworker)
    drain()


@pytest.fixture
def case(world):
    """Its face has been confirmed in a post that has two other pictures of its own."""
    case = world.client()
    icon = edited(scene(6), lambda picture: picture.resize((40, 40)))
    markup = (
        f"<aside>{images('side')}</aside><main>{images('face', 'one', 'other', 'icon', 'everywhere')}"
        f'<a href="/two.jpg">{images("thumbnail")}</a><a href="/next">{images("teaser")}</a></main>'
    )
    files = {
        "one": scene(1),
        "side": scene(3),
        "teaser": scene(4),
        "thumbnail": scene(5),
        "everywhere": scene(7),
    }
    world.show("a", markup, face=portrait(CLIENT, 3), other=portrait(STRANGER, 0), icon=icon, **files)
    world.site.routes["/two.jpg"] = scene(2)
    for name in ("b", "c"):
        world.show(name, images("everywhere"))
    world.search()
    assert [row.kind for row in case.candidates.all()] == ["face"]
    confirm(world, case.candidates.get())
    return case


def test_the_posts_own_pictures_are_decided_on_one_sheet_and_lead_no_further(world, case):
    rest = offered(case)
    assert sorted(rest) == ["one", "two.jpg"]
    assert queue.claim_next(world.caseworker, 2) == []
    browser, sheet = portal_as(world.caseworker), reverse("matching:same_post")
    html = browser.get(sheet).text
    assert "Only the page links these to the client" in html
    assert html.count('name="exceptions"') == 2
    card = browser.get(reverse("matching:candidate", args=[rest["one"].pk])).text
    assert "Only the page links this to the client" in card

    shown = [row.pk for row in rest.values()]
    browser.post(sheet, {"decision": "remove", "shown": shown, "exceptions": [rest["two.jpg"].pk]})
    assert not Lead.objects.exists()
    drain()
    assert (list(offered(case, "confirmed")), list(offered(case))) == (["one"], ["two.jpg"])
    assert case.findings.count() == 2
    # Only one person has said that it is the client's, so its copies wait for a second.
    assert case.watched.get(origin=rest["one"].pk).waiting

    browser.post(sheet, {"decision": "not_client", "shown": [rest["two.jpg"].pk]})
    dismissed = Candidate.objects.get(pk=rest["two.jpg"].pk)
    assert (dismissed.state, dismissed.blurred_file, dismissed.picture_file) == ("rejected", "", "")
    decisions.undo(dismissed, actor=world.caseworker)
    drain()
    assert offered(case)["two.jpg"].blurred_file


def test_undoing_the_confirmation_takes_the_rest_back_and_confirming_again_offers_it_once(
    world, case, monkeypatch
):
    face = decisions.undo(case.candidates.get(kind="face"), actor=world.caseworker)
    assert [row.kind for row in case.candidates.all()] == ["face"]
    decisions.decide(face, Decision.REMOVE, actor=world.caseworker)
    rest = rest_of_post._rest

    def paused_meanwhile(*arguments):
        lifecycle.pause(case, actor=world.caseworker)
        return rest(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(rest_of_post, "_rest", paused_meanwhile)
        drain()
    assert offered(case) == {}
    lifecycle.resume(case, actor=world.caseworker)
    drain()
    world.search_again()
    assert sorted(offered(case)) == ["one", "two.jpg"]
    assert case.candidates.count() == 3


def test_a_thread_gives_the_same_post_and_a_page_of_many_people_nothing(world):
    case = world.client()
    posts = [images("before"), images("face", "own"), images("after")]
    thread = "".join(f'<div id="p{n}"><b>No. {n}</b>{each}</div>' for n, each in enumerate(posts, 1))
    world.show("thread", thread, before=scene(1), face=portrait(CLIENT, 3), own=scene(2), after=scene(3))
    people = {f"person{n}": portrait(n, 0) for n in (4, 5, 6, 7)}
    world.show("many", images("face", "landscape", *people), landscape=scene(4), **people)
    world.show("index", f'<a href="/thread">{images("face")}</a>{images("cover")}', cover=scene(5))
    world.search()
    confirm(world, case.candidates.get())
    assert list(offered(case)) == ["own"]
    assert not Lead.objects.exists()


def test_what_was_dismissed_from_a_sheet_returns_when_the_client_is_recognised_in_it(world, case):
    rest = offered(case)
    files = {
        name: (
            ScannedFile(place.media_url, place.content_hash, frames_from_bytes(row.frames)),
            [place.page_url],
        )
        for name, row in rest.items()
        for place in row.places
    }
    decisions.decide(rest["one"], Decision.NOT_CLIENT, actor=world.caseworker)
    with transaction.atomic():
        recorder = MatchRecorder([case.pk])
        for item, pages in files.values():
            recorder.record(item, pages, Match(case.pk, MatchKind.FACE, 0.9))
    assert case.candidates.filter(kind="face", state="open").count() == 2
    assert not queue.on_sheets(world.caseworker).exists()
