"""People at work on a production installation, while it crawls."""

import json
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from websockets.sync.client import connect

from tests.production.installations import CRAWL_SECONDS
from tests.production.pictures import IMAGES, Gallery
from tests.services import wait_for

PAGES = ["/", "/review/", "/review/all/"]
# Between two looks at an empty queue. A long crawl would otherwise spend its processor on those.
THINKING_SECONDS = max(3, IMAGES / 100)
# Longer than one wait of the channel layer.
QUIET_SECONDS = 6


def work(cluster, member, finished):
    """Goes for the oldest open candidates, as everybody else does. Returns the ids that it decided."""
    chance, decided = random.Random(member["token"]), []
    with cluster.client(member) as client:
        while True:
            last_round = finished.is_set()
            client.get(chance.choice(PAGES)).raise_for_status()
            client.post("/api/v1/candidates/next/").raise_for_status()
            waiting = client.get("/api/v1/candidates/?state=open").raise_for_status().json()["results"]
            for row in chance.sample(waiting[:8], min(3, len(waiting))):
                decision = chance.choice(["leave", "not_client"])
                answer = client.post(f"/api/v1/candidates/{row['id']}/decide/", json={"decision": decision})
                if answer.status_code == 409:
                    assert answer.json()["code"] == "already_decided"
                else:
                    answer.raise_for_status()
                    decided.append(row["id"])
            if not waiting:
                if last_round:
                    return decided
                finished.wait(chance.uniform(0, 2 * THINKING_SECONDS))


def test_a_match_in_a_worker_reaches_an_open_page(cluster):
    cluster.forget_the_crawl()
    cookie = {"Cookie": f"sessionid={cluster.cast['supervisor']['session']}"}
    address = cluster.url.replace("http", "ws") + "/live/"
    with (
        Gallery(1) as gallery,
        connect(address, origin=cluster.url, additional_headers=cookie, proxy=None) as page,
    ):
        cluster.crawl(gallery)
        time.sleep(QUIET_SECONDS)
        gallery.open()
        wait_for(lambda: json.loads(page.recv(CRAWL_SECONDS)) == {"topic": "candidates"}, "the live update")
        cluster.wait_until_scanned(1)


def test_twenty_staff_during_a_crawl_get_no_errors_and_decide_nothing_twice(cluster):
    cluster.forget_the_crawl()
    staff, finished = cluster.cast["staff"], threading.Event()
    with Gallery() as gallery, ThreadPoolExecutor(len(staff)) as desks:
        try:
            cluster.crawl(gallery)
            gallery.wait_for_visitor()
            working = [desks.submit(work, cluster, member, finished) for member in staff]
            gallery.open()
            cluster.wait_until_scanned(IMAGES)
        finally:
            finished.set()
        decisions = Counter(candidate for desk in working for candidate in desk.result())

    once_each = {str(pk): 1 for (pk,) in cluster.sql("SELECT id FROM matching_candidate")}
    logged = "SELECT subject, count(*) FROM audit_entry WHERE action = 'candidate.decided' GROUP BY 1"
    assert len(staff) == 20 and once_each
    assert decisions == once_each == dict(cluster.sql(logged))
    assert "whole" in cluster.run("verify_audit")
