"""Rates, robots.txt, revisits, walls, traps and hostile servers."""

import gzip
import itertools
import secrets
import threading
import time
from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from matching.crawl.fetching import files, politeness
from matching.crawl.fetching.session import FetchSession
from matching.crawl.frontier import scheduling, shapes
from matching.crawl.models import Host, Media, Page, Source
from matching.crawl.sources import approvals
from matching.crawl.visits import host_visit
from protection.jobs import dispatch, runner, streams
from tests.ledger import race
from tests.matching.crawl.crawling import (
    approve,
    crawl,
    fetched,
    picture,
    problems,
    scan_again,
    scheduled_pass,
    settle,
    with_etag,
)
from tests.sites import Reply, page, redirect

pytestmark = [pytest.mark.django_db, pytest.mark.repeat]


def links(*paths):
    return "".join(f'<a href="{path}">x</a>' for path in paths)


def images(*paths):
    return "".join(f'<img src="{path}">' for path in paths)


def next_pass(source):
    Source.objects.filter(pk=source.pk).update(due_at=timezone.now())
    settle()


def test_robots_txt_is_obeyed_until_a_supervisor_overrides_it(site, supervisor):
    site.routes = {
        "/robots.txt": "User-agent: ProtectionBot\nDisallow: /private",
        "/": page(links("/private/page", "/jump") + images("/private/a", "/b")),
        "/jump": redirect("/private/page"),
        "/private/page": page(),
        "*": picture(),
    }
    source = crawl(site.url())
    assert problems() == dict.fromkeys(["/private/page", "/private/a", "/jump"], "robots")
    assert not [request for request in site.requests if "private" in request.path]
    terms = approvals.Terms(1000, robots_override_reason="The operator agreed in writing.")
    approvals.change_terms(source, terms, actor=supervisor)
    settle()
    assert "/private/a" in fetched() and problems() == {}


def test_nothing_is_fetched_while_robots_txt_fails(site):
    site.routes = {"/robots.txt": Reply(status=500), "/": page()}
    source = crawl(site.url())
    assert {request.path for request in site.requests} == {"/robots.txt"}
    assert (source.health, source.last_pass_at) == ("unreachable", None)


@pytest.mark.races
@pytest.mark.parametrize(("rate", "robots"), [(20, ""), (1000, "User-agent: *\nCrawl-delay: 0.05")])
def test_the_rate_holds_across_workers(transactional_db, site, rate, robots):
    site.routes = {"/robots.txt": robots, "/": page(images(*"abcdef")), "*": picture()}
    source = approve(site.url(), requests_per_second=rate)

    def another_worker():
        with FetchSession(source) as session:
            for _ in range(4):
                with session.fetcher(site.url()).open(site.url("/other"), {}):
                    pass

    began = time.monotonic()
    assert race(settle, settle, another_worker) == [None] * 3
    paced = [request for request in site.requests if request.path != "/robots.txt"]
    # Load can only delay a request, so each must come no earlier than its turn.
    assert all(request.at - began >= 0.05 * turn for turn, request in enumerate(paced))
    assert [len(site.hits(f"/{name}")) for name in "abcdef"] == [1] * 6


def test_retry_after_is_waited_out_and_counts_as_pending(site):
    answers = iter([Reply(status=429, headers={"Retry-After": "1"}), picture()])
    site.routes = {"/": page(images("/a")), "/a": lambda request: next(answers)}
    crawl(site.url())
    refused, served = site.hits("/a")
    assert served.at - refused.at >= 1 and list(fetched()) == ["/a"]


def test_a_long_retry_after_is_not_pending_and_scan_now_does_not_cut_it_short(site):
    site.routes["/"] = Reply(status=503, headers={"Retry-After": "3600"})
    scan_again(crawl(site.url()))
    assert len(site.hits("/")) == 1
    assert Host.objects.get().due_at > timezone.now() + timedelta(minutes=59)


def test_a_passing_fault_is_retried_and_a_dead_link_is_recorded(site):
    answers = iter([Reply(status=500), picture()])
    site.routes = {"/": page(images("/a", "/gone", "/text") + links("/dead")), "/a": lambda r: next(answers)}
    site.routes["/text"] = b"not a picture"
    crawl(site.url())
    assert list(fetched()) == ["/a"] and len(site.hits("/gone")) == 1
    assert problems() == {"/gone": "http_404", "/dead": "http_404", "/text": "not_media"}


