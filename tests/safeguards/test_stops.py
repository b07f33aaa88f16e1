"""How far a stop reaches, and what becomes of it later."""

import pytest
from django.core.management import call_command

from cases import minors
from cases.casework import details, filters
from cases.models import MinorStop, Policy
from cases.privacy import erasure
from matching.crawl.models import Source
from matching.crawl.sources import approvals
from matching.models import Decision, StoppedFile, Watched
from matching.review import decisions, minor_stops, viewing
from protection.devtools.demo.drawn_people import portrait, scene
from protection.runtime import installation
from protection.vault import files
from takedowns.evidence import captures
from takedowns.evidence.packs import permission
from takedowns.findings import actions
from tests.cases.builders import new_case
from tests.ledger import drain
from tests.matching.scenery import CLIENT, OTHER_CLIENT
from tests.safeguards.actions import add_unlisted, decide, finding_at, fresh, lift, pack_of
from tests.sites import page, redirect
from tests.staff import api_as, portal_as
from tests.takedowns.builders import altered, clip, listed

PICTURE = portrait(CLIENT, 3)


def thread(world, name, *files):
    world.post(name)
    world.site.routes[f"/{name}"] = page("".join(f'<img src="/{file}.bin">' for file in files))


def states(case):
    return {
        place.media_url.rsplit("/", 1)[1]: row.state
        for row in case.candidates.all()
        for place in row.locations.all()
    }


@pytest.fixture
def board(world):
    """Each thread has a logo, a masthead, and a side bar that shows the client."""
    contents = {"a1": 3, "a2": 4, "b1": 5, "side": 6}
    world.site.routes |= {f"/{name}.bin": portrait(CLIENT, take) for name, take in contents.items()}
    world.site.routes |= {"/logo.bin": scene(1), "/masthead.bin": scene(2), "/a3.bin": scene(3)}
    for name, own in (("a", ["a1", "a2", "a3"]), ("b", ["b1"]), ("c", [])):
        thread(world, name, "logo", "masthead", *own, "side")
    case = world.client()
    world.search()
    return case


def test_a_pages_stop_covers_its_own_media_and_not_the_sites_boilerplate(world, board):
    stop = minors.stop(board, [world.site.url("/a")], actor=world.caseworker)
    drain()
    assert states(board) == {"a1.bin": "minor", "a2.bin": "minor", "b1.bin": "open", "side.bin": "open"}
    to_report = minors.hotline_list(fresh(stop), world.caseworker)
    assert {url.rsplit("/", 1)[1] for url in to_report} == {"a", "a1.bin", "a2.bin", "a3.bin"}

    side = next(row for row in board.candidates.all() if len(row.places) == 3)
    decisions.decide(side, Decision.REMOVE, actor=world.caseworker)
    world.site.requests.clear()
    world.post("link")
    world.site.routes["/link"] = redirect("/a")
    world.search_again()
    assert not world.site.hits("/a") and world.site.hits("/b") and world.site.hits("/link")
    assert [finding_at(board, name, "side").stopped for name in "abc"] == [True, False, False]
    assert fresh(side).state == "confirmed"


def test_without_a_crawl_the_cases_other_findings_tell_the_boilerplate(world):
    case = new_case(world.caseworker)
    for name in "ab":
        world.site.routes[f"/{name}"] = page(f'<p>A post</p><img src="/masthead.bin"><img src="/{name}.bin">')
        actions.add(case, world.site.url(f"/{name}"), actor=world.caseworker)
    drain()
    stop = actions.stop_as_minor(finding_at(case, "a"), actor=world.caseworker)
    assert sorted(stop.urls) == [world.site.url("/a"), world.site.url("/a.bin")]


def test_a_pictures_stop_does_not_spread_to_the_rest_of_its_page(world, board):
    first, second = (
        row
        for name in ("a1", "a2")
        for row in board.candidates.all()
        if f"/{name}.bin" in row.places[0].media_url
    )
    decisions.decide(second, Decision.REMOVE, actor=world.caseworker)
    bare = actions.add(board, world.site.url("/a"), actor=world.caseworker)
    drain()
    decisions.decide(first, Decision.MINOR, actor=world.caseworker)
    drain()
    assert [name for name, state in states(board).items() if state == "minor"] == ["a1.bin"]
    assert not board.findings.filter(stopped=True).exists() and fresh(bare).captures.exists()
    assert board.minor_stops.get().pages == [world.site.url("/a")]


def test_a_bare_page_that_shows_only_the_stopped_picture_gets_no_notice(world, candidate):
    other = new_case(world.caseworker)
    earlier = actions.add(other, world.site.url("/a"), actor=world.caseworker)
    drain()
    decisions.decide(candidate, Decision.MINOR, actor=world.caseworker)
    later = actions.add(new_case(world.caseworker), world.site.url("/a"), actor=world.caseworker)
    drain()
    assert fresh(earlier).stopped and fresh(later).stopped and earlier.captures.exists()
    assert "stopped from another case: 1" in portal_as(world.caseworker).get(f"/cases/{other.pk}/stops/").text


