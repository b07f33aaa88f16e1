"""The cursor and the census, on more files than a step takes."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from matching.crawl import handoff
from matching.crawl.frontier import page_marks, scheduling
from matching.crawl.models import Census, Lap, Media, Page, Source, Sweep
from matching.crawl.sources import approvals, census, counting, reports
from matching.crawl.sweep import cursor
from protection.jobs import dispatch, runner, streams
from tests.ledger import drain
from tests.matching.crawl.crawling import (
    analyse_all,
    crawl,
    fetched,
    open_lap,
    picture,
    scan_again,
    settle,
)
from tests.matching.scenery import let_days_pass
from tests.sites import Reply, page
from tests.staff import make_staff

pytestmark = pytest.mark.django_db
FILES = 30


@pytest.fixture
def source(site, monkeypatch):
    """Every third picture has no face."""
    for name, value in {"WINDOW": 7, "LEAST_STRIDE": 4, "LONGEST_STRIDE": 4}.items():
        monkeypatch.setattr(cursor, name, value)
    site.routes = {
        "/": page('<a href="/thread"></a>' + "".join(f'<img src="/{n}.jpg">' for n in range(FILES))),
        "/thread": page("Nothing yet"),
        "/sitemap.xml": Reply(status=404),
        "*": lambda request: picture(request.path),
    }
    source = crawl(site.url())
    rows = list(Media.objects.order_by("pk"))
    handoff.mark_analysed([handoff.AnalysedMedia(row, 1, n % 3, b"hash") for n, row in enumerate(rows)], 1)
    site.requests.clear()
    return source


def one_stride():
    drain("jobs.crawl", scheduling.SWEEPS)
    drain(scheduling.HOSTS)


def files_asked_for(site):
    return [request.path for request in site.requests if request.path.endswith(".jpg")]


def take_census():
    Census.objects.update(due_at=timezone.now())
    drain(scheduling.CENSUS)


def test_opening_a_lap_writes_no_file_and_the_sweep_queues_a_few_at_a_time(source):
    with CaptureQueriesContext(connection) as queries:
        open_lap(2)
    assert not any("crawl_media" in query["sql"] for query in queries)
    drain("jobs.crawl", scheduling.SWEEPS)
    queued = Media.objects.filter(stage=Media.Stage.FETCH)
    assert set(queued) == set(Media.objects.filter(faces__gt=0).order_by("-pk")[:4])
    open_lap(3)
    drain("jobs.crawl", scheduling.SWEEPS)
    assert queued.count() == 4
    settle()
    assert len(fetched()) == 20


def test_a_client_who_joins_half_way_is_served_by_the_same_round_and_the_rest_of_one_more(site, source):
    open_lap(2)
    for _ in range(2):
        one_stride()
    before = len(analyse_all(2))
    open_lap(3)
    settle()
    analyse_all(3)
    assert 0 < before < 20 and len(files_asked_for(site)) == 20 + before
    assert handoff.coverage(3)[0].complete and not Sweep.objects.exclude(due_at=None).exists()


def test_crops_keep_to_the_daily_budget_and_hold_no_new_client_back(site, source, settings):
    settings.CROP_SWEEP_FILES = 6
    Media.objects.update(faces=0)
    Media.objects.filter(pk__in=Media.objects.order_by("pk")[:2]).update(faces=1)
    let_days_pass(31)
    for generation in (2, 3):
        open_lap(generation, Lap.Seeks.COPIES, crops=True)
        settle()
    assert len(analyse_all(3, faces=0)) == 6
    open_lap(4)
    settle()
    assert len(analyse_all(4)) == 2
    let_days_pass(1)
    settle()
    assert len(analyse_all(4)) == 6 and len(set(files_asked_for(site))) == 14


@pytest.mark.parametrize(("minutes", "first"), [(0, "/thread"), (31, ".jpg")])
def test_pages_that_may_show_new_posts_go_before_the_sweep_but_not_for_ever(site, source, minutes, first):
    open_lap(2)
    drain("jobs.crawl", scheduling.SWEEPS)
    Media.objects.exclude(due_at=None).update(due_at=timezone.now() - timedelta(minutes=minutes))
    Page.objects.filter(url__endswith="/thread").update(due_at=timezone.now(), priority=scheduling.REVISIT)
    source.requests_per_second = 1
    source.save()
    hosts = streams.registry[scheduling.HOSTS]
    Lap.objects.all().delete()
    runner.run(hosts.name, dispatch.take(hosts).pk)
    assert site.requests[0].path.endswith(first)


def test_a_pass_ends_while_the_sweep_goes_on(site, source):
    open_lap(2)
    drain("jobs.crawl", scheduling.SWEEPS)
    Media.objects.filter(stage=Media.Stage.FETCH).update(due_at=timezone.now() + timedelta(seconds=4))
    before = source.last_pass_at
    scan_again(source)
    assert source.last_pass_at > before


def figures(row):
    return row.known, row.searched, row.to_sweep, row.crops_left, row.complete, row.searched_at


def test_a_large_source_is_read_from_its_census_which_agrees_with_a_count(source, monkeypatch):
    open_lap(2, owner="a")
    open_lap(3, Lap.Seeks.COPIES, owner="b", crops=True)
    one_stride()
    analyse_all(3)
    Media.objects.filter(pk=Media.objects.earliest("pk").pk).update(
        stage=Media.Stage.FAILED, problem="http_403"
    )
    with monkeypatch.context() as patch:
        patch.setattr(counting, "SORTED_AT_ONCE", 7)
        take_census()
    counted = [figures(handoff.coverage_for(owner)[0]) for owner in "abc"], reports.report(source)
    monkeypatch.setattr(census, "COUNTED_AT_ONCE", 5)
    with CaptureQueriesContext(connection) as queries:
        stored = [figures(handoff.coverage_for(owner)[0]) for owner in "abc"], reports.report(source)
    assert not any("COUNT(" in query["sql"] for query in queries)
    assert stored[0] == counted[0] and [row[2:4] for row in stored[0]] == [(16, 0), (0, 25), (0, 0)]
    assert {**vars(stored[1]), "counted_at": None} == vars(counted[1]) and stored[1].media_faults


def test_a_census_never_says_more_was_searched_than_was(site, source, monkeypatch):
    monkeypatch.setattr(census, "COUNTED_AT_ONCE", 5)
    assert handoff.coverage_for("a")[0].searched == 0
    take_census()
    assert handoff.coverage_for("a")[0].complete
    open_lap(2, owner="a")
    assert figures(handoff.coverage_for("a")[0])[:5] == (30, 10, 20, 0, False)
    site.routes["/thread"] = page('<img src="/new.jpg">')
    scan_again(source)
    assert figures(handoff.coverage_for("b")[0])[:5] == (31, 30, 0, 0, False)


def test_a_lap_closes_when_every_source_is_through_and_then_the_census_rests(source):
    resting = open_lap(2, owner="paused", resting=True)
    open_lap(3, owner="a")
    one_stride()
    take_census()
    assert Lap.objects.count() == 2
    settle()
    analyse_all(3)
    take_census()
    assert list(Lap.objects.all()) == [resting] and Census.objects.get().due_at is None
    handoff.refetch(ids=[Media.objects.earliest("pk").pk])
    assert Census.objects.get().due_at is not None


def test_a_pass_over_many_pages_is_begun_a_part_at_a_time_and_ends_when_all_are_read(site, monkeypatch):
    site.routes = {
        "/": page("".join(f'<a href="/{n}"></a>' for n in range(9))),
        "*": page('<img src="/a.jpg">'),
    }
    site.routes["/a.jpg"] = picture()
    source = crawl(site.url())
    monkeypatch.setattr(page_marks, "PART", 2)
    approvals.scan_now(source, actor=make_staff("supervisor"))
    assert Page.objects.exclude(due_at=None).count() <= 4
    drain(scheduling.HOSTS)
    assert Source.objects.get().pass_started_at
    settle()
    assert Source.objects.get().last_pass_at > source.last_pass_at
    assert [len(site.hits(f"/{n}")) for n in range(9)] == [2] * 9
