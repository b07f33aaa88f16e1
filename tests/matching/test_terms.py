"""The search by names and titles, from asking for it to a finding."""

import io

import numpy as np
import pytest
from django.conf import settings
from django.urls import reverse
from django.utils import timezone
from django.utils.module_loading import import_string
from PIL import Image

from cases.casework import lifecycle
from cases.identity import identity_check, names, term_approval, terms
from cases.identity.terms import NewTerm
from cases.privacy import erasure
from matching.crawl import scratch, texts
from matching.crawl.models import PageSweep, PageTexts, TextDemand
from matching.crawl.sweep import cursor, page_cursor
from matching.evaluation import filming
from matching.leads import term_hits
from matching.models import Decision, Lead
from matching.review import decisions, queue
from protection.core.refusals import Refused
from protection.devtools.demo.drawn_people import scene
from tests.cases.builders import new_case
from tests.ledger import drain
from tests.matching.scenery import images
from tests.staff import api_as, make_staff, portal_as


@pytest.mark.parametrize(
    ("term", "text", "written"),
    [
        ("QXZ-481", "新作 ｑｘｚ－４８１ を追加", "qxz-481"),
        ("QXZ-481", "QXZー481c.mp4", "QXZー481"),
        ("qxz481", "(QXZ−481)", "QXZ−481"),
        ("QXZ-481", "QXZ-4812, AQXZ-481", None),
        ("ためし ほしの", "出演:ﾀﾒｼ・ﾎｼﾉさん", "タメシ・ホシノ"),
        ("sample handle", "by Sample_Handle99", "Sample_Handle"),
        ("sample handle", "sample handled", None),
    ],
)
def test_a_term_is_found_in_any_width_case_kana_or_hyphen_but_not_inside_another(term, text, written):
    found = names.around(term, text, 5)
    assert (found and found[1]) == written


def test_schools_employers_places_and_short_terms_only_mark_findings(caseworker):
    case = new_case(caseworker)
    places = [
        "見本女子高校",
        "見本大学 文学部",
        "㈱見本",
        "神奈川県",
        "見本市",
        "Example High School",
        "Example Inc.",
    ]
    refused = dict.fromkeys(places, "term_not_searchable") | dict.fromkeys(
        ["さくら", "見本", "Ab-12", "123456"], "term_too_short"
    )
    for text, code in refused.items():
        with pytest.raises(Refused) as refusal:
            terms.replace(case, [NewTerm(text, True)], actor=caseworker)
        assert refusal.value.code == code, text
    allowed = ["見本 中村", "見本小町", "女子大生の見本 第3巻", "QXZ-48"]
    kept = terms.replace(
        case, [*map(NewTerm, refused), *(NewTerm(each, True) for each in allowed)], actor=caseworker
    )
    assert [term.state for term in kept] == ["marking"] * len(refused) + ["waiting"] * len(allowed)


def test_nothing_is_searched_for_until_a_second_person_approves_and_then_old_pages_are_read(
    world, monkeypatch
):
    monkeypatch.setattr(cursor, "LONGEST_STRIDE", 2)
    monkeypatch.setattr(cursor, "LEAST_STRIDE", 2)
    both = make_staff("caseworker", "supervisor")
    case = world.client_by_terms()
    for number in range(5):
        world.show(f"plain{number}", "Nothing here")
    world.show("named", "<p>これは ためしホシノ の写真です</p>")
    world.show("marked", "<p>見本女子高校</p>")
    own, address = api_as(both), f"/api/v1/cases/{case.pk}/"
    wanted = {"terms": [{"text": "ためし ほしの", "search": True}, {"text": "見本女子高校", "search": False}]}
    assert own.put(f"{address}terms/", wanted, format="json").json() == wanted
    [waiting] = own.get(f"{address}terms/searched/").json()["results"]
    assert own.post(f"{address}approve/", {"without_photos": True}, format="json").status_code == 403
    assert own.post(f"{address}terms/approve/", {"terms": [waiting["id"]]}, format="json").status_code == 403
    world.search()
    assert (case.candidates.count(), TextDemand.current()) == (0, 0)

    assert api_as(world.supervisor).post(f"{address}approve/", {}, format="json").status_code == 200
    assert page_cursor.unfinished()
    drain()
    [found] = own.get(f"{address}candidates/").json()["results"]
    assert (found["kind"], found["words"]) == ("term", ["これは ", "ためしホシノ", " の写真です"])
    assert [(each["page_url"], each["media_url"]) for each in found["locations"]] == [
        (world.site.url("/named"), "")
    ]
    assert [len(world.site.hits(f"/plain{number}")) for number in range(5)] == [2] * 5
    assert not (
        page_cursor.unfinished()
        or PageTexts.objects.exists()
        or list(import_string(settings.SCRATCH_BACKEND)().listing("texts"))
    )

    # Saving the list again keeps the approval, and reads nothing again.
    own.put(f"{address}terms/", {"terms": wanted["terms"][::-1]}, format="json")
    assert (case.terms.get(search=True).state, page_cursor.unfinished()) == ("approved", set())
    erasure.erase(case, actor=world.supervisor)
    assert (TextDemand.current(), Lead.objects.count()) == (0, 0)


