"""A source is called fully searched, or working, only when it is."""

import pytest

from cases.client import progress
from matching.crawl import handoff
from matching.crawl.models import Page, Source
from matching.crawl.sources import approvals, imports, reports
from protection.core.refusals import Conflict
from tests.matching.crawl.crawling import analyse_all, crawl, fetched, picture, scan_again, settle
from tests.sites import Reply, Site, page
from tests.staff import api_as

pytestmark = pytest.mark.django_db


def with_posts(site, count=10):
    site.routes |= {f"/post/{n}": page(f'<img src="/p/{n}">') for n in range(count)}
    site.routes["/"] = page("".join(f'<a href="/post/{n}">x</a>' for n in range(count)))
    site.routes |= {f"/p/{n}": picture(str(n)) for n in range(count)}
    return site.url()


def coverage():
    analyse_all()
    (only,) = handoff.coverage(1)
    return only


def test_refused_posts_count_until_they_open_and_deleted_ones_do_not(site):
    start = with_posts(site)
    site.routes |= {f"/post/{n}": Reply(status=403) for n in range(4)}
    source = crawl(start)
    assert (source.health, coverage().complete, coverage().gaps) == ("partial", False, ["Pages not read: 4"])
    with_posts(site)
    del site.routes["/post/0"]
    scan_again(source)
    assert (source.health, coverage().complete) == ("good", True)


def test_a_site_is_cut_off_until_its_page_limit_is_raised(site, supervisor):
    source = crawl(with_posts(site), max_pages=6)
    scan_again(source)
    assert (source.health, coverage().complete, coverage().cut_off) == ("partial", False, True)
    approvals.change_terms(source, approvals.Terms(1000), actor=supervisor)
    settle()
    assert coverage().complete and coverage().known == 10


def test_a_site_with_no_picture_was_not_searched_and_its_missing_sitemap_is_no_page(site):
    site.routes["/"] = page("Words")
    report = reports.report(crawl(site.url()))
    assert (report.pages_read, report.pages_known, coverage().complete) == (1, 1, False)


def test_a_dead_site_says_so_at_once():
    with Site() as site:
        source = crawl(with_posts(site))
    analyse_all()
    scan_again(source)
    assert (source.health, reports.report(source).is_searching, coverage().complete) == (
        "unreachable",
        False,
        False,
    )
    assert "no site is being searched" in progress.of_running_search()


def test_a_site_that_dies_in_the_middle_of_a_pass_says_so_too():
    with Site() as site:
        source = crawl(with_posts(site))
    Page.objects.filter(depth=1).update(due_at=source.created_at)
    approvals.passes.wake_hosts_of(source)
    settle()
    assert Source.objects.get().health == "unreachable"


def test_the_client_is_told_of_a_search_only_while_a_site_is_searched(site, supervisor):
    assert "no site is being searched" in progress.of_running_search()
    source = crawl(with_posts(site))
    assert progress.of_running_search().startswith("We are searching for you")
    approvals.pause(source, actor=supervisor)
    assert "no site is being searched" in progress.of_running_search()


def test_a_second_address_joins_its_source_with_the_rate_that_was_given(site, supervisor):
    source = crawl(with_posts(site))
    site.routes |= {"/unlinked": page('<img src="/new"><a href="/">home</a>'), "/new": picture()}
    body = {"url": site.url("/unlinked"), "reason": "A tip", "requests_per_second": 500}
    answer = api_as(supervisor).post("/api/v1/sources/", body, format="json")
    settle()
    assert (answer.status_code, answer.json()["id"]) == (200, str(source.pk))
    assert Source.objects.get().requests_per_second == 500
    assert "/new" in fetched() and len(site.hits("/post/1")) == 1
    api_as(supervisor).post("/api/v1/sources/", body | {"requests_per_second": 1}, format="json")
    assert Source.objects.get().requests_per_second == 1
    assert imports.import_list(site.url("/third").encode(), "A list", actor=supervisor).added == 0
    approvals.pause(source, actor=supervisor)
    with pytest.raises(Conflict, match="source_paused"):
        approvals.add(site.url("/fourth"), "A tip", actor=supervisor)


def test_a_second_start_page_that_is_gone_does_not_ail_its_source(site):
    source = crawl(with_posts(site))
    crawl(site.url("/deleted"))
    scan_again(source)
    assert source.health == "good" and coverage().complete