@pytest.mark.django_db
def test_a_page_is_stopped_however_it_is_spelt_and_a_route_stops_no_other(caseworker):
    case = new_case(caseworker)
    urls = [
        "https://board.test/1?utm_source=a",
        "https://board.test/#/post/1",
        "https://board.test/#/post/2",
        "https://board.test/",
    ]
    listed(case, *urls)
    for url in ("https://board.test/1", "https://board.test/#/post/1"):
        actions.add(new_case(caseworker), url, may_be_minor=True, actor=caseworker)
    assert {row.page_url for row in case.findings.filter(stopped=True)} == set(urls[:2])
    assert actions.add(case, "https://board.test/1?fbclid=b", actor=caseworker).stopped


def test_a_video_is_stopped_with_its_other_encodings_and_its_stills(world):
    case, other = new_case(world.caseworker), new_case(world.caseworker)
    video = add_unlisted(world, case, "video", clip(20))
    twins = [
        add_unlisted(world, other, "worse", clip(32)),
        add_unlisted(world, other, "still", altered(portrait(1, 0), side=240)),
    ]
    unrelated = add_unlisted(world, other, "unrelated", clip(20, person=3))
    actions.stop_as_minor(video, actor=world.caseworker)
    assert [(fresh(row).stopped, row.captures.exists()) for row in twins] == [(True, True)] * 2
    assert not fresh(unrelated).stopped

    world.post("crawled", clip(26), tag="video")
    world.search()
    assert minors.stopped_among([world.site.url("/crawled.bin")])


def test_a_screenshot_of_the_item_leaves_through_no_other_finding(world):
    case, shot = new_case(world.caseworker), scene(5)
    first, second = (add_unlisted(world, case, f"p{take}", portrait(CLIENT, take)) for take in (3, 4))
    shots = [captures.add_screenshot(row, shot, actor=world.caseworker) for row in (first, second)]
    actions.stop_as_minor(first, actor=world.caseworker)
    look = portal_as(world.caseworker).post(
        f"/findings/{second.pk}/look/{shots[1].pk}/", {"clarity": "colour"}
    )
    pack = pack_of(world, case)
    assert "data:image" not in look.text and shot not in pack and portrait(CLIENT, 4) in pack


def test_stopping_a_picture_traces_nobody_for_one_person(world):
    world.post("stranger", portrait(OTHER_CLIENT, 3))
    world.search()
    case = new_case(world.caseworker)
    finding = add_unlisted(world, case, "known", portrait(OTHER_CLIENT, 3))
    stop = actions.stop_as_minor(finding, actor=world.caseworker)
    path, found = f"/api/v1/cases/{case.pk}/minor-stops/", world.site.url("/stranger.bin")
    assert (
        found
        not in api_as(world.caseworker).get(path).text
        + portal_as(world.caseworker).get(f"/cases/{case.pk}/stops/").text
    )
    assert found in api_as(world.supervisor).get(path).text
    assert not minors.refer(stop, "A hotline", "", actor=world.caseworker).is_reported
    assert minors.refer(stop, "A hotline", "", actor=world.supervisor).is_reported


def test_erasing_the_case_of_a_stop_is_no_way_to_trace_with_it(world):
    picture = portrait(OTHER_CLIENT, 3)
    first = add_unlisted(world, new_case(world.caseworker), "known", picture)
    actions.stop_as_minor(first, actor=world.caseworker)
    erasure.erase(first.case, actor=world.caseworker)
    second = add_unlisted(world, new_case(world.caseworker), "again", picture)
    world.post("stranger", picture)
    world.search()
    stop, found = second.case.minor_stops.get(), world.site.url("/stranger.bin")
    assert minors.hotline_list(stop, world.caseworker) == [second.media_url]
    assert found in minors.hotline_list(stop, world.supervisor)


def test_an_address_found_after_the_report_must_be_reported_too(world, candidate):
    decisions.decide(candidate, Decision.MINOR, actor=world.caseworker)
    stop = minors.refer(candidate.case.minor_stops.get(), "A hotline", "7", actor=world.caseworker)
    assert not filters.find(world.caseworker, need="referral")
    world.post("later", PICTURE)
    world.search()
    assert list(filters.find(world.caseworker, need="referral")) == [candidate.case]
    portal, refer = portal_as(world.caseworker), f"/cases/{stop.case_id}/stops/{stop.pk}/refer/"
    assert "Found since the report" in portal.get(f"/cases/{stop.case_id}/stops/").text
    for shown, unreported in ((1, 1), (2, 0)):
        portal.post(refer, {"hotline": "A hotline", "shown": shown})
        assert fresh(stop).unreported == unreported


