import multiprocessing.connection
import socket
from datetime import timedelta

import pytest
from django.db import connections
from django.utils import timezone

from cases.casework import lifecycle
from protection.core.refusals import Conflict
from protection.jobs import dispatch
from protection.jobs.models import Job, Lease
from takedowns.models import EventKind, Finding, Notice, Policy
from takedowns.notices import correspondence, drafts, mailing
from tests.ledger import drain
from tests.takedowns.builders import drafted, listed, recipient

PAGE = "https://board.test/post/1"


class Crash(Exception):
    """Ends the job as a dying process would: nothing after it runs, and the ledger tries again."""


@pytest.fixture
def notice(case, caseworker, mailbox):
    recipient(caseworker)
    return drafts.approve(drafted(listed(case, PAGE), caseworker, language="ja"), actor=caseworker)


def settled():
    """The notice's state once its job has run as often as the ledger would run it."""
    while Job.objects.filter(name="takedowns.mail", died_at=None).update(due_at=timezone.now()):
        drain("jobs.casework", strict=False)
    return Notice.objects.get().state


def crash_once(monkeypatch, name):
    real = getattr(mailing, name)

    def crash(*arguments):
        monkeypatch.setattr(mailing, name, real)
        raise Crash

    monkeypatch.setattr(mailing, name, crash)


def test_a_notice_arrives_once_as_plain_text(notice, mailbox, caseworker):
    mailing.send(notice, actor=caseworker)
    with pytest.raises(Conflict):
        mailing.send(notice, actor=caseworker)
    assert settled() == "sent"
    (message,) = mailbox.received
    assert (message["To"], message["From"]) == ("abuse@board.test", "desk@support.test")
    assert "削除のお願い" in message["Subject"] and PAGE in message.get_content()


@pytest.mark.parametrize(
    ("place", "received", "state"),
    [("_begin", 1, "sent"), ("_hand_over", 0, "uncertain"), ("_settle", 1, "uncertain")],
)
def test_a_crash_never_sends_it_twice(notice, mailbox, caseworker, monkeypatch, place, received, state):
    crash_once(monkeypatch, place)
    mailing.send(notice, actor=caseworker)
    assert (settled(), len(mailbox.received)) == (state, received)


@pytest.mark.django_db(transaction=True)
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_worker_killed_after_the_server_took_it_does_not_send_again(notice, mailbox, caseworker):
    mailing.send(notice, actor=caseworker)
    connections.close_all()
    mailbox.behaviour = "kill the sender"
    mailbox.sender = multiprocessing.get_context("fork").Process(
        target=drain, args=["jobs.casework"], daemon=True
    )
    mailbox.sender.start()
    assert multiprocessing.connection.wait([mailbox.sender.sentinel], 120)
    assert (Notice.objects.get().state, len(mailbox.received)) == ("sending", 1)
    mailbox.behaviour = "accept"
    dispatch.release(Lease.objects.all())
    assert (settled(), len(mailbox.received)) == ("uncertain", 1)


def test_staff_settle_an_unknown_outcome(api, notice, mailbox, caseworker):
    mailbox.behaviour = "hang up"
    mailing.send(notice, actor=caseworker)
    assert (settled(), len(mailbox.received)) == ("uncertain", 1)
    assert api.get("/api/v1/worklist/").json()["results"][0]["need"] == "uncertain"
    assert api.post(f"/api/v1/notices/{notice.pk}/send/").status_code == 409
    assert correspondence.record(notice, EventKind.MAILED, actor=caseworker).remind_at > timezone.now()


def test_a_refused_or_undeliverable_notice_can_be_sent_again(notice, mailbox, caseworker, settings):
    mailbox.behaviour, port = "refuse", settings.EMAIL_PORT
    mailing.send(notice, actor=caseworker)
    assert settled() == "approved"
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        settings.EMAIL_PORT = silent.getsockname()[1]
        mailing.send(notice, actor=caseworker)
        assert settled() == "approved"
    mailbox.behaviour, settings.EMAIL_PORT = "accept", port
    mailing.send(notice, actor=caseworker)
    assert (settled(), len(mailbox.received)) == ("sent", 1)


@pytest.mark.parametrize("stop", [lifecycle.withdraw, correspondence.suspend])
def test_a_queued_notice_stays_after_a_withdrawal_or_a_hold(case, notice, mailbox, caseworker, stop):
    mailing.send(notice, actor=caseworker)
    stop(case, actor=caseworker)
    assert settled() in ("cancelled", "approved")
    assert mailbox.received == []


def test_mail_waits_for_the_first_attempt_at_evidence(notice, mailbox, caseworker):
    Finding.objects.update(reason="unchecked", due_at=timezone.now() + timedelta(minutes=1))
    mailing.send(notice, actor=caseworker)
    drain("jobs.casework")
    assert mailbox.received == []
    Finding.objects.update(reason="unreachable")
    assert settled() == "sent"


def test_mail_is_off_until_an_admin_allows_it(notice, caseworker):
    Policy.objects.update(send_by_mail=False)
    with pytest.raises(Conflict, match="cannot_mail"):
        mailing.send(notice, actor=caseworker)
