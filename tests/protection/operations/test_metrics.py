import os
from datetime import timedelta

import pytest
from django.db import DatabaseError
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from matching.crawl.models import Source
from protection.devtools.demo.drawn_people import portrait
from protection.jobs import ledger, meters, totals
from protection.jobs.models import Job, Queue, Worker
from protection.operations import metrics, worker_reports
from protection.operations.readings import machine
from protection.operations.worker_reports import Presence
from tests.ledger import race
from tests.matching.crawl.crawling import scan_again
from tests.matching.scenery import CLIENT, STRANGER
from tests.staff import api_as, portal_as

pytestmark = pytest.mark.django_db


def test_only_the_metrics_token_opens_it(client, admin, settings):
    def status(header):
        return client.get("/metrics", headers={"Authorization": header}).status_code

    assert {status("Bearer "), status("Bearer"), status("")} == {401}
    settings.METRICS_TOKEN = token = "a-token-for-monitoring"
    assert {status(f"Basic {token}"), status(f"Bearer {token}x"), status("Bearer é")} == {401}
    assert {who.get("/metrics").status_code for who in (api_as(admin), portal_as(admin))} == {401}
    assert status(f"Bearer {token}") == 200


def test_a_search_shows_in_the_figures_with_no_address_or_id(world, scrape, admin):
    worker = Presence(Queue)
    case = world.client()
    world.post("a", portrait(CLIENT, 3))
    world.post("b", portrait(STRANGER, 0))
    world.post("c", file="a")
    world.post("gone")
    world.search()
    scan_again(Source.objects.get())
    worker.find_device()
    worker.report()

    figures = scrape()
    assert figures['protection_items_total{stage="scan.images"}'] == 2
    assert figures['protection_stage_seconds_count{stage="fetch.media"}'] == 2
    assert figures['protection_errors_total{class="http_404",stage="fetch.media"}'] == 2
    assert figures["protection_fetched_bytes_total"] > len(portrait(CLIENT, 3)) + len(portrait(STRANGER, 0))
    assert figures['protection_cache_lookups_total{cache="page",result="hit"}'] == 5
    assert figures['protection_cache_lookups_total{cache="media",result="miss"}'] == 3
    assert figures['protection_face_score_bucket{le="+Inf"}'] == 2
    busy = figures['protection_analysis_seconds_total{kind="image"}']
    assert figures["protection_compute_seconds_per_thousand_images"] == pytest.approx(500 * busy) != 0
    assert figures[f'protection_analysers{{device="{worker.device}",worker="{worker.name}"}}'] == 1
    text = metrics.render().decode()
    assert len(list(text_string_to_metric_families(text))) > len(meters.ALL)
    assert str(case.pk) not in text and "127.0.0.1" not in text

    steps = portal_as(admin).get("/operations/").context["steps"]
    assert steps["images"].a_minute > 0 == steps["images"].waiting == steps["videos"].a_minute


def test_depth_and_age_count_only_what_is_due(scrape):
    for seconds in (-90, -5, 600):
        ledger.enqueue("matching.tidy", due_at=timezone.now() + timedelta(seconds=seconds), turn=seconds)
    labels = '{queue="casework",stage="jobs.casework"}'
    assert scrape()[f"protection_queue_depth{labels}"] == 2
    assert 90 <= scrape()[f"protection_queue_age_seconds{labels}"] < 600
    Job.objects.all().delete()
    assert scrape()[f"protection_queue_age_seconds{labels}"] == 0


def test_a_histogram_is_cumulative_and_a_bound_belongs_to_its_bucket(scrape):
    for seconds in (0.1, 0.2, 5000):
        meters.LATENCY.observe(seconds, "x")
    Presence([Queue.CRAWL]).report()
    figures = scrape()
    buckets = [f'protection_stage_seconds_bucket{{le="{le}",stage="x"}}' for le in (0.03, 0.1, 0.3, "+Inf")]
    assert [figures[name] for name in buckets] == [0, 1, 2, 3]
    assert figures['protection_stage_seconds_sum{stage="x"}'] == pytest.approx(5000.3)


def test_counts_outlast_their_worker_and_a_failed_report(scrape, monkeypatch):
    def broken(_counts):
        raise DatabaseError

    worker = Presence([Queue.CRAWL])
    meters.FETCHED.add(amount=7)
    with monkeypatch.context() as patch, pytest.raises(DatabaseError):
        patch.setattr(totals, "add", broken)
        worker.report()
    worker.report()
    assert scrape()['protection_workers{queue="crawl"}'] == 1
    Worker.objects.update(seen_at=timezone.now() - timedelta(minutes=2))
    figures = scrape()
    assert (figures['protection_workers{queue="crawl"}'], figures["protection_fetched_bytes_total"]) == (0, 7)


@pytest.mark.races
@pytest.mark.django_db(transaction=True)
def test_workers_that_report_at_once_lose_no_count():
    assert race(*[lambda: totals.add({"fetched_bytes": 1})] * 6) == [None] * 6
    assert totals.counts() == {"fetched_bytes": 6}


def test_an_idle_worker_writes_seldom(django_assert_num_queries, monkeypatch):
    monkeypatch.setattr(worker_reports, "IDLE_SECONDS", 3600)
    worker = Presence([Queue.CRAWL])
    worker.report()
    with django_assert_num_queries(0):
        worker.report()


def test_a_gpu_that_the_models_do_not_use_is_pointed_out(scrape, admin, tmp_path, monkeypatch):
    program = tmp_path / "nvidia-smi"
    program.write_text("#!/bin/sh\necho 'First card, 85, 1024, 24576'\necho 'Second card, [N/A], 0, 8192'\n")
    program.chmod(0o700)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    worker = Presence([Queue.IMAGE])
    worker.device = "cpu"
    worker.report()
    figures, first, second = scrape(), *(f'{{gpu="{n}",worker="{worker.name}"}}' for n in (0, 1))
    assert figures[f"protection_gpu_use_ratio{first}"] == pytest.approx(0.85)
    assert figures[f"protection_gpu_memory_used_bytes{first}"] == 1 << 30
    assert f"protection_gpu_use_ratio{second}" not in figures
    assert "It has a GPU, but is not using it." in portal_as(admin).get("/operations/").text


def test_a_worker_without_models_says_so(settings, tmp_path, admin):
    settings.MODEL_DIR = settings.CACHE_DIR = tmp_path
    worker = Presence([Queue.IMAGE])
    assert not worker.find_device()
    worker.report()
    assert "the face models do not load" in portal_as(admin).get("/operations/").text


@pytest.mark.parametrize(("limit", "expected"), [("1000", 450), ("max", None)])
def test_a_containers_memory_limit_counts_and_its_file_cache_does_not(tmp_path, monkeypatch, limit, expected):
    files = {"max": limit, "current": "700", "stat": "anon 550\nactive_file 50\ninactive_file 100\n"}
    for name, text in files.items():
        (tmp_path / f"memory.{name}").write_text(text)
    monkeypatch.setattr(machine, "CGROUP", tmp_path)
    assert machine.memory_free() == expected if expected else machine.memory_free() > 1000
