import io
from datetime import timedelta

import pytest
from django.utils import timezone

from cases import minors
from cases.casework import lifecycle
from cases.models import Case
from cases.privacy import erasure
from protection.core.refusals import Conflict, Refused
from protection.jobs import ledger
from protection.vault.models import WrappedKey
from takedowns import upgrade
from takedowns.contacts import listing as contacts
from takedowns.inbox import receiving, triage
from takedowns.models import Contact, EventKind, Finding, Mail, MailKind, Notice, Recipient, Ticket
from takedowns.notices import correspondence, drafts, escalation, mailing
from takedowns.reports import worklist
from takedowns.sites.replies import bounces
from tests.ledger import drain, race
from tests.staff import api_as, portal_as
from tests.takedowns.builders import drafted, follow_up, let_days_pass, listed, recipient
from tests.takedowns.inbox.letters import as_sent, bounce, reply, taken


@pytest.fixture(autouse=True)
def _nothing_is_fetched(settings):
    settings.ONLY_ORIGINS = ["http://127.0.0.1:1"]


def fresh(row):
    return type(row).objects.get(pk=row.pk)


def clocks(notice):
    return Notice.objects.values_list("state", "sent_at", "deadline_at", "remind_at").get(pk=notice.pk)


def upload(api, raw):
    return api.post("/api/v1/inbox/", {"file": io.BytesIO(raw)}, format="multipart")


def test_mail_finds_its_notice_by_header_original_reference_or_ticket(notice, other_notice):
    wide = notice.reference.translate({code: code + 0xFEE0 for code in range(0x21, 0x7F)})
    first = reply("Ticket #48213 was opened.", notice)
    mails = [
        first,
        reply("Hello", References=f"{as_sent(notice)['Message-ID']} <else@board.test>"),
        reply(f"整理番号 {wide} の件"),
        reply("Hello", subject=f"About {notice.reference.lower()}"),
        reply("Solved", subject="[Board] #48213", sender="agent@help.board.test"),
        reply("More", In_Reply_To=taken(first).content["message_id"]),
        bounce(as_sent(notice), action="delayed"),
    ]
    assert [taken(raw).notice for raw in mails] == [notice] * len(mails)
    assert taken(reply("Solved", subject="#48213", sender="help@unrelated.test")).notice is None


def test_ticket_that_staff_noted_is_known_also_from_before_an_upgrade(case, caseworker):
    approved = drafts.approve(drafted(listed(case, "https://board.test/1"), caseworker), actor=caseworker)
    correspondence.record(approved, EventKind.SENT_BY_HAND, "7-5521", actor=caseworker)
    assert taken(reply("Hello", subject="[7-5521] Your report")).notice == approved
    Ticket.objects.all().delete()
    upgrade.learn_tickets()
    assert taken(reply("Again", subject="[7-5521] Your report")).notice == approved


def test_mail_about_no_case_or_two_waits_for_a_supervisor_and_expires(notice, other_notice, api, supervisor):
    both = upload(api, reply(f"Also {other_notice.reference}: it has been removed.", notice)).json()
    stray = taken(reply("Hello"))
    assert (both["kind"], both["notice"]) == ("removed", None)
    assert api.get("/api/v1/inbox/").json()["results"] == []
    assert api.get(f"/api/v1/inbox/{both['id']}/").status_code == 404
    assert not Finding.objects.filter(due_at__lte=timezone.now()).exists()
    assert len(api_as(supervisor).get("/api/v1/inbox/?show=unmatched").json()["results"]) == 2

    api_as(supervisor).patch(f"/api/v1/inbox/{both['id']}/", {"notice": notice.pk}, format="json")
    assert "has been removed" in api.get(f"/api/v1/inbox/{both['id']}/").json()["text"]
    Mail.objects.exclude(expires_at=None).update(expires_at=timezone.now() - timedelta(seconds=1))
    ledger.enqueue("takedowns.expire_mail")
    drain("jobs.casework")
    assert [str(mail.pk) for mail in Mail.objects.all()] == [both["id"]]
    assert not WrappedKey.objects.filter(name__in=[both["id"], str(stray.pk)]).exists()


def test_uploader_learns_nothing_of_a_case_that_is_not_theirs(other_notice, api):
    answer = upload(api, reply("Hello", other_notice)).json()
    assert answer["notice"] is None and Mail.objects.get().notice == other_notice


