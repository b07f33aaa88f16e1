from datetime import timedelta

import pytest
from django.core import serializers
from django.utils import timezone

from matching.crawl import handoff, scratch
from matching.crawl.frontier import scheduling
from matching.crawl.handoff import AnalysedMedia
from matching.crawl.models import Barred, Lap, Media, Page, Source
from matching.crawl.visits import host_visit
from protection.compat import stale_media
from protection.jobs import dispatch, runner, streams
from protection.jobs.flow_control import current_gear
from tests.matching.crawl.crawling import (
    MP4_HEADER,
    analyse_all,
    approve,
    crawl,
    fetched,
    open_lap,
    path_of,
    picture,
    scan_again,
    settle,
    with_etag,
)
from tests.sites import Reply, page

pytestmark = pytest.mark.django_db


@pytest.fixture
def source(site):
    site.routes = {
        "/": with_etag(page('<img src="/a"><img src="/b">')),
        "/a": picture("a"),
        "/b": picture("b"),
    }
    return crawl(site.url())


def due_locations():
    return handoff.new_locations().filter(due_at__isnull=False)


def test_analysed_media_leaves_the_scratch_store_and_is_not_fetched_again(
    site, source, django_capture_on_commit_callbacks
):
    with django_capture_on_commit_callbacks(execute=True):
        rows = analyse_all()
    with pytest.raises(handoff.Lost):
        handoff.read(rows[0])
    scan_again(source)
    assert (handoff.analysed_count(), fetched(), len(site.hits("/a"))) == (2, {}, 1)


def test_a_new_client_has_old_pictures_with_faces_fetched_again_under_an_unchanged_page(site, source):
    a, b = Media.objects.order_by("url")
    handoff.mark_analysed(
        [AnalysedMedia(a, 1, faces=1), AnalysedMedia(b, 1, faces=0, fingerprint=b"hash")], 1
    )
    open_lap(2)
    [covered] = handoff.coverage(2)
    assert (covered.known, covered.searched, covered.percent, covered.complete) == (2, 1, 50, False)
    settle()
    assert (list(fetched()), len(site.hits("/"))) == (["/a"], 1)
    analyse_all(2)
    assert handoff.coverage(2)[0].complete
    assert bytes(Media.objects.get(pk=b.pk).fingerprint) == b"hash"


def test_the_released_way_to_mark_all_old_media_fetches_it_oldest_first(site, source):
    analyse_all()
    Media.objects.filter(url__endswith="/b").update(analysed_at=timezone.now() - timedelta(days=9))
    assert stale_media.mark_stale(2, faceless_too=True) == 2
    stale_media.hurry_stale()
    assert set(Media.objects.values_list("priority", flat=True)) == {scheduling.PRESSING}
    rows = scheduling.media_of(Media.objects.first().host_id, "image").order_by("priority", "due_at")
    assert [path_of(row.url) for row in rows] == ["/b", "/a"]


def test_media_that_was_in_analysis_when_a_client_came_is_analysed_again(source):
    a = Media.objects.first()
    handoff.mark_analysed([AnalysedMedia(a, generation=1, faces=1)], current_generation=2)
    assert len(fetched()) == 2 and handoff.analysed_count() == 0


@pytest.mark.parametrize(("seeks", "stage"), [("FACES", "FETCH"), ("COPIES", "ANALYSED")])
def test_a_video_is_finished_whatever_comes_and_is_fetched_again_only_for_a_new_client(source, seeks, stage):
    handoff.send_to_video(list(Media.objects.filter(url__endswith="/a")))
    handoff.resume_later(handoff.waiting_videos().get(), 60, generation=1, faces=3)
    open_lap(2, Lap.Seeks[seeks])
    handoff.mark_analysed([AnalysedMedia(handoff.waiting_videos().get(), 1, faces=1)], 2)
    assert handoff.waiting_videos().get().resume_at == 60
    handoff.mark_analysed([AnalysedMedia(handoff.waiting_videos().get(), 2, faces=1)], 2)
    film = Media.objects.get(url__endswith="/a")
    assert (film.stage, film.generation, film.faces) == (Media.Stage[stage], 1, 4)


def test_a_new_place_for_analysed_media_is_handed_over_once_without_a_fetch(site, source):
    analyse_all()
    assert not due_locations()
    site.routes |= {"/": page('<a href="/repost"></a>'), "/repost": page('<img src="/a">')}
    scan_again(source)
    [row] = due_locations()
    assert (row.media.url, row.page.address) == (site.url("/a"), site.url("/repost"))
    handoff.mark_noted([row])
    site.routes["/repost"] = page('<img src="/a"> edited')
    scan_again(source)
    assert not due_locations() and len(site.hits("/a")) == 1


