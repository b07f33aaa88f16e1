"""Side photos, and faces that are turned or covered, on real photos with the shipped calibration."""

import io

import cv2
import numpy as np
from django.urls import reverse
from PIL import Image

from cases.identity import identity_check, photos
from matching import engine, upgrade
from matching.crawl import handoff
from matching.crawl.models import Media
from matching.evaluation.faces import people
from matching.models import Reference, Search
from matching.search import calibrations
from matching.vision.faces.kinds.covers import EyeBar
from matching.vision.images import render
from protection.devtools.demo.drawn_people import portrait, scene
from protection.jobs import ledger
from tests.cases.builders import searching_case
from tests.ledger import drain
from tests.matching.scenery import CLIENT, edited, images
from tests.material import evaluation_data
from tests.staff import portal_as


def barred(data):
    [result] = engine.analyser().analyse_images([data])
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
    return render.jpeg(EyeBar(width=84, height=22).draw(pixels, np.array(result.faces[0].landmarks)))


def test_turned_and_covered_faces_are_found_in_the_index_and_a_lacking_view_is_offered(world, settings):
    settings.LOOKBACK_DAYS = 30
    Search.objects.update(calibration="")
    everyone = people.read_people(evaluation_data("faces/pose"))
    person = next(each for each in everyone if each.key not in calibrations.current().fitted_on)
    files = [path.read_bytes() for path in person.photos]
    for number, data in enumerate([*map(barred, files[3:7]), *files[10:]]):
        world.post(f"post{number}", data)
    world.search()
    case = searching_case(world.caseworker, world.supervisor, files[:3])
    assert photos.lacking_views(case) == ["left", "right"]
    assert case.candidates.filter(view="front").count() >= 3
    turned = case.candidates.filter(view__in=["left", "right"]).first()

    browser = portal_as(world.caseworker)
    verdict = {"decision": "remove", "console": ""}
    deck = browser.post(reverse("matching:decide", args=[turned.pk]), verdict, headers={"HX-Request": "true"})
    assert "photos lack this view" in deck.text
    browser.post(reverse("matching:promote", args=[turned.pk]))
    drain()
    proposed = case.photos.get(from_candidate=True)
    assert (proposed.state, proposed.view, proposed.concern) == ("accepted", turned.view, "")
    assert len(case.enrolment.references) == 3
    assert "photos lack this view" not in browser.get(reverse("matching:candidate", args=[turned.pk])).text
    identity_check.approve(case, actor=world.supervisor)
    case.enrolment.refresh_from_db()
    assert len(case.enrolment.references) == 4


def test_references_of_the_first_release_gain_their_variants(world):
    case = world.client()
    Reference.objects.update(packed_variants=None)
    world.post("a", portrait(CLIENT, 3))
    world.search()
    assert world.found(case) == [["a"]]
    Search.objects.update(data_version=3)
    upgrade.run()
    drain()
    assert [len(row.variants.covered) for row in case.references.all()] == [2, 2]
    assert world.found(case) == [["a"]]


def test_the_closer_search_gives_way_to_a_backlog_and_is_made_up_for_once(world, monkeypatch, settings):
    settings.LOOKBACK_DAYS = 30
    frame = Image.new("RGB", (1920, 1080), "grey")
    frame.paste(Image.open(io.BytesIO(portrait(CLIENT, 3))).resize((130, 130)).rotate(90), (1200, 400))
    world.show("a", images("small", "none"), small=edited(scene(1), lambda _: frame), none=scene(2))
    with monkeypatch.context() as patch:
        patch.setattr(handoff, "BACKLOG_IMAGES", 1)
        world.search()
    assert not Media.objects.filter(faces__gt=0).exists()
    for fetched_again in (["none", "small"], []):
        with world.fetching() as names:
            ledger.enqueue("matching.tidy")
        assert names == fetched_again
    found = Media.objects.get(url__endswith="small.bin")
    assert (found.faces, found.indexed_on) == (1, None)
