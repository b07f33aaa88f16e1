"""The scheduler finds all work, and asks next to nothing while there is none."""

import threading
from datetime import timedelta
from queue import Empty

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from kombu import Connection

from protection.jobs import dispatch, ledger, streams
from protection.jobs.models import Lease, Queue
from protection.jobs.waiting import memory_broker, sweeper
from tests.gears import fresh_flow  # noqa: F401
from tests.ledger import race

JOB = "staff.clear_sessions"


@pytest.fixture
def sent(transactional_db, monkeypatch):
    """Only sweeps send, as for work that a command wrote."""
    leases = []
    monkeypatch.setattr(dispatch, "_sender", lambda _stream, lease: leases.append(lease))
    monkeypatch.setattr(dispatch, "wake", lambda _name: None)
    return leases


@pytest.fixture
def set_clock(monkeypatch):
    start = timezone.now()

    def set_to(seconds):
        monkeypatch.setattr(timezone, "now", lambda: start + timedelta(seconds=seconds))

    set_to(0)
    return set_to


def at_rest():
    resting = sweeper.Sweeper()
    resting.sweep()
    return resting


def test_a_sweep_at_rest_is_one_statement_however_many_streams_there_are(sent, set_clock):
    ledger.enqueue(JOB, due_at=timezone.now() + timedelta(hours=1))
    resting = at_rest()
    # On PostgreSQL a write to any other database of the server counts as a change.
    for _ in range(1000):
        with CaptureQueriesContext(connection) as queries:
            if not resting.sweep():
                break
    assert len(queries) == 1 < len(streams.registry) and not sent


@pytest.mark.parametrize("elsewhere", [True, False])
def test_work_that_nobody_announced_is_sent_by_the_next_sweep(sent, set_clock, elsewhere):
    resting = at_rest()
    race(lambda: ledger.enqueue(JOB)) if elsewhere else ledger.enqueue(JOB)
    assert resting.sweep() and len(sent) == 1


@pytest.mark.parametrize("seconds", [5, 29, 31, 3600])
def test_a_row_is_sent_as_soon_as_it_is_due(sent, set_clock, seconds):
    ledger.enqueue(JOB, due_at=timezone.now() + timedelta(seconds=seconds))
    resting = at_rest()
    for moment, count in ((seconds - 0.5, 0), (seconds, 1)):
        set_clock(moment)
        resting.sweep()
        assert len(sent) == count


def test_a_row_that_waits_for_its_stream_is_sent_once_that_is_ready(sent, set_clock, monkeypatch):
    ready, name = [], f"jobs.{Queue.CASEWORK}"
    held_back = streams.Stream(**vars(streams.registry[name]) | {"ready": lambda: bool(ready)})
    monkeypatch.setitem(streams.registry, name, held_back)
    ledger.enqueue(JOB)
    resting = at_rest()
    assert not sent
    ready.append(True)
    resting.sweep()
    assert len(sent) == 1


def test_a_lost_message_is_sent_again_as_soon_as_its_lease_ends(sent, set_clock, monkeypatch):
    monkeypatch.setattr(dispatch, "LEASE_TIME", timedelta(seconds=4))
    ledger.enqueue(JOB)
    resting = at_rest()
    for moment, count in ((0.5, 1), (3.5, 1), (4.5, 2)):
        set_clock(moment)
        resting.sweep()
        assert len(sent) == count
    assert Lease.objects.get().pk == sent[1]


def test_a_waiting_worker_gets_its_message_without_asking_again(monkeypatch):
    monkeypatch.setattr(memory_broker, "WAIT_SECONDS", 60)
    with Connection(transport=memory_broker.BlockingTransport) as broker:
        channel = broker.channel()
        channel.queue_declare("test.waiting")
        threading.Timer(0.05, channel._put, ["test.waiting", "message"]).start()
        assert channel._get("test.waiting") == "message"
        monkeypatch.setattr(memory_broker, "WAIT_SECONDS", 0)
        with pytest.raises(Empty):
            channel._get("test.waiting")