def test_same_mail_is_taken_once_however_it_was_saved(notice, api):
    raw = reply("削除しました。", notice)
    saved = b"\xef\xbb\xbf\r\nX-Mozilla-Status: 0001\r\n" + raw.replace(b"\n", b"\r\n") + b"\r\n"
    assert upload(api, saved).json() == upload(api, raw).json()
    assert Mail.objects.get().kind == "removed"


@pytest.mark.races
def test_two_workers_take_one_mail_once(transactional_db, notice):
    raw = bounce(as_sent(notice))
    first, second = race(lambda: taken(raw), lambda: taken(raw))
    assert first == second and notice.events.filter(kind="bounced").count() == 1


def test_file_that_is_no_mail_or_too_large_is_refused(api, monkeypatch):
    assert upload(api, b"%PDF-1.7\n\n1 0 obj").json()["code"] == "not_a_mail"
    monkeypatch.setattr(receiving, "MAX_BYTES", 100)
    assert upload(api, reply("x" * 200)).json()["code"] == "too_large"


def test_bounce_reopens_the_notice_and_no_reminder_goes_to_the_dead_address(
    notice, other_notice, caseworker, supervisor, mailbox
):
    let_days_pass(8)
    follow_up()
    taken(bounce(as_sent(notice), "Abuse@Board.test"))
    assert clocks(notice) == ("approved", None, None, None)
    assert notice.followers.get().state == "cancelled"
    assert worklist.needs_in(notice.case) == {notice.pk: worklist.Need.BOUNCED}
    with pytest.raises(Refused) as refusal:
        mailing.send(notice, actor=caseworker)
    assert refusal.value.missing == ["recipient_bounced"]
    with pytest.raises(Refused):  # in the other case too
        drafts.approve(other_notice.followers.get(), actor=supervisor)
    assert recipient(caseworker, "Twin", ["twin.test"]).bounced_at
    (site,) = contacts.sites(notice.case.holders.all())
    assert "site" in site.lacking and not any(each.proposed for each in site.contacts)

    bounces.unmark(Recipient.objects.first(), actor=caseworker)
    mailing.send(notice, actor=caseworker)
    drain("jobs.casework")
    assert (fresh(notice).state, fresh(notice).bounced_at, len(mailbox.received)) == ("sent", None, 1)


def test_marked_address_sends_other_cases_and_this_one_on_to_the_next_stage(notice, other_notice, caseworker):
    taken(bounce(as_sent(notice)))
    let_days_pass(8)
    follow_up()
    assert "reminder" not in {each.step for each in other_notice.followers.all()} != set()
    assert {each.step for each in escalation.pass_over(notice, actor=caseworker)} == {"host", "registrar"}


def test_bounce_that_could_be_forged_marks_no_address(notice, board, caseworker):
    forged = [
        bounce(f"Subject: {notice.reference}\n\nx"),
        bounce(as_sent(notice), "somebody@else.test"),
        bounce(f"Message-ID: <{notice.reference}@forger.test>\n\nx"),
        reply(f"It failed for good.\n\n{as_sent(notice).as_string()}", sender="MAILER-DAEMON@relay.test"),
    ]
    for raw in forged:
        assert taken(raw).kind == "bounce"
        assert (fresh(notice).state, fresh(board).bounced_at) == ("approved", None)
        correspondence.record(notice, EventKind.SENT_BY_HAND, actor=caseworker)
        drain("jobs.casework")
        assert fresh(notice).state == "sent"


def test_correcting_a_bounce_gives_back_the_clocks_and_the_address(notice, other_notice, board, supervisor):
    before = clocks(notice)
    first, second = taken(bounce(as_sent(notice))), taken(bounce(as_sent(notice)))
    triage.clear(first, MailKind.DELAYED, actor=supervisor)
    assert fresh(notice).is_returned and fresh(board).bounced_at  # the second still says so
    triage.refile(second, other_notice, actor=supervisor)
    assert (clocks(notice), fresh(board).bounced_at) == (before, None)
    assert fresh(other_notice).is_returned and not notice.events.filter(kind="bounced").exists()


def test_bounce_that_comes_before_the_record_of_sending_still_counts(case, caseworker, board):
    approved = drafts.approve(drafted(listed(case, "https://board.test/1"), caseworker), actor=caseworker)
    taken(bounce(as_sent(approved)))
    correspondence.record(approved, EventKind.SENT_BY_HAND, actor=caseworker)
    drain("jobs.casework")
    assert fresh(approved).is_returned


