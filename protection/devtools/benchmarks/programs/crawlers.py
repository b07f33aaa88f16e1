"""One crawl in a process of its own, on one core. Prints its result as JSON."""

import json
import os
import random
import string
import sys
import threading
import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from ipaddress import ip_network
from typing import Any

import psutil

PICTURE_HOST = "pictures.invalid"
PICTURES_A_PAGE = 5


def _prepared(url: str, between: Callable[[], None] = lambda: None) -> Callable[[], None]:
    """Sets up an installation with one source, and gives the function that crawls it."""
    import django

    django.setup()
    from django.conf import settings
    from django.utils import timezone

    from matching.crawl.frontier import scheduling
    from matching.crawl.frontier.bulk import frontier_lock
    from matching.crawl.models import Host, Source
    from matching.crawl.scope import host_of
    from matching.crawl.sources import passes
    from protection.jobs import dispatch, runner, streams
    from protection.runtime import installation

    installation.prepare()
    settings.ALLOWED_NETWORKS, settings.ONLY_ORIGINS = [ip_network("127.0.0.1")], [url]
    settings.SCRATCH_DIR = settings.DATA_DIR / "scratch"
    # The pictures' host is resting, so they are recorded and never requested.
    Host.objects.create(name=PICTURE_HOST, due_at=None, not_before=timezone.now() + timedelta(days=1))
    source = Source.objects.create(url=url, key=0, site=host_of(url), state="active", requests_per_second=1e9)

    def crawl() -> None:
        with frontier_lock():
            passes.begin(source)
        hosts = streams.registry[scheduling.HOSTS]
        while hosts.pending().exists():
            if (lease := dispatch.take(hosts)) and (error := runner.run(hosts.name, lease.pk)):
                raise error
            between()

    return crawl


def _processes() -> list[psutil.Process]:
    """This one, and those that parse its pages."""
    return [psutil.Process(), *psutil.Process().children()]


def _cpu_seconds() -> float:
    return sum(sum(process.cpu_times()[:2]) for process in _processes())


def protection(url: str) -> dict[str, Any]:
    crawl = _prepared(url)
    from matching.crawl.models import Media, Page

    began, used = time.perf_counter(), _cpu_seconds()
    crawl()
    seconds, cpu = time.perf_counter() - began, _cpu_seconds() - used
    pages = Page.objects.filter(has_content=True).count()
    return {"seconds": seconds, "cpu": cpu, "pages": pages, "pictures": Media.objects.count()}


def _search_for(count: int) -> None:
    """Made-up product codes and names, as many for each client as a case can have."""
    import numpy as np
    from django.db import transaction
    from django.utils import timezone

    from cases.identity.terms import MAX_TERMS
    from cases.models import Term
    from matching.search import enrolment, term_index
    from protection.devtools.benchmarks.harness import population
    from protection.devtools.demo import setup
    from protection.staff.roles import Role

    team, chance = setup.make_team(), random.Random(0)
    asking, approving = team[Role.CASEWORKER], team[Role.SUPERVISOR]
    approval = {"requested_by": asking, "approved_by": approving, "approved_at": timezone.now()}
    letters = [string.ascii_lowercase, [chr(code) for code in range(ord("あ"), ord("ん"))]]
    for _ in range(count // MAX_TERMS):
        texts = ["".join(chance.choices(chance.choice(letters), k=7)) for _ in range(MAX_TERMS)]
        with transaction.atomic():
            case = population.client(asking, approving, np.ones(1, np.float32))
            Term.objects.bulk_create(Term(case=case, text=text, search=True, **approval) for text in texts)
            enrolment.sync(case)
    if len(term_index.current().terms) != count:
        raise RuntimeError("Not every term is searched for.")


def terms(url: str, count: str) -> dict[str, Any]:
    """The pages' text is searched on the same core, after each visit."""
    searching = 0.0

    def search_texts() -> None:
        nonlocal searching
        began, texts = _cpu_seconds(), streams.registry[scheduling.TEXTS]
        while lease := dispatch.take(texts):
            if error := runner.run(texts.name, lease.pk):
                raise error
        searching += _cpu_seconds() - began

    crawl = _prepared(url, search_texts)
    from matching.crawl.frontier import scheduling
    from matching.crawl.models import Page
    from protection.jobs import dispatch, runner, streams

    _search_for(int(count))
    used = _cpu_seconds()
    crawl()
    read = Page.objects.filter(has_content=True, text_generation__isnull=not int(count))
    return {"cpu": _cpu_seconds() - used, "searching": searching, "pages": read.count()}


def growth(url: str, until: str) -> dict[str, Any]:
    worker = threading.Thread(target=_prepared(url), daemon=True)
    from matching.crawl.models import Source

    worker.start()
    samples: list[dict[str, float]] = []
    while worker.is_alive() and (not samples or samples[-1]["known"] < int(until)):
        time.sleep(0.01)
        pages, known, media = Source.objects.values_list("requests", "pages_known", "media_found").get()
        if not samples or pages != samples[-1]["pages"]:
            memory = sum(process.memory_info().rss for process in _processes())
            cpu = _cpu_seconds() - time.thread_time()
            samples.append({"pages": pages, "known": known + media, "cpu": cpu, "memory": memory})
    return {"samples": samples}


def scrapy(url: str) -> dict[str, Any]:
    from scrapy import Spider
    from scrapy.crawler import CrawlerProcess

    pages: set[str] = set()
    pictures: set[str] = set()
    times: list[tuple[float, float]] = []

    class Gallery(Spider):
        name = "gallery"
        start_urls = [url]

        def parse(self, response: Any, **_: Any) -> Iterator[Any]:
            times.append((time.perf_counter(), time.process_time()))
            pages.add(response.url)
            pictures.update(map(response.urljoin, response.css("img::attr(src)").getall()))
            yield from response.follow_all(css="a")

    quiet = {"LOG_ENABLED": False, "TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False}
    process = CrawlerProcess(quiet | {"DOWNLOAD_DELAY": 0, "CONCURRENT_REQUESTS_PER_DOMAIN": 16})
    process.crawl(Gallery)
    process.start()
    seconds, cpu = (last - first for first, last in zip(times[0], times[-1], strict=True))
    return {"seconds": seconds, "cpu": cpu, "pages": len(pages), "pictures": len(pictures)}


if __name__ == "__main__":
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    crawlers: dict[str, Callable[..., Any]] = {
        "protection": protection,
        "growth": growth,
        "scrapy": scrapy,
        "terms": terms,
    }
    print(json.dumps(crawlers[sys.argv[1]](*sys.argv[2:])), flush=True)
    os._exit(0)  # the growth run leaves its crawl unfinished
