"""The mail that a message is waiting, through a real mail server."""

import logging
import socket
from datetime import timedelta

import pytest
from django.db.models import F
from django.test import Client

from cases.casework import codes, conversation, details, lifecycle
from cases.models import Case, NeutralMail
from cases.neutral_mail import delivery, sender, subscription
from cases.privacy import erasure
from protection.audit.chain import Actor
from protection.jobs import dispatch, journal, runner
from protection.jobs.models import Job
from protection.jobs.streams import registry
from protection.organisation.models import Organisation
from protection.runtime import doctor
from protection.settings import environment, services
from protection.vault import erasures
from protection.vault.models import JournalEntry
from tests.cases.builders import new_case
from tests.cases.checks import everything_stored, refused
from tests.cases.intake.test_intake import ADULT, hidden_fields
from tests.ledger import drain, race
from tests.staff import api_as, portal_as

FROM, TO = "notice@plain.test", "marker-box@client.test"


@pytest.fixture
def box(mailbox, settings):
    settings.NEUTRAL_MAIL_FROM, settings.DEFAULT_FROM_EMAIL = FROM, "Support Desk <desk@mail.support.test>"
    settings.PUBLIC_URL = "https://help.portal.test"
    Organisation.objects.create(pk=1, name="Support Desk", email="desk@support.test")
    return mailbox


@pytest.fixture
def case(box, caseworker):
    case = new_case(caseworker, name="marker-name")
    subscription.turn_on(case, TO)
    return case


@pytest.fixture
def write(case, caseworker):
    return lambda: conversation.send(case, "marker-words", actor=caseworker)


def work(**options):
    drain("jobs.casework", **options)


def let_hours_pass(hours):
    by = timedelta(hours=hours)
    NeutralMail.objects.update(sent_at=F("sent_at") - by)
    Job.objects.update(due_at=F("due_at") - by)
    work()


def own_page(case, staff):
    phone = Client()
    phone.post("/status/", {"code": codes.reissue_receipt(case, actor=staff)})
    return phone


@pytest.mark.parametrize("language", ["en", "ja"])
def test_it_says_nothing_of_the_client_or_the_organisation(box, case, write, caseworker, language):
    greetings, accept = [], box.handle_DATA

    async def listening(server, session, envelope):
        greetings.append((session.host_name, envelope.mail_from, envelope.rcpt_tos))
        return await accept(server, session, envelope)

    box.handle_DATA = listening
    details.edit(case, language=language, actor=caseworker)
    write()
    assert b"marker-" not in everything_stored()
    work()
    (mail,) = box.received
    assert greetings == [("plain.test", FROM, [TO])]
    assert {name for name in mail if not name.startswith(("Content-", "MIME-"))} == {
        *("From", "To", "Subject", "Date", "Message-ID", "Auto-Submitted")
    }
    assert mail["Message-ID"].endswith("@plain.test>")
    assert (mail["Subject"], mail.get_content().strip()) == delivery.words(language)
    assert mail["Subject"].isascii() == (language == "en")
    everything = f"{mail}{mail.get_content()}".replace(TO, "").lower()
    for word in ("marker", "support", "protection", "http", case.reference.lower(), str(case.pk)):
        assert word not in everything


def test_a_later_message_is_announced_a_day_later_and_none_twice(box, write):
    write(), write()
    work()
    write()
    let_hours_pass(23)
    assert len(box.received) == 1
    let_hours_pass(1)
    assert len(box.received) == 2
    let_hours_pass(48)
    assert len(box.received) == 2 and not Job.objects.exists()


def test_turning_it_off_and_on_brings_no_second_mail_that_day(box, case, write):
    write()
    work()
    subscription.turn_off(case, actor=Actor.CLIENT)
    subscription.turn_on(case, "other@client.test")
    write()
    work()
    assert len(box.received) == 1
    let_hours_pass(24)
    assert box.received[1]["To"] == "other@client.test"


def test_nobody_is_mailed_unasked_or_about_their_own_message(box, case, caseworker):
    conversation.send(new_case(caseworker, reach="email", contact=TO), "Hello", actor=caseworker)
    conversation.send(case, "Hello", actor=Actor.CLIENT)
    work()
    assert box.received == []


