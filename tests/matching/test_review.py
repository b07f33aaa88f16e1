import io
from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone
from PIL import Image, ImageOps
from playwright.sync_api import expect

from cases import minors
from matching.models import Candidate, Decision, Shift
from matching.review import decisions, exposure, queue, viewing
from matching.scan import images
from matching.views.search import in_figures
from protection.audit.models import Entry
from protection.core.refusals import Forbidden
from protection.devtools.demo.drawn_people import portrait
from protection.web import paging
from tests.ledger import drain, race
from tests.matching.scenery import CLIENT, OTHER_CLIENT, edited
from tests.matching.vision.triage.test_content import manifest as colour_classifier
from tests.staff import api_as, make_staff, portal_as

HTMX = {"HX-Request": "true"}


@pytest.fixture
def three(world):
    """Three open candidates of one client, likeliest first."""
    case = world.client(name="Marker Name")
    for take in (3, 4, 5):
        world.post(f"marker-path-{take}", portrait(CLIENT, take))
    world.search()
    return list(case.candidates.order_by("-rank"))


def test_urgent_cases_come_first_and_then_the_likeliest(world, three, reviewer):
    urgent = world.client(OTHER_CLIENT, urgent=True)
    world.post("urgent", portrait(OTHER_CLIENT, 3))
    world.search()
    urgent.candidates.update(rank=0.1)
    assert queue.claim_next(reviewer, 4) == [urgent.candidates.get(), *three]


@pytest.mark.races
def test_two_reviewers_never_get_the_same_candidate(three):
    reviewers = [make_staff("reviewer") for _ in range(5)]
    claims = race(*[lambda who=who: queue.claim_next(who, 1) for who in reviewers])
    assert sorted(candidate.pk for claim in claims for candidate in claim) == sorted(row.pk for row in three)


def test_a_claim_runs_out_and_unsure_goes_to_a_colleague(world, three, reviewer):
    assert queue.claim_next(reviewer, 3) == three
    assert queue.claim_next(world.caseworker, 3) == []
    Candidate.objects.update(claimed_until=timezone.now() - timedelta(seconds=1))
    decisions.decide(three[2], Decision.UNSURE, actor=reviewer)
    assert queue.claim_next(world.caseworker, 1) == [three[2]]
    Candidate.objects.update(claimed_until=None)
    assert queue.claim_next(reviewer, 3) == three[:2]


def test_a_reviewer_sees_no_name_and_no_address(three, reviewer):
    portal, api = portal_as(reviewer), api_as(reviewer)
    answers = [portal.get(f"/review/{path}") for path in ("", "grid/", "all/", f"{three[0].pk}/")]
    answers += [api.get("/api/v1/candidates/"), api.get(f"/api/v1/candidates/{three[0].pk}/")]
    assert [answer.status_code for answer in answers] == [200] * 6
    assert not any(b"Marker Name" in answer.content or b"marker-path" in answer.content for answer in answers)
    assert api.get(f"/api/v1/cases/{three[0].case_id}/candidates/").status_code == 403


def test_the_whole_picture_is_blurred_and_grey_on_the_server_and_each_reveal_is_audited(candidate, reviewer):
    def pixels(**body):
        answer = api_as(reviewer).post(f"/api/v1/candidates/{candidate.pk}/reveal/", body, format="json")
        return np.asarray(Image.open(io.BytesIO(answer.content)), float)

    default, colour = pixels(), pixels(clarity="colour")
    assert (default.ndim, colour.ndim) == (2, 3)
    assert np.abs(np.diff(default)).max() < 10 < 100 < np.abs(np.diff(colour.mean(axis=2))).max()
    assert Entry.objects.filter(action="candidate.revealed").count() == 2


