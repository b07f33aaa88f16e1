from datetime import timedelta

import pytest
from django.utils import timezone

from cases.privacy import erasure
from protection.jobs import ledger
from protection.jobs.models import Job
from protection.runtime import doctor
from takedowns.inbox import consequences, imap, listing
from takedowns.models import Mail, Mailbox
from tests.ledger import drain
from tests.takedowns.inbox.letters import reply, taken


def read():
    ledger.enqueue(imap.JOB)
    drain("jobs.casework")
    return sorted(mail.content["text"] for mail in Mail.objects.all())


def test_no_mail_is_lost_or_taken_twice_across_a_crash_or_a_new_numbering(dovecot, notice, monkeypatch):
    dropped = reply("1 dropped", notice)
    taken(dropped)
    dovecot.deliver(dropped, reply("2 stray"), reply("3 削除しました", notice, charset="iso-2022-jp"))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(consequences, "apply", lambda mail: 1 / 0)
        read()
    assert Mail.objects.count() == 2
    Job.objects.all().delete()
    assert read() == read() == ["1 dropped", "2 stray", "3 削除しました"]

    Mail.objects.filter(case=None).delete()  # as when it expires
    before = Mailbox.current().numbering
    dovecot.deliver(reply("4 new", notice))
    dovecot.number_anew()
    monkeypatch.setattr(imap, "MAILS_A_RUN", 3)
    assert read() == ["1 dropped", "3 削除しました", "4 new"]
    assert Mailbox.current().numbering != before
    assert not any(b"Seen" in flags for flags, _raw in dovecot.held())


def test_erasure_deletes_the_mailboxs_copies_and_nothing_else(
    dovecot, notice, other_notice, caseworker, settings
):
    settings.IMAP_SECURITY, settings.IMAP_PORT = "starttls", dovecot.port
    own = reply("Erase me", notice)
    dovecot.deliver(reply("Marked by a person"), own, own, reply("Keep me", other_notice))
    read()
    with dovecot.session() as client:
        client.store("1", "+FLAGS", r"\Deleted")
        client.unselect()
    dovecot.number_anew()
    erasure.erase(notice.case, actor=caseworker)
    drain("jobs.casework")
    assert [raw.splitlines()[-1] for _flags, raw in dovecot.held()] == [b"Marked by a person", b"Keep me"]
    assert read() == ["Keep me", "Marked by a person"]


def test_each_fault_is_named_and_none_becomes_a_failed_job(dovecot, db, settings):
    for name, value, fault in (
        ("IMAP_PASSWORD", "wrong", "sign_in"),
        ("IMAP_FOLDER", "削除依頼", "folder"),
        ("IMAP_HOST", "127.0.0.1", "encryption"),  # the certificate is for another name
        ("IMAP_PORT", dovecot.port, "encryption"),
    ):
        right = getattr(settings, name)
        setattr(settings, name, value)
        read()
        assert Mailbox.current().fault == fault
        level, text = doctor.CHECKS["Mailbox"]()
        assert level is doctor.Severity.FAULT and str(imap.MailboxFault(fault).label) in text
        setattr(settings, name, right)
    assert doctor.CHECKS["Mailbox"]()[0] is doctor.Severity.OK
    assert listing.warning() is None and not Job.objects.exists()
    Mailbox.objects.update(failing_since=timezone.now() - timedelta(hours=1))
    assert "secure connection" in listing.warning()
    read()
    assert listing.warning() is None


def test_mailbox_is_off_until_it_is_configured(db):
    assert read() == [] and not Mailbox.objects.exists()