def test_lost_bytes_are_fetched_again_but_not_for_ever(site, source, monkeypatch):
    monkeypatch.setattr(handoff, "MAX_LOSSES", 1)
    for expected in (2, 0):
        handoff.mark_lost(list(handoff.waiting_images()))
        settle()
        assert len(fetched()) == expected
    assert set(Media.objects.values_list("problem", flat=True)) == {"scratch_lost"}


def test_media_that_does_not_decode_is_fetched_again_only_on_request(site, source):
    handoff.mark_failed(list(handoff.waiting_images()), "corrupt")
    scan_again(source)
    assert fetched() == {}
    assert handoff.refetch(urls=[site.url("/x/../a#top")], urgent=True) == 1
    settle()
    assert handoff.waiting_images().get().priority == scheduling.URGENT


def test_a_barred_file_is_never_fetched_again_and_leaves_no_address(site, source):
    handoff.bar([site.url("/a")])
    site.routes |= {"/": page('<img src="/a"><a href="/a">full size</a><img src="/b">')}
    scan_again(source)
    assert handoff.refetch(urls=[site.url("/a")]) == 0
    assert (list(fetched()), len(site.hits("/a")), handoff.is_barred(site.url("/a"))) == (["/b"], 1, True)
    rows = [*Media.objects.all(), *Page.objects.all(), *Barred.objects.all()]
    assert site.url("/a") not in serializers.serialize("json", rows)
    handoff.unbar([site.url("/a")])
    scan_again(source)
    assert "/a" in fetched()


def test_a_proposed_source_keeps_only_the_site_and_is_not_visited(source, site, elsewhere):
    assert handoff.propose_source(site.url("/post/1")) is None
    assert handoff.propose_source(elsewhere.url("/post/1?by=x")).url == elsewhere.url()
    assert handoff.propose_source(elsewhere.url("/post/2")) is None
    settle()
    assert elsewhere.requests == [] and Source.objects.filter(state="proposed").count() == 1


def test_a_full_store_slows_the_crawl_and_loses_nothing(transactional_db, site, settings, monkeypatch):
    settings.SCRATCH_BYTES = 5 * 4 * len(picture())
    monkeypatch.setattr(scratch.items, "MEASURE_SECONDS", 0)
    monkeypatch.setattr(host_visit, "NO_ROOM_SECONDS", 0)
    site.routes = {"/": page("".join(f'<img src="/{n}">' for n in range(20))), "*": picture()}
    approve(site.url())
    hosts, rounds = streams.registry[scheduling.HOSTS], []
    while hosts.pending().exists():
        if lease := dispatch.take(hosts):
            assert runner.run(hosts.name, lease.pk) is None
            rounds.append(len(analyse_all()))
    assert Media.objects.filter(url__regex=r"/\d+$", stage=Media.Stage.ANALYSED).count() == 20
    assert max(rounds) < 4 + current_gear.current().fetches


def test_a_video_larger_than_the_store_is_cut_short_and_marked(site, settings):
    settings.SCRATCH_BYTES = 5 << 20
    film = MP4_HEADER + bytes(range(256)) * 40_000
    site.routes = {"/": page('<video src="/v"></video><img src="/a">'), "/v": film, "/a": picture()}
    crawl(site.url())
    with handoff.open_bytes(handoff.waiting_videos().get()) as file:
        assert file.seek(0, 2) == 4 << 20
        file.seek((2 << 20) - 5)
        assert file.read(10) == film[(2 << 20) - 5 :][:10]
    assert len(analyse_all()) == 2
    assert Media.objects.get(partly_searched=True).url == site.url("/v")


@pytest.mark.parametrize(("status", "known", "complete"), [(403, 2, False), (404, 1, True)])
def test_a_file_that_is_now_refused_is_not_counted_as_searched_for_a_new_client(
    site, source, status, known, complete
):
    analyse_all(1)
    site.routes["/a"] = Reply(status=status)
    open_lap(2)
    settle()
    analyse_all(2)
    [covered] = handoff.coverage(2)
    assert (covered.known, covered.searched, covered.complete) == (known, 1, complete)


def test_a_pass_that_finds_nothing_new_counts_as_a_search(source):
    analyse_all(1)
    scan_again(source)
    assert handoff.coverage(1)[0].searched_at == source.last_pass_at
    assert handoff.coverage(2)[0].searched_at is None