MEANWHILE = {
    "read": lambda case, staff: conversation.mark_read(case, Actor.CLIENT),
    "opted out": lambda case, staff: subscription.turn_off(case, actor=Actor.CLIENT),
    "turned off by staff": lambda case, staff: api_as(staff).delete(f"/api/v1/cases/{case.pk}/neutral-mail/"),
    "do not contact": lambda case, staff: details.edit(case, reach="none", actor=staff),
    "withdrawn": lambda case, staff: lifecycle.withdraw(case, actor=Actor.CLIENT),
    "erasure requested": lambda case, staff: erasure.request(case),
    "erased": lambda case, staff: erasure.erase(case, actor=staff),
}


@pytest.mark.parametrize("change", MEANWHILE)
def test_it_is_asked_again_after_connecting(box, case, write, caseworker, change, monkeypatch):
    connect = sender.NeutralBackend.open

    def slowly(backend):
        connect(backend)
        MEANWHILE[change](case, caseworker)

    monkeypatch.setattr(sender.NeutralBackend, "open", slowly)
    write()
    work()
    assert box.received == [] and not Job.objects.filter(name=delivery.JOB).exists()


def test_it_goes_to_the_address_of_the_moment_and_also_after_closing(box, case, write, caseworker):
    write()
    subscription.turn_on(case, "new@client.test")
    lifecycle.close(case, actor=caseworker)
    work()
    assert [mail["To"] for mail in box.received] == ["new@client.test"]


def test_lifting_do_not_contact_or_reopening_does_not_bring_it_back(box, case, write, caseworker):
    details.edit(case, reach="none", actor=caseworker)
    with refused("mail_not_possible"):
        subscription.turn_on(case, TO)
    assert subscription.state(details.edit(case, reach="email", actor=caseworker)) == "off"
    subscription.turn_on(case, TO)
    lifecycle.withdraw(case, actor=Actor.CLIENT)
    assert subscription.state(lifecycle.resume(case, actor=caseworker)) == "off"


def test_a_refusal_is_tried_again_and_logs_no_address(box, write, caplog):
    caplog.set_level(logging.DEBUG, "protection")
    box.behaviour = "refuse"
    write()
    work()
    assert Job.objects.get(name=delivery.JOB).attempts == 1 and b"marker-" not in everything_stored()
    box.behaviour = "accept"
    let_hours_pass(0.1)
    assert len(box.received) == 1 and "marker-" not in caplog.text


def test_a_server_that_is_down_costs_no_turn(box, write, settings):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        settings.NEUTRAL_SMTP = {"port": deaf.getsockname()[1]}
        write()
        work()
    settings.NEUTRAL_SMTP = {}
    let_hours_pass(0.1)
    assert len(box.received) == 1


class Crash(Exception):
    pass


@pytest.mark.parametrize("fault", ["hang up", "crash"])
def test_a_mail_that_may_have_left_counts_for_the_day(box, write, fault, monkeypatch):
    def crash(*_arguments):
        raise Crash

    write()
    with monkeypatch.context() as patch:
        box.behaviour = fault
        if fault == "crash":
            patch.setattr(delivery, "changed", crash)
        work(strict=False)
    box.behaviour = "accept"
    let_hours_pass(1)
    assert len(box.received) == 1
    let_hours_pass(23)
    assert len(box.received) == 2


@pytest.mark.races
@pytest.mark.django_db(transaction=True)
def test_two_workers_send_one_mail(box, case, write):
    leases = []
    for _worker in range(2):
        write()
        leases.append(dispatch.take(registry["jobs.casework"]))
    assert all(leases)
    errors = race(*(lambda lease=lease: runner.run("jobs.casework", lease.pk) for lease in leases))
    assert errors == [None, None] and len(box.received) == 1


