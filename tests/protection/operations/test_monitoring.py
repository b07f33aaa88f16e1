"""The files in docker/monitoring, and the manual, against what /metrics really gives."""

import json
import re

import pytest
import yaml

from matching.crawl.frontier import scheduling
from protection.jobs import meters
from protection.jobs.models import Queue, Worker
from protection.operations.readings import workers
from protection.operations.worker_reports import Presence
from tests.material import ROOT

FOLDER = ROOT / "docker" / "monitoring"
SELECTOR = re.compile(r"(protection_\w+)(?:\{([^}]*)\})?")


@pytest.fixture
def samples(db, scrape):
    meters.LATENCY.observe(1, scheduling.IMAGES)
    meters.SCORES.observe(0.1)
    for meter, *labels in [
        (meters.DONE, scheduling.IMAGES),
        (meters.PUT_BACK, scheduling.IMAGES),
        (meters.ERRORS, scheduling.IMAGES, "timed_out"),
        (meters.FETCHED,),
        (meters.CACHE, "page", "hit"),
        (meters.ANALYSIS, "image"),
        (meters.CLOSER_SEARCHES, "made"),
    ]:
        meter.add(*labels)
    for device in ("cpu", workers.UNUSABLE):
        worker = Presence(Queue)
        worker.name = worker.device = device
        worker.report()
    Worker.objects.update(gpus=[{"name": "A card", "use": 1, "memory_used": 1, "memory_total": 1}])
    return [(name, set(labels.split(","))) for name, labels in SELECTOR.findall(" ".join(scrape()))]


def test_every_series_that_a_rule_or_a_panel_names_exists(samples):
    (group,) = yaml.safe_load((FOLDER / "alerts.yml").read_text())["groups"]
    panels = json.loads((FOLDER / "grafana/dashboards/protection.json").read_text())["panels"]
    queries = [*group["rules"], *(target for panel in panels for target in panel["targets"])]
    assert len(queries) > 30
    for query in queries:
        for name, matchers in SELECTOR.findall(query["expr"]):
            wanted = set(filter(None, matchers.split(",")))
            assert any(name == known and wanted <= labels for known, labels in samples), query["expr"]


def test_the_manual_lists_exactly_the_series_that_exist(samples):
    listed = set(re.findall(r"`(protection_\w+)", (ROOT / "docs/operator/operations.md").read_text()))
    assert listed == {re.sub("_(bucket|sum|count)$", "", name) for name, _labels in samples}