def test_the_daily_limit_counts_pictures_and_starts_again_each_day(three, reviewer, admin):
    exposure.set_policy(break_after_minutes=30, reveals_a_day=1, actor=admin)
    for clarity in viewing.Clarity:
        viewing.reveal(three[0], clarity, actor=reviewer)
    with pytest.raises(Forbidden, match="exposure_limit"):
        viewing.reveal(three[1], viewing.Clarity.GREY, actor=reviewer)
    Shift.objects.update(day=timezone.localdate() - timedelta(days=1))
    assert viewing.reveal(three[1], viewing.Clarity.GREY, actor=reviewer).startswith(b"\xff\xd8")


def test_a_break_is_suggested_until_one_is_taken(reviewer):
    assert exposure.note_activity(reviewer) == 0
    Shift.objects.update(stretch_began_at=timezone.now() - timedelta(minutes=40))
    assert exposure.note_activity(reviewer) == 40
    Shift.objects.update(last_active_at=timezone.now() - exposure.BREAK)
    assert exposure.note_activity(reviewer) == 0


def test_the_api_lists_candidates_with_their_locations_and_takes_a_decision(world, candidate):
    api = api_as(world.caseworker)
    listed = api.get(f"/api/v1/cases/{candidate.case_id}/candidates/").json()
    (row,) = listed["results"]
    assert (listed["next"], row["kind"], row["state"]) == (None, "face", "open")
    place = {
        "page_url": world.site.url("/a"),
        "media_url": world.site.url("/a.bin"),
        "seconds": None,
        "state": "new",
    }
    assert row["locations"] == [place]
    decide = f"/api/v1/candidates/{row['id']}/decide/"
    for body in ({}, {"decision": "delete"}, {"decision": None}, []):
        refused = api.post(decide, body, format="json")
        assert (refused.status_code, set(refused.json())) == (400, {"code", "detail"})
    assert api.post(decide, {"decision": "remove"}, format="json").json()["state"] == "confirmed"
    assert api.post(decide, {"decision": "leave"}, format="json").status_code == 409
    assert (
        api_as(make_staff("caseworker")).post(decide, {"decision": "leave"}, format="json").status_code == 404
    )


def test_a_new_candidate_appears_without_a_reload_and_is_decided_and_undone_by_key(
    world, open_page, reviewer
):
    case = world.client()
    page = open_page(reviewer)
    faults = []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.goto("/review/")
    page.wait_for_selector("body[data-live]")
    expect(page.get_by_text("Nothing is waiting for you")).to_be_visible()
    world.post("a", portrait(CLIENT, 3))
    world.search()

    expect(page.get_by_alt_text("The face that was found")).to_be_visible()
    expect(page.get_by_alt_text("The whole picture")).to_have_count(0)
    page.wait_for_selector("#deck:not(.htmx-settling)")
    page.keyboard.press("b")
    expect(page.get_by_alt_text("The whole picture")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.get_by_alt_text("The whole picture")).to_have_count(0)
    page.keyboard.press("1")
    expect(page.get_by_text("Last decision:")).to_be_visible()
    assert case.candidates.get().state == "confirmed"
    page.keyboard.press("z")
    expect(page.get_by_alt_text("The face that was found")).to_be_visible()
    assert (case.candidates.get().state, faults) == ("open", [])


def test_the_next_candidate_is_on_screen_before_the_server_answers_and_a_lost_decision_is_said(
    three, open_page, reviewer
):
    page = open_page(reviewer)
    page.goto("/review/")
    held = []
    page.route("**/decide/", lambda route: held.append(route))
    page.keyboard.press("3")
    expect(page.locator(f"[data-candidate='{three[1].pk}']")).to_be_visible()
    page.keyboard.press("3")
    page.wait_for_timeout(100)
    (request,) = held
    request.abort()
    expect(page.get_by_text("That decision was not saved")).to_be_in_viewport(ratio=1)
    expect(page.locator(f"[data-candidate='{three[0].pk}']")).to_be_visible()


