"""What looks like a removal, or like the item, and is not."""

import threading
from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.db.models import F
from django.utils import timezone

from cases import minors
from matching.crawl import renders, scratch
from matching.crawl.browser import chromium
from matching.crawl.extraction import markup, playlists
from matching.crawl.frontier import scheduling
from matching.crawl.models import Host, RenderRequest
from protection.core.refusals import Conflict
from protection.jobs import streams
from takedowns.checks import schedule
from takedowns.findings import actions, picking, viewing
from takedowns.findings.in_steps import closed_sites
from takedowns.letters import composition
from takedowns.models import Finding, State
from takedowns.models.memory import Memory
from tests.chromium import program
from tests.ledger import drain
from tests.sites import Reply, Site, page, redirect
from tests.takedowns.builders import altered, checked, clip, drafted, picture, post, posted

GONE = Reply("Not found", 404)
DRAWN = page('<script>document.body.append(Object.assign(new Image(), {src: "/a" + ".jpg"}))</script>')


def a_day_later(finding, actor):
    Finding.objects.update(removed_at=F("removed_at") - timedelta(days=1))
    return checked(finding, actor)


def test_a_moved_page_is_named_in_the_next_notice_and_followed_after_its_signpost_goes(
    site, case, caseworker
):
    finding = posted(site, case, caseworker)
    site.routes |= {"/post": Reply("", headers={"Refresh": "0; url=/new"}), "/new": post("/a.jpg")}
    finding = checked(finding, caseworker)
    assert (finding.state, finding.page_moved_to) == ("live", site.url("/new"))
    assert site.url("/new") in composition.letter_of(drafted([finding], caseworker)).body
    site.routes |= {"/post": GONE, "/a.jpg": GONE, "/new": post("/b.jpg"), "/b.jpg": picture(1)}
    finding = checked(finding, caseworker)
    assert (finding.state, finding.file_moved_to) == ("live", site.url("/b.jpg"))
    site.routes |= {"/new": GONE, "/b.jpg": GONE}
    assert checked(finding, caseworker).state == "removed"


@pytest.mark.parametrize("left", ["/up/a.jpg", "/up/a-768x1024.jpg", "/up/a-150x150.jpg"])
def test_wordpress_keeps_other_sizes(site, case, caseworker, left):
    sizes = {"/up/a.jpg": picture(1), "/up/a-768x1024.jpg": altered(picture(1), 400)}
    sizes["/up/a-150x150.jpg"] = altered(picture(1), 150)
    markup = '<img src="/up/a-scaled.jpg" srcset="/up/a-scaled.jpg 2560w, /up/a-768x1024.jpg 768w">'
    site.routes |= {
        "/": page("Home"),
        "/post": page(markup),
        "/up/a-scaled.jpg": altered(picture(1)),
        **sizes,
    }
    finding = checked(actions.add(case, site.url("/post"), site.url("/up/a-scaled.jpg"), actor=caseworker))
    site.routes = {"/": page("Home"), "/post": post(), left: sizes[left]}
    finding = checked(finding, caseworker)
    assert (finding.state, finding.file_moved_to) == ("partly_removed", site.url(left))
    del site.routes[left]
    assert checked(finding, caseworker).state == "removed"


@pytest.mark.parametrize("direct", [False, True])
def test_a_file_that_leads_to_another_name_waits_for_a_person(site, case, caseworker, direct):
    site.routes |= {"/post": post("/a.jpg"), "/a.jpg": redirect("/removed.jpg"), "/removed.jpg": picture(2)}
    finding = checked(actions.add(case, site.url("/a.jpg" if direct else "/post"), actor=caseworker))
    if not direct:
        picking.pick(finding, [site.url("/a.jpg")], actor=caseworker)
    finding = checked(finding, caseworker)
    assert (finding.state, finding.reason, finding.needs_picking) == ("unknown", "redirected", True)
    assert not Memory.load(finding.memory).has_hash and not case.watched.exists()
    assert viewing.on_page(finding, site.url("/a.jpg"), "blurred", actor=caseworker)
    picking.pick(finding, [site.url("/a.jpg")], actor=caseworker)
    assert checked(finding).state == "live" and case.findings.count() == 1


def test_a_redirect_that_keeps_the_name_is_the_file(site, case, caseworker):
    site.routes |= {"/i/k7f3": redirect("/files/k7f3.jpg"), "/files/k7f3.jpg": picture(1)}
    assert checked(actions.add(case, site.url("/i/k7f3"), actor=caseworker)).state == "live"


def test_a_stand_in_that_an_earlier_release_learnt_is_doubted(site, case, caseworker):
    finding = posted(site, case, caseworker)
    first_format = {k: v for k, v in finding.memory.items() if k in ("fingerprints", "digests", "embedded")}
    finding.change(memory=first_format | {"version": 1})
    site.routes |= {"/a.jpg": redirect("/removed.jpg"), "/removed.jpg": picture(1)}
    assert checked(finding, caseworker).reason == "redirected"