def test_cases_beyond_the_first_few_thousand_rows_are_searched_by_a_job(world, candidate, monkeypatch):
    copy = add_unlisted(world, new_case(world.caseworker), "small", altered(PICTURE, side=300))
    monkeypatch.setattr(minor_stops, "COMPARED_AT_ONCE", 1)
    decisions.decide(candidate, Decision.MINOR, actor=world.caseworker)
    portal = portal_as(world.caseworker)
    assert (
        "still being searched" in portal.get(f"/cases/{candidate.case_id}/stops/").text
        and not fresh(copy).stopped
    )
    assert (
        "data:image"
        not in portal.post(f"/findings/{copy.pk}/look/{copy.captures.get().pk}/", {"clarity": "colour"}).text
    )
    drain()
    assert fresh(copy).stopped and candidate.case.minor_stops.get().searched_at


@pytest.mark.parametrize("purge", [True, False])
def test_lifting_returns_every_twin_to_where_it_stood(world, candidate, purge):
    Policy.objects.update_or_create(pk=1, defaults={"purge_minors": purge})
    case = candidate.case
    decide(world, case, "a")
    copy = add_unlisted(world, new_case(world.caseworker), "small", altered(PICTURE, side=300))
    first = actions.stop_as_minor(finding_at(case, "a"), actor=world.caseworker)
    second = minors.stop(copy.case, [copy.media_url], actor=world.caseworker)
    assert not Watched.objects.exists()
    lift(world, first)
    assert fresh(candidate).state == "minor" and fresh(copy).stopped
    lift(world, second)
    world.search_again()
    assert fresh(candidate).state == "confirmed" and not StoppedFile.objects.exists()
    assert (
        viewing.reveal(candidate, viewing.Clarity.COLOUR, actor=world.caseworker)
        and case.watched.count() == 1
    )
    assert [(row.stopped, row.captures.count()) for row in (finding_at(case, "a"), fresh(copy))] == [
        (False, 1)
    ] * 2


def test_a_held_cases_twin_is_sealed_and_purged_when_the_hold_is_released(world, candidate):
    held = details.set_legal_hold(new_case(world.caseworker), True, actor=world.supervisor)
    twin = add_unlisted(world, held, "twin", PICTURE)
    decisions.decide(candidate, Decision.MINOR, actor=world.caseworker)
    assert fresh(twin).stopped and twin.captures.exists()
    portal = portal_as(world.supervisor)
    assert "affected: 1" in portal.get(f"/cases/{held.pk}/release/").text
    portal.post(f"/cases/{held.pk}/release/")
    assert not twin.captures.exists()


def test_a_stop_outlives_its_case_and_passes_to_the_next_that_meets_the_item(world, candidate):
    decisions.decide(candidate, Decision.MINOR, actor=world.caseworker)
    erasure.erase(candidate.case, actor=world.caseworker)
    drain()
    assert not MinorStop.objects.exists()
    case = new_case(world.caseworker)
    copy = add_unlisted(world, case, "small", altered(PICTURE, side=300))
    stop = case.minor_stops.get()
    assert (copy.stopped, copy.captures.count(), stop.urls, stop.purge) == (True, 0, [copy.media_url], False)
    lift(world, stop)
    assert not fresh(copy).stopped and not minors.stopped_among([world.site.url("/a.bin")])


def test_a_restore_repeats_later_stops_liftings_revocations_and_pauses(world, candidate, settings, tmp_path):
    settings.DATA_DIR, settings.ERASURE_LIST = tmp_path, tmp_path / "erasures.txt"
    installation.prepare()
    case = candidate.case
    decide(world, case, "a")
    copy = add_unlisted(world, new_case(world.caseworker), "small", altered(PICTURE, side=300))
    mistaken = add_unlisted(world, case, "mistaken", portrait(CLIENT, 4))
    mistake = actions.stop_as_minor(mistaken, actor=world.caseworker)
    pack = permission.request(case, "The police", "consent", "In person", actor=world.caseworker)
    permission.approve(pack, actor=world.supervisor)
    call_command("backup", tmp_path / "all.backup")
    permission.revoke(pack, actor=world.caseworker)
    source = approvals.pause(Source.objects.get(state="active"), actor=world.supervisor)
    lift(world, mistake)
    decisions.decide(candidate, Decision.MINOR, actor=world.caseworker)
    actions.stop_as_minor(add_unlisted(world, case, "new", portrait(CLIENT, 5)), actor=world.caseworker)
    drain()
    call_command("flush", interactive=False)
    files.delete_all(case.pk)

    call_command("restore", tmp_path / "all.backup")
    assert (fresh(candidate).state, fresh(candidate).picture_file) == ("minor", "")
    assert [(row.stopped, row.captures.count()) for row in (finding_at(case, "a"), fresh(copy))] == [
        (True, 0),
        (True, 1),
    ]
    assert not fresh(mistaken).stopped and minors.stopped_among([world.site.url("/new.bin")])
    assert add_unlisted(world, case, "newer", altered(portrait(CLIENT, 5), side=300)).stopped
    assert fresh(pack).is_expired and fresh(source).state == "paused"
    assert world.site.origin not in settings.ERASURE_LIST.read_text()