def test_pictures_and_errors_open_in_view_on_a_laptop_and_keys_leave_typing_alone(
    world, three, open_page, reviewer, admin
):
    exposure.set_policy(break_after_minutes=1, reveals_a_day=1, actor=admin)
    Shift.objects.create(staff=reviewer, stretch_began_at=timezone.now() - timedelta(minutes=40))
    page = open_page(reviewer)

    line = {"down": False}
    page.route("**/review/*/*/", lambda route: route.abort() if line["down"] else route.continue_())

    def in_view(*locators):
        for locator in locators:
            expect(locator.locator("visible=true")).to_be_in_viewport(ratio=0.99)

    for path, size in (("", (1280, 800)), ("", (1366, 768)), (f"{three[0].pk}/", (1366, 768))):
        page.set_viewport_size({"width": size[0], "height": size[1]})
        page.goto(f"/review/{path}")
        page.keyboard.press("c")
        in_view(page.get_by_alt_text("The whole picture"), page.locator("[data-key='1']"))
        line["down"] = True
        page.keyboard.press("b")
        in_view(page.get_by_text("The picture could not be opened"))
        page.keyboard.press("2")
        in_view(page.get_by_text("That decision was not saved"))
        line["down"] = False

    page.goto(f"/review/{three[1].pk}/")
    page.keyboard.press("g")
    in_view(page.get_by_text("today’s limit"))
    held = []
    page.route("**/reveal/", lambda route: held.append(route))
    page.keyboard.press("g")
    while not held:
        expect(page.locator(".reveal.htmx-request")).to_have_count(1)
    page.keyboard.press("Escape")
    held[0].continue_()
    expect(page.locator(".reveal.htmx-request")).to_have_count(0)
    expect(page.locator(".revealed")).to_be_empty()
    sent = []
    page.on("request", lambda request: "/decide/" in request.url and sent.append(request.url))
    page.keyboard.press("/")
    page.keyboard.press("3")
    expect(page.get_by_role("searchbox")).to_have_value("3")
    page.evaluate("document.body.appendChild(document.createElement('dialog')).showModal()")
    page.keyboard.press("3")
    page.keyboard.press("Escape")
    decisions.decide(three[1], Decision.LEAVE, actor=world.caseworker)
    expect(page.get_by_text("No picture is kept")).to_be_visible()
    assert sent == []
    page.get_by_role("button", name="Not the client").click()
    in_view(page.get_by_text("already been decided"))


def test_after_undo_the_face_returns_by_itself_and_it_leaves_when_a_colleague_stops_the_item(
    world, three, open_page, reviewer
):
    page = open_page(reviewer)
    page.goto("/review/")
    page.wait_for_selector("body[data-live]")
    card = page.locator(f"[data-candidate='{three[1].pk}']")
    face = card.get_by_alt_text("The face that was found")
    for key, said in (("2", "Left online"), ("3", "Not the client")):
        page.keyboard.press(key)
        expect(page.get_by_role("link", name=said)).to_be_visible()
    page.keyboard.press("z")
    expect(card.get_by_text("being fetched again")).to_be_visible()
    drain()
    expect(face).to_be_visible()
    page.keyboard.press("b")
    expect(card.get_by_alt_text("The whole picture")).to_be_visible()

    decisions.decide(three[1], Decision.MINOR, actor=world.caseworker)
    expect(card.get_by_role("img")).to_have_count(0)
    stop = minors.propose_lift(three[1].case.minor_stops.get(), "Dated", actor=world.caseworker)
    minors.lift(stop, actor=world.supervisor)
    world.search()
    expect(face).to_be_visible()

    page.keyboard.press("1")
    expect(page.get_by_role("link", name="To be removed")).to_be_visible()
    drain()
    page.keyboard.press("z")
    expect(page.get_by_role("dialog")).to_contain_text("This destroys evidence")
    page.keyboard.press("Enter")
    expect(face).to_be_visible()


def test_an_undo_during_the_analysis_of_the_file_still_brings_the_face_back(world, candidate, monkeypatch):
    """Rejected, undone and rejected again: the file is on its way, and its analysis draws no pictures."""
    actor, commit = world.caseworker, images._commit
    decisions.decide(candidate, Decision.NOT_CLIENT, actor=actor)
    decisions.undo(candidate, actor=actor)
    decisions.decide(candidate, Decision.NOT_CLIENT, actor=actor)

    def undo_first(*arguments):
        monkeypatch.setattr(images, "_commit", commit)
        decisions.undo(candidate, actor=actor)
        commit(*arguments)

    monkeypatch.setattr(images, "_commit", undo_first)
    drain()
    assert viewing.faces([candidate], actor=actor)[0].crop