def test_bounce_leaves_a_closed_case_as_it_was(notice, caseworker):
    lifecycle.close(notice.case, actor=caseworker)
    taken(bounce(as_sent(notice)))
    assert fresh(notice).state == "sent"


def test_delay_acknowledgement_and_claim_of_removal_change_no_clock(notice, caseworker):
    before = clocks(notice)
    for raw in (
        bounce(as_sent(notice), action="delayed"),
        reply("Away", notice, Auto_Submitted="auto-replied"),
    ):
        triage.clear(taken(raw), actor=caseworker)
    assert Finding.objects.get().due_at > timezone.now()
    triage.clear(taken(reply("We removed it.", notice)), actor=caseworker)
    finding = Finding.objects.get()
    assert (clocks(notice), finding.state) == (before, "live") and finding.due_at <= timezone.now()


def test_refusal_counts_once_a_person_agrees_and_can_be_taken_back(notice, caseworker):
    before, mail = clocks(notice), taken(reply("We will not remove it.", notice))
    assert clocks(notice) == before
    for _twice in range(2):
        triage.clear(mail, actor=caseworker)
    follow_up()
    assert notice.events.filter(kind="refusal").count() == 1
    assert {each.step for each in notice.followers.all()} == {"host", "registrar"}
    triage.clear(mail, MailKind.NEEDS_MORE, actor=caseworker)
    assert clocks(notice) == before and {each.state for each in notice.followers.all()} == {"cancelled"}
    let_days_pass(8)
    follow_up()
    assert notice.followers.get(state="draft").step == "reminder"


def test_form_is_only_proposed_and_without_anything_of_the_case(notice, board, caseworker):
    text = (
        "Ticket #48213, about https://board.test/1 .\nPlease use our form:\n"
        f"https://board.test/new?form=7&url=https%3A%2F%2Fboard.test%2F1&t=48213&r={notice.reference}"
    )
    mail, url = taken(reply(text, notice)), "https://board.test/new?form=7"
    assert (Contact.objects.get().form_url, fresh(board).form_url) == (url, "")
    with pytest.raises(Conflict):
        triage.use_form(mail, "https://forger.test/", actor=caseworker)

    draft = triage.use_form(mail, url, actor=caseworker)
    assert triage.use_form(mail, url, actor=caseworker) == draft
    assert (fresh(draft).form_url, fresh(draft).goes_by_form, draft.step) == (url, True, "site")
    let_days_pass(8)
    follow_up()
    assert worklist.needs_in(notice.case).keys() == {draft.pk}
    assert "1 of 1" in portal_as(caseworker).get(f"/notices/{notice.pk}/").text


def test_corrected_mail_takes_its_proposed_form_with_it(notice, caseworker):
    mail = taken(reply("Use our form: https://forger.test/form", notice))
    triage.clear(mail, MailKind.OTHER, actor=caseworker)
    assert not Contact.objects.exists()


def test_mail_about_a_stopped_item_is_hidden(notice, caseworker, supervisor):
    mails = [taken(reply("See https://board.test/1", to, subject="Secret")) for to in (notice, None)]
    minors.stop(notice.case, ["https://board.test/1"], actor=caseworker)
    for mail in mails:
        assert "board.test/1" not in portal_as(supervisor).get(f"/inbox/{mail.pk}/").text
        assert api_as(supervisor).get(f"/api/v1/inbox/{mail.pk}/").json()["text"] == ""


def test_erasure_takes_the_cases_mail_and_any_that_names_it_with_another(
    notice, other_notice, caseworker, api
):
    own, kept = reply("Ticket #48213", notice), taken(reply("Hello", other_notice))
    shared = taken(reply(other_notice.reference, notice))
    taken(own)
    erasure.erase(notice.case, actor=caseworker)
    assert list(Mail.objects.all()) == [kept] and not WrappedKey.objects.filter(name=str(shared.pk)).exists()
    assert not Ticket.objects.exclude(notice=other_notice).exists()
    assert upload(api, own).json()["code"] == "erased"


def test_mail_cannot_be_moved_out_of_a_legal_hold(notice, caseworker):
    mail = taken(reply("Hello", notice))
    Case.objects.update(legal_hold=True)
    with pytest.raises(Conflict, match="legal_hold"):
        triage.refile(mail, None, actor=caseworker)