def test_a_server_that_keeps_failing_is_left_alone(site, elsewhere):
    site.routes["/"] = page(images(*(elsewhere.url(f"/{n}") for n in range(300))))
    elsewhere.routes = {"/robots.txt": "", "*": Reply(status=503)}
    crawl(site.url())
    assert len(elsewhere.requests) < 2 * politeness.FAILURES_BEFORE_REST
    assert not Media.objects.filter(stage=Media.Stage.FAILED).exists()


@pytest.mark.races
def test_one_slow_host_does_not_hold_up_the_others(transactional_db, site, elsewhere):
    released = threading.Event()
    elsewhere.routes["/slow"] = lambda request: picture() if released.wait(20) else Reply(status=404)
    site.routes = {"/": page(images(elsewhere.url("/slow")) + links("/1")), "/1": page(links("/2"))}
    site.routes |= {"/2": page(images("/last")), "/last": lambda request: released.set() or picture()}
    approve(site.url())
    assert race(settle, settle) == [None, None]
    assert sorted(fetched()) == ["/last", "/slow"]


def test_hostile_answers_end_with_a_recorded_reason(site, monkeypatch):
    monkeypatch.setattr(files, "FILE_LIMITS", replace(files.FILE_LIMITS, patience=0.6))
    site.routes = {
        "/": page(links("/endless", "/bomb", "/loop") + images("/drip", "/huge", "/fine")),
        "/endless": Reply(itertools.repeat(b"<p>" * 30_000)),
        "/bomb": Reply(gzip.compress(b" " * (40 << 20), 1), headers={"Content-Encoding": "gzip"}),
        "/loop": redirect("/loop"),
        "/drip": Reply(time.sleep(0.02) or b"x" for _ in itertools.count()),
        "/huge": Reply(itertools.repeat(picture() * 100)),
        "/sitemap.xml": '<?xml version="1.0"?><!DOCTYPE urlset [<!ENTITY a "b">]><urlset>&a;</urlset>',
        "/fine": picture(),
    }
    crawl(site.url())
    assert problems() == dict.fromkeys(["/endless", "/bomb", "/huge"], "too_large") | {
        "/loop": "redirect_loop",
        "/drip": "too_slow",
        "/sitemap.xml": "xml_entities",
    }
    assert list(fetched()) == ["/fine"]


def test_an_unchanged_site_costs_fewer_requests_each_pass_and_a_new_post_is_found(site):
    posts = [f"/post/{n}" for n in range(5)]
    site.routes = {"/": with_etag(page(links(*posts))), "/robots.txt": "", "/sitemap.xml": Reply(status=404)}
    site.routes |= {path: with_etag(page(images(f"{path}.jpg"))) for path in [*posts, "/post/new"]}
    site.routes["*"] = picture()
    source = crawl(site.url())
    assert streams.registry[scheduling.PASSES].pending().count() == 0
    costs = []
    for _ in range(2):
        site.requests.clear()
        next_pass(source)
        costs.append(len(site.requests))
        assert all(r.headers["If-None-Match"] for r in site.requests if r.path != "/sitemap.xml")
    assert costs == [7, 2]
    site.routes["/"] = with_etag(page(links("/post/new", *posts)))
    next_pass(source)
    assert "/post/new.jpg" in fetched()


def test_a_sitemap_date_wakes_a_resting_page(site):
    listing = "<urlset><url><loc>/post</loc><lastmod>{}</lastmod></url></urlset>"
    site.routes = {
        "/": page(),
        "/sitemap.xml": listing.format("2020-01-01"),
        "/post": page(),
        "/a": picture(),
    }
    source = crawl(site.url())
    Page.objects.update(next_pass=99)
    site.routes |= {"/sitemap.xml": listing.format(timezone.now().isoformat()), "/post": page(images("/a"))}
    next_pass(source)
    assert list(fetched()) == ["/a"]


def test_traps_are_bounded_while_long_pagination_is_followed(site, monkeypatch):
    monkeypatch.setattr(shapes, "BARREN_PAGES", 8)

    def calendar(request):
        month = int(request.query["m"])
        return page(links(f"?m={month + 1}", f"?m={month - 1}") + images(f"/ad.jpg?{secrets.token_hex()}"))

    def listing(request):
        number = int(request.query["page"])
        return page(links(f"/post/{number}", f"?page={min(number + 1, 50)}"))

    site.routes = {
        "/": page(links("/calendar?m=0", "/visit?t=0", "/deep/", "/list?page=1")),
        "/calendar": calendar,
        "/visit": lambda request: page(links(*(f"?t={secrets.token_hex()}" for _ in range(3)))),
        "/list": listing,
        **{f"/post/{n}": page(images(f"/{n}.jpg")) for n in range(1, 51)},
        "*": lambda request: picture() if request.path.endswith(".jpg") else page(links("deep/")),
    }
    source = crawl(site.url())
    assert all(f"/{n}.jpg" in fetched() for n in (1, 25, 50))
    assert len(site.hits("/calendar")) < 20 and len(site.hits("/visit")) < 50
    assert Page.objects.filter(url__contains="deep").count() == 3
    assert source.health == "good" and "postponed" in problems().values()