def test_a_card_is_sent_again_only_when_it_has_changed_and_promises_no_picture_that_is_gone(world, candidate):
    portal, path = portal_as(world.caseworker), f"/review/{candidate.pk}/"
    decisions.decide(candidate, Decision.NOT_CLIENT, actor=world.caseworker)
    decisions.undo(candidate, actor=world.caseworker)
    asked = {"stamp": portal.get(path).context["card"].stamp}
    looks = Entry.objects.count()
    assert portal.get(path, asked, headers=HTMX).status_code == 204 and Entry.objects.count() == looks
    del world.site.routes["/a.bin"]
    drain()
    assert "The picture is not available now" in portal.get(path, asked, headers=HTMX).text


def test_a_candidates_page_shows_its_caseworker_the_addresses_and_an_outsider_nothing(world, candidate):
    path = f"/review/{candidate.pk}/"
    page = portal_as(world.caseworker).get(path).text
    assert world.site.url("/a.bin") in page and f"{path}ask/" in page
    outsider = portal_as(make_staff("caseworker"))
    assert [outsider.get(path, headers=headers).status_code for headers in ({}, HTMX)] == [404, 404]


def test_the_screen_for_the_client_and_its_picture_have_no_menu(world, candidate):
    portal, path = portal_as(world.caseworker), f"/review/{candidate.pk}/"
    ask = portal.get(f"{path}ask/").text
    picture = portal.post(f"{path}reveal/", {"clarity": "grey", "to_client": ""}).text
    assert 'name="to_client"' in ask and "data:image" in picture
    for text in (ask, picture):
        assert not any(part in text for part in ("<nav", 'role="search"', candidate.case.reference))


def test_the_search_tab_stands_under_the_case_and_its_counts_lead_to_the_candidates(world, three):
    portal, case = portal_as(world.caseworker), three[0].case
    decisions.decide(three[0], Decision.LEAVE, actor=world.caseworker)
    page = portal.get(f"/cases/{case.pk}/search/").text
    assert "Marker Name" in page and "1 of 1 source fully searched." in page
    assert f"/review/all/?reference={case.reference}&amp;state=open" in page
    listed = portal.get("/review/all/", {"reference": case.reference, "state": "open"}).context["rows"]
    assert {row.candidate for row in listed} == set(three[1:])


def test_a_rate_is_written_without_an_exponent():
    assert list(map(in_figures, (1503.0, 47.33, 1.0, 0.00002, 0))) == ["1,500", "47.3", "1", "0.00002", "0"]


def test_a_content_classifier_reorders_the_queue_and_discards_nothing(world, settings, tmp_path, reviewer):
    settings.CONTENT_MANIFEST = colour_classifier(tmp_path)

    def framed(take, colour):
        return edited(portrait(CLIENT, take), lambda picture: ImageOps.expand(picture, 200, colour))

    case = world.client()
    world.post("blue", framed(3, "blue"))
    world.post("red", framed(4, "red"))
    world.post("green", framed(5, "lime"))
    world.search()
    in_order = [world.candidate(case, name) for name in ("red", "green", "blue")]
    assert queue.claim_next(reviewer, 3) == in_order


def test_a_long_list_is_counted_only_some_pages_ahead(three, reviewer, monkeypatch):
    monkeypatch.setattr(paging, "ROWS_A_PAGE", 1)
    monkeypatch.setattr(paging, "PAGES_AHEAD", 1)
    for asked, shown in (("", "Page 1 of 2+"), ("3", "Page 3 of 3"), ("²", "Page 1 of 2+")):
        assert f"{shown}<" in portal_as(reviewer).get("/review/all/", {"page": asked}).text