def test_a_dead_address_is_shown_to_both_and_not_tried_again(box, case, write, caseworker, monkeypatch):
    async def no_such_user(self, server, session, envelope, address, options):
        return f"550 No user {address}"

    with monkeypatch.context() as patch:
        patch.setattr(type(box), "handle_RCPT", no_such_user, raising=False)
        write()
        work()
    write()
    work()
    phone = own_page(case, caseworker)
    assert box.received == [] and b"marker-" not in everything_stored()
    assert "their address was refused" in portal_as(caseworker).get(f"/cases/{case.pk}/").text
    assert "m•••@client.test was refused" in phone.get("/status/email/").text
    phone.post("/status/email/", {"mail_to": "right@client.test"})
    write()
    work()
    assert [mail["To"] for mail in box.received] == ["right@client.test"]


def test_a_restore_does_not_bring_back_an_address(case):
    before = NeutralMail.objects.get()
    subscription.turn_off(case, actor=Actor.CLIENT)
    noted = list(erasures.noted())
    JournalEntry.objects.all().delete()
    before.save()
    assert subscription.state(case) == "on"
    journal.repeat_missing(noted)
    assert subscription.state(case) == "off"


def test_the_client_asks_on_the_form_and_stops_it_on_their_page(box, client, supervisor):
    client.post("/intake/", ADULT)
    client.post("/intake/2/", {"threatened": "nothing_posted"})
    assert FROM in client.get("/intake/4/").text
    assert "You chose not to be contacted" in client.post("/intake/4/", {"reach": "none", "mail_to": TO}).text
    wide = "".join(chr(ord(letter) + 0xFEE0) for letter in TO)
    client.post("/intake/4/", {"reach": "phone", "contact": "Evenings", "mail_to": f"{wide}\u3000"})
    client.post("/intake/5/", hidden_fields(client, "/intake/5/"))
    assert TO in client.get("/intake/7/").text
    client.post("/intake/7/")
    url = f"/api/v1/cases/{Case.objects.get().pk}/neutral-mail/"
    assert api_as(supervisor).get(url).json() == {"state": "on", "address": TO, "sent_at": None}
    assert TO not in client.get("/status/email/").text
    client.post("/status/email/", {"off": "1"})
    assert api_as(supervisor).get(url).json() == {"state": "off", "address": "", "sent_at": None}


@pytest.mark.parametrize(
    "typed",
    [
        "a@b.test, c@d.test",
        "a@b.test\nBcc: c@d.test",
        "A <a@b.test>",
        "a@localhost",
        "a@[127.0.0.1]",
        "あ@b.test",
    ],
)
def test_only_one_plain_address_is_taken(typed):
    with refused("bad_address"):
        subscription.read_address(typed)


@pytest.mark.parametrize(
    "address",
    ["", "desk@mail.support.test", "x@other.SUPPORT.test", "x@portal.test", "support-desk@plain.test"],
)
def test_a_sender_that_reveals_the_organisation_is_not_used(box, case, write, caseworker, settings, address):
    write()
    settings.NEUTRAL_MAIL_FROM = address
    work()
    assert box.received == [] and subscription.state(case) == "no_sender"
    severity, _text = doctor.CHECKS["Neutral mail"]()
    assert severity == (doctor.Severity.FAULT if address else doctor.Severity.NOTE)
    assert "mail_to" not in own_page(case, caseworker).get("/status/email/").text


def test_another_server_never_gets_the_password_for_notices(monkeypatch, settings):
    monkeypatch.setitem(environment._VARIABLES, "PROTECTION_NEUTRAL_SMTP_HOST", "mail.plain.test")
    settings.EMAIL_HOST_USER, settings.EMAIL_HOST_PASSWORD = "desk", "a practice password"
    settings.NEUTRAL_SMTP = services._neutral_smtp()
    backend = sender.NeutralBackend()
    assert (backend.host, backend.username, backend.password, backend.use_tls) == (
        "mail.plain.test",
        "",
        "",
        True,
    )


def test_it_is_sent_over_starttls_with_a_sign_in(guarded_mailbox, settings, caseworker):
    settings.NEUTRAL_MAIL_FROM, case = FROM, new_case(caseworker)
    subscription.turn_on(case, TO)
    conversation.send(case, "Hello", actor=caseworker)
    work()
    assert [mail["To"] for mail in guarded_mailbox.received] == [TO]
