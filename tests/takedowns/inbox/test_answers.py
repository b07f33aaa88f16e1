import pytest

from cases.consent import consents
from protection.core.refusals import Refused
from protection.organisation import saved_texts
from takedowns.inbox import answering
from takedowns.models import MailAnswer, Notice
from takedowns.notices import correspondence
from takedowns.sites import directory
from tests.ledger import drain
from tests.staff import portal_as
from tests.takedowns.inbox.letters import as_sent, bounce, reply, taken
from tests.takedowns.ledgers import ledgers


@pytest.fixture
def mail(notice):
    headers = {"subject": "[#48213] Who is Client A?", "sender": "x@forger.test", "Reply_To": "y@forger.test"}
    return taken(reply("Please send proof of identity.", notice, **headers))


def test_answer_goes_in_the_thread_to_the_confirmed_address_and_quotes_nothing(mail, notice, api, mailbox):
    answer = api.post(
        f"/api/v1/inbox/{mail.pk}/answers/", {"text": "身分証はお送りしません。"}, format="json"
    )
    drain("jobs.casework")
    (left,) = mailbox.received
    assert (answer.status_code, left["To"], left["Cc"]) == (201, "abuse@board.test", None)
    assert left["In-Reply-To"] == mail.content["message_id"]
    assert as_sent(notice)["Message-ID"] in left["References"] and "[#48213]" in left["Subject"]
    words = left["Subject"] + left.get_content()
    assert "身分証" in words and "proof" not in words and "Client A" not in words
    seen = api.get(f"/api/v1/inbox/{mail.pk}/").json()
    assert seen["cleared_at"] and seen["answers"][0]["state"] == "sent"

    assert taken(reply("Fine.", In_Reply_To=left["Message-ID"])).notice == notice
    assert taken(bounce(left)).notice == notice
    assert Notice.objects.get().state == "sent"  # it was the answer that came back


@pytest.mark.parametrize(
    ("text", "code"),
    [("It is ｃｌｉｅｎｔ　ａ.", "name_not_allowed"), ("> proof\nNo.", "quoted_text"), (" ", "bad_text")],
)
def test_answer_may_not_name_the_client_or_quote(mail, caseworker, mailbox, text, code):
    with pytest.raises(Refused) as refusal:
        answering.answer(mail, text, actor=caseworker)
    assert refusal.value.code == code


@pytest.mark.parametrize(
    "change",
    [
        lambda notice, actor: directory.withdraw_confirmation(notice.recipient, actor=actor),
        lambda notice, actor: directory.save(
            notice.recipient, email="new@board.test", confirmed=True, actor=actor
        ),
        lambda notice, actor: correspondence.suspend(notice.case, actor=actor),
        lambda notice, actor: consents.withdraw(notice.case, "removal", actor=actor),
    ],
)
def test_queued_answer_stays_in_once_it_may_no_longer_leave(mail, notice, caseworker, mailbox, change):
    answering.answer(mail, "No.", actor=caseworker)
    change(notice, caseworker)
    drain("jobs.casework")
    mail.refresh_from_db()
    assert (mailbox.received, MailAnswer.objects.get().state, mail.cleared_at) == ([], "failed", None)


def test_answer_that_was_cut_off_is_not_sent_again(mail, caseworker, mailbox):
    answering.answer(mail, "No.", actor=caseworker)
    MailAnswer.objects.update(state="sending")
    drain("jobs.casework")
    assert (mailbox.received, MailAnswer.objects.get().state) == ([], "uncertain")


def test_saved_texts_can_be_added_changed_and_deleted(case, caseworker, supervisor):
    fields = {"audience": "client", "language": "en", "title": "Hours", "text": "We answer <on> weekdays."}
    desk = portal_as(supervisor)
    assert portal_as(caseworker).post("/settings/saved-texts/new/", fields).status_code == 403
    desk.post("/settings/saved-texts/new/", fields)
    desk.post("/settings/saved-texts/first-en/", fields | {"title": "Welcome"})
    desk.post("/settings/saved-texts/threat-en/", {"delete": ""})
    titles = [row.title for row in saved_texts.offered("client", "en")]
    assert titles[:4] == ["Welcome", "Removal requested", "Asking for addresses", "Hours"]
    page = portal_as(caseworker).get(f"/cases/{case.pk}/messages/").text
    assert "We answer &lt;on&gt; weekdays." in page and "No identity documents" not in page


def test_reply_to_a_request_in_the_ledger_is_answered_by_the_organisation(
    organisation, supervisor, board, mailbox
):
    ledgers.imported(supervisor, ledgers.row("Client A", 1, to="abuse@board.test", sent=ledgers.ago(2)))
    notice = Notice.objects.get()
    answering.answer(taken(reply(f"Which post? {notice.reference}")), "The first.", actor=supervisor)
    drain("jobs.casework")
    (left,) = mailbox.received
    assert organisation.name in left.get_content() and left["Subject"] == "Re: 削除依頼"
