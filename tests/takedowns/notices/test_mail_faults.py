"""A refusal by the mail server is told in words."""

import smtplib
import socket
import ssl

import pytest

from takedowns.models import EventKind
from takedowns.notices import correspondence, drafts, mail_faults, mailing
from takedowns.notices.mail_faults import MailFault
from tests.ledger import drain
from tests.staff import make_staff, portal_as
from tests.takedowns.builders import drafted, listed, recipient
from tests.takedowns.test_pages import url, words

ERRORS = [
    (
        smtplib.SMTPRecipientsRefused({"a@b.test": (550, b"5.1.1 No\nsuch user")}),
        "recipient",
        "550 5.1.1 No such user",
    ),
    (smtplib.SMTPRecipientsRefused({"a@b.test": (451, b"Greylisted")}), "busy", "451 Greylisted"),
    (smtplib.SMTPSenderRefused(553, b'It\'s not "yours"', "a@b.test"), "sender", '553 It\'s not "yours"'),
    (smtplib.SMTPSenderRefused(530, b"Sign in", "a@b.test"), "sign_in", "530 Sign in"),
    (smtplib.SMTPDataError(554, "迷惑メール".encode()), "message", "554 迷惑メール"),
    (smtplib.SMTPDataError(554, b"It's \xff\x00spam"), "message", "554 It's \ufffdspam"),
    (smtplib.SMTPAuthenticationError(535, b"Wrong password"), "sign_in", "535 Wrong password"),
    (smtplib.SMTPConnectError(421, b"Too busy"), "busy", "421 Too busy"),
    (smtplib.SMTPNotSupportedError("SMTP AUTH extension not supported by server."), "sign_in", ""),
    (smtplib.SMTPNotSupportedError("STARTTLS extension not supported by server."), "encryption", ""),
    (ssl.SSLCertVerificationError(1, "[SSL: CERTIFICATE_VERIFY_FAILED] failed"), "encryption", ""),
    (ConnectionRefusedError(111, "Connection refused"), "unreachable", ""),
    (socket.gaierror(-2, "Name or service not known"), "unreachable", ""),
    (TimeoutError("timed out"), "unreachable", ""),
]


@pytest.mark.parametrize(("error", "cause", "reply"), ERRORS)
def test_an_error_reads_the_same_whether_it_was_stored_as_a_cause_or_as_python_prints_it(error, cause, reply):
    assert (
        mail_faults.read(mail_faults.of(error).dump())
        == mail_faults.read(str(error))
        == MailFault(cause, reply)
    )


def test_a_printed_error_that_was_cut_off_anywhere_shows_no_escape():
    printed = str(smtplib.SMTPRecipientsRefused({"a@b.test": (550, "宛先不明".encode())}))
    assert not any("\\" in mail_faults.read(printed[:end]).reply for end in range(len(printed)))


@pytest.fixture
def notice(case, caseworker, mailbox):
    recipient(caseworker)
    return drafts.approve(drafted(listed(case, "https://board.test/1"), caseworker), actor=caseworker)


def test_a_refusal_names_its_cause_and_what_to_do_in_the_readers_language(api, notice, mailbox, caseworker):
    mailbox.behaviour, portal = "refuse", portal_as(caseworker)
    mailing.send(notice, actor=caseworker)
    drain("jobs.casework")
    page = words(portal.get(url("notice", notice)))
    assert "The mail server refused the message. Download the notice" in page and "reply: 554 No" in page
    page = words(portal.get(url("notice", notice), headers={"accept-language": "ja"}))
    assert "受け付けを拒否しました" in page and "554 No" in page
    (event,) = api.get(f"/api/v1/notices/{notice.pk}/events/").json()["results"]
    assert event["note"] == "The mail server refused the message. 554 No"


def test_an_old_event_reads_well_and_an_admin_is_not_sent_to_an_admin(notice, caseworker):
    correspondence.note(notice, EventKind.MAIL_FAILED, "(535, b'<b>Wrong</b> password')")
    page = words(portal_as(caseworker).get(url("notice", notice)))
    assert "Ask an admin" in page and "535 <b>Wrong</b> password" in page and "b'" not in page
    page = words(portal_as(make_staff("caseworker", "supervisor", "admin")).get(url("notice", notice)))
    assert "Check the mail server" in page and "an admin" not in page