def test_the_page_limit_holds(site):
    site.routes["*"] = lambda request: page(links(*(f"/{secrets.token_hex()}" for _ in range(9))))
    source = crawl(site.url(), max_pages=20)
    assert Page.objects.count() == source.pages_known == 20 and source.links_skipped > 0


@pytest.mark.parametrize(
    ("answer", "health"),
    [
        (redirect("/login"), "login"),
        (Reply('<div class="cf-turnstile"></div>', 403), "captcha"),
        (redirect("http://accounts.test/signin"), "login"),
        (page('<img src="/hero.jpg">Members only'), "login"),
        (Reply("No.", 403), "blocked"),
        (page("Are you over 18?"), "enter_screen"),
        (page("<script>draw()</script>"), "needs_browser"),
        (page("Only words."), "empty"),
    ],
)
def test_a_wall_is_shown_as_such_and_not_as_nothing_found(site, answer, health):
    site.routes = {"/": answer, "/login": page('<input type="password">')}
    assert crawl(site.url()).health == health


def test_the_entry_cookie_opens_the_site_and_goes_nowhere_else(site, elsewhere):
    inside = page(images(elsewhere.url("/a")))
    site.routes["/"] = lambda request: inside if request.headers["Cookie"] == "ok=1" else page("年齢確認")
    elsewhere.routes["/a"] = picture()
    assert crawl(site.url(), cookie="ok=1").health == "good"
    assert [request.headers["Cookie"] for request in elsewhere.requests] == [None, None]


def test_a_paused_source_is_not_visited_and_not_pending(site, supervisor):
    site.routes = {"/": page(images("/a")), "/a": picture()}
    source = approvals.pause(approve(site.url()), actor=supervisor)
    settle()
    assert site.requests == []
    approvals.resume(source, actor=supervisor)
    settle()
    assert list(fetched()) == ["/a"]


def test_a_worker_that_lost_its_lease_writes_nothing_and_the_crawl_goes_on(site, monkeypatch):
    site.routes = {"/": page(images("/a")), "/a": picture()}
    approve(site.url())
    lease, wait = dispatch.take(streams.registry[scheduling.HOSTS]), host_visit._Visit._wait
    with monkeypatch.context() as patch:
        leases = type(lease).objects.all()
        patch.setattr(host_visit._Visit, "_wait", lambda visit: (wait(visit), dispatch.release(leases)))
        runner.run(scheduling.HOSTS, lease.pk)
    assert site.hits("/") and not Media.objects.exists()
    settle()
    assert list(fetched()) == ["/a"]


def test_a_site_that_starts_to_block_us_is_not_shown_as_working(site):
    site.routes = {f"/post/{n}": page(images("/a")) for n in range(4)}
    site.routes |= {"/": page("".join(f'<a href="{path}"></a>' for path in site.routes)), "/a": picture()}
    source = crawl(site.url())
    Page.objects.update(next_pass=9)
    site.routes = {"*": Reply("No.", 403)}
    after = scheduled_pass(source)
    assert (after.health, after.last_pass_at) == ("blocked", source.last_pass_at)


def test_pages_behind_an_entry_screen_that_is_only_a_link_are_read_in_every_pass(site):
    site.routes = {"/": page('年齢確認 <a href="/top">はい</a>'), "/top": page(images("/a"))}
    site.routes |= {"/a": picture(), "/b": picture()}
    source = crawl(site.url())
    Page.objects.update(next_pass=9)
    site.routes["/top"] = page(images("/b"))
    assert (scheduled_pass(source).health, sorted(fetched())) == ("good", ["/a", "/b"])


def test_a_start_page_that_opens_on_a_late_retry_still_gives_a_full_pass(site):
    site.routes = {"/": Reply(status=500), "/a": picture()}
    assert crawl(site.url()).health == "unreachable"
    site.routes["/"] = page(images("/a"))
    Page.objects.exclude(due_at=None).update(due_at=timezone.now())
    Host.objects.update(due_at=timezone.now())
    settle()
    assert Source.objects.filter(health="good", last_pass_at__isnull=False, pass_started_at=None).exists()
