"""Whatever fails, a crawl ends with the candidates of an undisturbed one and a whole audit chain."""

import pytest

from tests.production import faults
from tests.production.pictures import IMAGES, ONE_IN, Gallery


@pytest.fixture
def gallery(cluster):
    cluster.forget_the_crawl()
    with Gallery() as site:
        yield site
        site.open()


@pytest.fixture(scope="module")
def undisturbed(cluster):
    cluster.forget_the_crawl()
    with Gallery() as gallery:
        gallery.open()
        cluster.crawl(gallery)
        cluster.wait_until_scanned(IMAGES)
    return cluster.candidates()


def assert_nothing_lost(cluster, undisturbed):
    assert cluster.wait_until_scanned(IMAGES) == {"pending": 0, "dead": 0, "scanned": IMAGES}
    assert cluster.candidates() == undisturbed
    verdict = cluster.audit_verdict()
    assert verdict.entries and not verdict.fault
    for (candidate,) in cluster.sql("SELECT id FROM matching_candidate"):
        assert cluster.api.get(f"/api/v1/candidates/{candidate}/face/").status_code == 200


def test_an_undisturbed_crawl_finds_the_clients_and_leaves_the_scratch_store_empty(cluster, undisturbed):
    assert len(undisturbed) >= IMAGES // ONE_IN // 2
    assert {case for case, *_rest in undisturbed} == set(cluster.cast["cases"])
    assert_nothing_lost(cluster, undisturbed)
    assert cluster.services.scratch.names() == []
    assert '"level": "error"' not in cluster.crawler.log.read_text()


@pytest.mark.parametrize(
    "fault",
    [
        faults.kill_a_worker,
        faults.kill_analysis_processes,
        faults.kill_the_crawl_worker,
        faults.kill_the_scheduler,
        faults.flush_redis,
        faults.restart_redis,
        faults.restart_postgres,
        faults.empty_the_scratch_store,
        faults.take_s3_down,
    ],
    ids=lambda fault: fault.__name__,
)
def test_a_fault_loses_nothing(cluster, undisturbed, gallery, fault):
    cluster.crawl(gallery)
    gallery.wait_for_visitor()
    fault(cluster, gallery)
    assert_nothing_lost(cluster, undisturbed)


def test_every_task_delivered_twice_has_one_effect(cluster, undisturbed, gallery):
    gallery.open()
    with faults.every_task_twice(cluster) as repeated:
        cluster.crawl(gallery)
        assert_nothing_lost(cluster, undisturbed)
    assert {"crawl", "gpu.image"} <= set(repeated)