def test_a_hit_brings_its_picture_and_words_to_the_cases_staff_and_then_the_rest_of_its_post(world, reviewer):
    case = world.client_by_terms("QXZ-481")
    side = '<aside><a href="/sold">QXZ-481</a></aside>'
    figure = f"<figure>{images('cover')}<figcaption>ＱＸＺ－４８１ &lt;b&gt;</figcaption></figure>"
    world.show("sold", images("first") + figure + side, first=scene(1), cover=scene(2))
    world.show("other", images("unrelated") + side, unrelated=scene(3))
    world.show("list", '<h2><a href="/sold">QXZ-481</a></h2>')
    world.search()
    candidate = case.candidates.get()
    assert (candidate.kind, candidate.places[0].media_url) == ("term", world.site.url("/cover.bin"))
    own_page = reverse("matching:candidate", args=[candidate.pk])
    assert "<mark>QXZ-481</mark> &lt;b&gt;" in portal_as(world.caseworker).get(own_page).text
    assert "QXZ" not in portal_as(reviewer).get(own_page).text
    assert (queue.claim_next(reviewer, 1), queue.claim_next(world.caseworker, 1)) == ([], [candidate])

    dismissed = decisions.decide(candidate, Decision.NOT_CLIENT, actor=world.caseworker)
    assert dismissed.words is None
    world.show("sold", images("first") + figure + "Changed")
    world.search_again()
    decisions.undo(case.candidates.get(), actor=world.caseworker)
    drain()
    candidate = case.candidates.get()
    assert (candidate.words[1], bool(candidate.picture_file)) == ("QXZ-481", True)
    decisions.decide(candidate, Decision.REMOVE, actor=world.caseworker)
    drain()
    assert case.candidates.get(kind="same_post").places[0].media_url == world.site.url("/first.bin")


def test_a_threads_title_brings_its_opening_video_and_a_drawn_page_its_words(world, chromium):
    case = world.client_by_terms("QXZ-481")
    film = filming.film([np.asarray(Image.open(io.BytesIO(scene(n, size=(320, 240))))) for n in range(4)], 2)
    thread = f'<div id="p1">{images("poster")}<video src="/film.bin"></video></div><div id="p2">Hello</div>'
    world.show("thread", f"<h1>QXZ-481</h1>{thread}", poster=scene(9), film=film)
    world.show("drawn", "<script>document.body.append(['QXZ', '481'].join('-'))</script>")
    world.search()
    found = {row.places[0].page_url.rsplit("/", 1)[1]: row for row in case.candidates.all()}
    assert {name: (row.is_video, bool(row.picture_file)) for name, row in found.items()} == {
        "thread": (True, True),
        "drawn": (False, False),
    }
    decisions.undo(
        decisions.decide(found["thread"], Decision.LEAVE, actor=world.caseworker), actor=world.caseworker
    )
    drain()
    assert case.candidates.get(is_video=True).picture_file


def test_a_post_without_a_picture_becomes_a_finding_of_its_page_or_is_stopped_as_one(world):
    case = world.client_by_terms("sample handle")
    world.show(
        "thread", '<div id="p1">Hello</div><div id="p2">It is sample_handle</div><div id="p3">Bye</div>'
    )
    world.search()
    decisions.decide(case.candidates.get(), Decision.NOT_CLIENT, actor=world.caseworker)
    assert case.candidates.get().locations.get().page_url == ""
    decisions.undo(case.candidates.get(), actor=world.caseworker)
    decisions.decide(case.candidates.get(), Decision.REMOVE, actor=world.caseworker)
    drain()
    finding = case.findings.get()
    assert (finding.page_url, finding.media_url, case.watched.count()) == (
        world.site.url("/thread#p2"),
        "",
        0,
    )
    decisions.undo(case.candidates.get(), actor=world.caseworker)
    assert not case.findings.standing().exists()
    stopped = decisions.decide(case.candidates.get(), Decision.MINOR, actor=world.caseworker)
    assert stopped.state == "minor"
    assert world.site.url("/thread#p2") in case.minor_stops.get().urls


def test_a_common_term_is_suspended_before_it_floods_the_queue_and_can_be_resumed(world, monkeypatch):
    monkeypatch.setattr(term_hits, "MOST_UNCONFIRMED", 3)
    case = world.client_by_terms("everyday words", "QXZ-481")
    for number in range(5):
        world.show(f"page{number}", "Some everyday words")
    world.show("rare", "", head="<title>qxz481</title>")
    world.search()
    common, rare = case.terms.all()
    assert (common.state, rare.state, case.candidates.count()) == ("suspended", "approved", 4)
    assert "is suspended" in portal_as(world.caseworker).get(reverse("cases:detail", args=[case.pk])).text
    identity_check.approve(case, actor=world.supervisor, without_photos=True)
    assert case.terms.first().state == "suspended"
    term_approval.approve(case, [common.pk], actor=world.supervisor)
    drain()
    assert (case.terms.first().state, case.candidates.count()) == ("approved", 6)


def test_pages_read_during_a_pause_or_whose_text_was_lost_are_read_again(world, monkeypatch):
    case = world.client_by_terms("QXZ-481")
    lifecycle.pause(case, actor=world.caseworker)
    world.show("a", "QXZ-481")
    world.search()
    lifecycle.resume(case, actor=world.caseworker)

    def lost(_row):
        raise scratch.Lost

    with monkeypatch.context() as patch:
        patch.setattr(texts, "read", lost)
        drain()
    assert (case.candidates.count(), len(page_cursor.unfinished())) == (0, 1)
    PageSweep.objects.update(due_at=timezone.now())
    drain()
    assert (case.candidates.count(), page_cursor.unfinished()) == (1, set())