@pytest.mark.parametrize("refusal", [GONE, Reply(status=403)])
def test_a_signed_link_without_its_page_only_expires(site, case, caseworker, refusal):
    site.routes |= {"/": page("Home"), "/a.jpg": picture(1)}
    finding = checked(actions.add(case, site.url("/a.jpg?ex=65d903de&hm=2481f30dd67f50"), actor=caseworker))
    site.routes["/a.jpg"] = refusal
    assert (finding.state, checked(finding, caseworker).reason) == ("live", "link_expired")


def test_a_file_that_wants_the_home_pages_cookie_is_still_up(site, case, caseworker):
    finding = posted(site, case, caseworker)
    site.routes["/"] = Reply(page("Home"), headers={"Set-Cookie": "came=1"})
    site.routes["/a.jpg"] = lambda request: picture(1) if request.headers["Cookie"] else GONE
    assert checked(finding, caseworker).state == "live"


def test_a_parked_domain_is_no_removal(site, case, caseworker):
    finding = posted(site, case, caseworker)
    site.routes = {"*": Reply(page("This domain may be for sale."), content_type="text/html")}
    assert checked(finding, caseworker).reason == "site_silent"


def test_staff_record_that_a_site_has_closed_and_the_checks_go_on(site, case, caseworker, api):
    site.routes |= {"/other": post("/b.jpg"), "/b.jpg": picture(2)}
    finding = posted(site, case, caseworker)
    other = checked(actions.add(case, site.url("/other"), site.url("/b.jpg"), actor=caseworker))
    with pytest.raises(Conflict, match="site_answers"):
        closed_sites.record(finding, actor=caseworker)
    before, site.routes = site.routes, {}
    assert {checked(each, caseworker).reason for each in (finding, other)} == {"site_silent"}
    assert api.post(f"/api/v1/findings/{finding.pk}/site-closed/").json()["state"] == "removed"
    assert not checked(other, caseworker).is_verified_gone
    assert a_day_later(other, caseworker).is_verified_gone
    site.routes = before
    assert checked(other, caseworker).state == "reappeared"


def test_a_confirmed_removal_stands_until_it_is_seen_again(site, case, caseworker):
    finding = posted(site, case, caseworker)
    site.routes["/a.jpg"] = GONE
    assert a_day_later(checked(finding, caseworker), caseworker).is_verified_gone
    site.routes["/a.jpg"] = Reply(status=503)
    finding = checked(finding, caseworker)
    assert finding.is_verified_gone and finding.checks.first().reason == "site_fault"
    site.routes["/a.jpg"] = picture(1)
    assert checked(finding, caseworker).state == "reappeared"


def test_the_upgrade_confirms_again_what_an_unknown_had_undone(site, case, caseworker):
    finding = posted(site, case, caseworker)
    site.routes["/a.jpg"] = GONE
    a_day_later(checked(finding, caseworker), caseworker).change(state="unknown", reason="site_fault")
    import_module("takedowns.migrations.0007_visits")._confirm_again(apps, None)
    assert (Finding.objects.get().is_verified_gone, Finding.objects.get().reason) == (True, "not_found")


def test_what_only_staff_have_seen_is_not_removed_by_a_404_to_us(site, case, caseworker):
    site.routes["/"] = page("Home")
    finding = checked(actions.add(case, site.url("/abroad"), actor=caseworker))
    actions.set_state(finding, State.LIVE, actor=caseworker)
    assert checked(finding, caseworker).state == "live"


def test_a_stream_is_up_while_any_quality_is(site, case, caseworker):
    qualities = "".join(f"#EXT-X-STREAM-INF:BANDWIDTH={n},RESOLUTION=9x{n}\n{n}.m3u8\n" for n in (1, 2))
    site.routes["/v.m3u8"] = f"#EXTM3U\n{qualities}".encode()
    for n in (1, 2):
        site.routes[f"/{n}.m3u8"] = f"#EXTM3U\n#EXTINF:2,\n{n}.ts\n#EXT-X-ENDLIST\n".encode()
        site.routes[f"/{n}.ts"] = clip(20 + n, container="mpegts")
    finding, states = checked(actions.add(case, site.url("/v.m3u8"), actor=caseworker)), []
    for path in ("/2.ts", "/2.m3u8", "/1.ts"):
        del site.routes[path]
        states.append(checked(finding, caseworker).state)
    assert states == ["live", "live", "removed"]


def test_a_check_parses_nothing_in_its_own_process(site, case, caseworker, monkeypatch):
    def refuse(*args, **options):
        raise AssertionError("parsed beside the master key")

    monkeypatch.setattr("matching.crawl.extraction.pages.elements.LexborHTMLParser", refuse)
    monkeypatch.setattr(playlists.m3u8, "loads", refuse)
    with pytest.raises(AssertionError):
        markup.parse("<p>")
    site.routes |= {"/post": page('<video src="/v.m3u8">'), "/1.ts": clip(20, container="mpegts")}
    site.routes["/v.m3u8"] = b"#EXTM3U\n#EXTINF:2,\n1.ts\n#EXT-X-ENDLIST\n"
    assert (
        checked(actions.add(case, site.url("/post"), site.url("/v.m3u8"), actor=caseworker)).state == "live"
    )


