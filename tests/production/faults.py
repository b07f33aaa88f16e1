"""What can go wrong. Each fault strikes while the gallery holds back its second half, and lets that go."""

import json
import shutil
import threading
import time
import uuid
from contextlib import contextmanager, suppress

import psutil
import redis

from tests.production.installations import LEASE_SECONDS
from tests.services import wait_for

WAITING = "SELECT count(*) FROM crawl_media WHERE stage = 1"
HELD = "SELECT count(*) FROM jobs_lease WHERE stream = 'scan.images' AND started_at > %s"
ANALYSED = "SELECT count(*) FROM crawl_media WHERE analysed_at IS NOT NULL"
COPY = "copy-"


def _open_and_await_a_batch(cluster, gallery):
    ((now,),) = cluster.sql("SELECT now()")
    gallery.open()
    wait_for(lambda: cluster.sql(HELD, now) != [(0,)], "a batch of pictures to start", pause=0.01)


def _assert_work_remains(cluster, gallery):
    ((done,),) = cluster.sql(ANALYSED)
    assert done < gallery.images, "the crawl ended before the fault"


def kill_a_worker(cluster, gallery):
    """The victim is the only one running, so the batch in hand is certainly its own."""
    victim, other = cluster.workers
    with cluster.frozen(other):
        _open_and_await_a_batch(cluster, gallery)
        victim.stop()
    _assert_work_remains(cluster, gallery)
    victim.start()


def kill_analysis_processes(cluster, gallery):
    """Seven times, each while it is at work and pictures are waiting."""
    workers, killed = [psutil.Process(worker.running.pid) for worker in cluster.workers], set()

    def kill_one():
        with suppress(psutil.Error):
            for child in (child for worker in workers for child in worker.children()):
                is_at_work = child.status() == psutil.STATUS_RUNNING and child.pid not in killed
                # One that is still loading its models holds no picture.
                if is_at_work and child.rlimit(psutil.RLIMIT_FSIZE) == (0, 0):
                    child.kill()
                    killed.add(child.pid)
        return len(killed) >= 7 or (killed and cluster.sql(ANALYSED) == [(gallery.images,)])

    gallery.open()
    wait_for(kill_one, "analysis processes to be at work", pause=0.005)


def kill_the_crawl_worker(cluster, gallery):
    cluster.crawler.stop()
    gallery.open()
    cluster.crawler.start()


def kill_the_scheduler(cluster, gallery):
    cluster.scheduler.stop()
    _assert_work_remains(cluster, gallery)
    gallery.open()
    cluster.scheduler.start()


def flush_redis(cluster, gallery):
    """With the workers held still, a message is certain to be waiting there."""
    with cluster.services.redis.client() as client, _no_analysis(cluster):
        gallery.open()
        wait_for(lambda: client.llen("gpu.image"), "a message to wait in Redis")
        client.flushall()


def restart_redis(cluster, gallery):
    cluster.services.redis.stop()
    gallery.open()
    time.sleep(1)
    cluster.services.redis.start()


def restart_postgres(cluster, gallery):
    _open_and_await_a_batch(cluster, gallery)
    cluster.services.postgres.stop()
    cluster.services.postgres.start()
    cluster.connect()


def empty_the_scratch_store(cluster, gallery):
    """As when its machine restarts: the bucket goes too."""
    scratch = cluster.services.scratch
    with _no_analysis(cluster):
        gallery.open()
        wait_for(lambda: cluster.sql(WAITING)[0][0] >= gallery.images // 10, "pictures to wait in the store")
        scratch.stop()
        shutil.rmtree(scratch.folder / "data")
        (scratch.folder / "data").mkdir()
        scratch.launch()
    wait_for(lambda: gallery.fetches() > gallery.images, "a lost picture to be fetched again")


def take_s3_down(cluster, gallery):
    """First the files' server, so that matches cannot be saved; then the scratch store's as well."""
    files, scratch = cluster.services.files, cluster.services.scratch

    def failures():
        return sum(worker.log.read_text().count("Unavailable") for worker in cluster.workers)

    before = failures()
    files.stop()
    gallery.open()
    wait_for(lambda: failures() > before, "a match not to be saved")
    scratch.stop()
    time.sleep(LEASE_SECONDS)
    _assert_work_remains(cluster, gallery)
    for service in (files, scratch):
        service.launch()
    for service in (files, scratch):
        service.wait()


@contextmanager
def _no_analysis(cluster):
    first, second = cluster.workers
    with cluster.frozen(first), cluster.frozen(second):
        yield


@contextmanager
def every_task_twice(cluster):
    """Watches Redis, and pushes each message a second time. Yields the queues of the messages it repeated."""
    repeated, done = [], threading.Event()

    def repeat(client, monitor):
        while not done.is_set():
            verb, queue, text = [*monitor.next_command()["command"].split(" ", 2), "", ""][:3]
            if verb == "LPUSH" and COPY not in text:
                message = json.loads(text)
                message["properties"]["delivery_tag"] = f"{COPY}{uuid.uuid4()}"
                client.lpush(queue, json.dumps(message))
                repeated.append(queue)

    with cluster.services.redis.client() as client, client.monitor() as monitor:
        thread = threading.Thread(target=repeat, args=[client, monitor])
        thread.start()
        try:
            yield repeated
            assert thread.is_alive()
        finally:
            done.set()
            with suppress(redis.RedisError):
                client.ping()
            thread.join()