def test_the_browser_gets_the_address_only_through_the_scratch_store(
    site, case, caseworker, settings, monkeypatch
):
    settings.CHROMIUM, used = program(), threading.Event()
    use = chromium.use
    monkeypatch.setattr(chromium, "use", lambda *args, **options: used.set() or use(*args, **options))
    site.routes |= {"/post": DRAWN, "/a.jpg": picture(1)}
    finding = actions.add(case, site.url("/post"), actor=caseworker)
    drain(schedule.STREAM)
    row = RenderRequest.objects.get()
    assert not used.is_set() and "/post" not in str(vars(row)) and streams.pending_count() > 0
    assert streams.registry[scheduling.RENDERS].queue == "browser"
    assert picking.offered(checked(finding)) == [site.url("/a.jpg")]
    assert not RenderRequest.objects.exists() and not Host.objects.exists()


@pytest.mark.parametrize("fault", ["no worker", "no browser", "lost"])
def test_without_the_browsers_answer_nothing_is_removed(site, case, caseworker, settings, fault):
    settings.CHROMIUM = program()
    site.routes |= {"/": page("Home"), "/post": DRAWN, "/a.jpg": picture(1)}
    finding = checked(actions.add(case, site.url("/post"), site.url("/a.jpg"), actor=caseworker))
    site.routes["/a.jpg"] = GONE
    actions.recheck(finding, actor=caseworker)
    drain(schedule.STREAM)
    if fault == "no worker":
        RenderRequest.objects.update(created_at=timezone.now() - renders.LONGEST_WAIT)
    elif fault == "lost":
        scratch.store().delete(RenderRequest.objects.values_list("scratch", "size"))
    else:
        settings.CHROMIUM = "off"
    assert checked(finding).reason == ("no_browser" if fault == "no browser" else "browser_failed")


def test_a_route_is_judged_once_the_browser_has_been_shown_its_picture(site, case, caseworker, settings):
    settings.CHROMIUM = program()
    show = (
        'words => words == "up" ? document.body.append(Object.assign(new Image(), {src: "/a" + ".jpg"})) : 0'
    )
    script = f'<script>fetch("/api" + location.hash.slice(1)).then(a => a.text()).then({show})</script>'
    site.routes |= {"/": page(script), "/api/7": "up", "/a.jpg": picture(1)}
    finding, states = actions.add(case, site.url("/#/7"), site.url("/a.jpg"), actor=caseworker), []
    for change in ({}, {"/api/7": Reply(status=500), "/a.jpg": GONE}, {"/api/7": GONE}):
        site.routes |= change
        states.append(checked(finding, caseworker).state)
    assert states == ["live", "unknown", "removed"]


def test_a_stopped_address_is_not_reached_by_a_move_or_a_frame(site, case, caseworker):
    finding = posted(site, case, caseworker)
    with Site({"*": post("/a.jpg")}) as other:
        minors.stop(case, [other.url("/stopped")], actor=caseworker)
        for way in ('<iframe src="{}"></iframe>', '<meta http-equiv="refresh" content="0;url={}">'):
            site.routes |= {"/a.jpg": GONE, "/post": page(way.format(other.url("/stopped")))}
            assert checked(finding, caseworker).reason == "not_allowed"
        assert other.requests == []


def test_a_bare_page_is_followed_to_its_new_address_and_into_its_frame(site, case, caseworker):
    site.routes |= {"/": page("Home"), "/post": page("", '<meta http-equiv="refresh" content="0;url=/new">')}
    site.routes |= {"/new": page('<iframe src="/player"></iframe>'), "/player": post("/a.jpg")}
    site.routes["/a.jpg"] = lambda request: (
        picture(1) if "/player" in str(request.headers["Referer"]) else GONE
    )
    finding, reasons = checked(actions.add(case, site.url("/post"), actor=caseworker)), []
    assert (picking.offered(finding), finding.page_moved_to) == ([site.url("/a.jpg")], site.url("/new"))
    assert viewing.on_page(finding, site.url("/a.jpg"), "blurred", actor=caseworker)
    for path in ("/post", "/new", "/a.jpg"):
        del site.routes[path]
        reasons.append(checked(finding, caseworker).reason)
    assert reasons == ["no_hash", "unpicked", "not_found"]


def test_sizes_that_differ_in_their_query_are_not_signatures(site, case, caseworker):
    site.routes |= {"/": page("Home"), "/post": post("/a.jpg?w=900", "/a.jpg?w=140")}
    site.routes |= {"/a.jpg?w=900": picture(1), "/a.jpg?w=140": altered(picture(1), 140)}
    finding = checked(actions.add(case, site.url("/post"), site.url("/a.jpg?w=900"), actor=caseworker))
    states = []
    for path in ("/a.jpg?w=900", "/a.jpg?w=140"):
        del site.routes[path]
        states.append(checked(finding, caseworker).state)
    assert states == ["partly_removed", "removed"]
