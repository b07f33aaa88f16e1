"""The next step follows the harm, and a stopped case says why."""

from django.utils import timezone

from cases.casework import conversation, lifecycle, next_step
from cases.consent import consents
from cases.models import Case, ConsentKind
from protection.audit.chain import Actor
from takedowns.models import Notice
from tests.cases.builders import new_case
from tests.staff import portal_as
from tests.takedowns.builders import drafted, listed, recipient, sent


def step(staff):
    return next_step.for_case(Case.objects.get(), staff)


def test_live_addresses_and_due_notices_come_before_adding_photos(caseworker, sender):
    found = listed(new_case(caseworker), "https://board.test/1")
    assert step(caseworker).url and not step(caseworker).url.endswith("/photos/")
    notice = sent(drafted(found, caseworker, recipient=recipient(caseworker)), caseworker)
    assert step(caseworker).button == "Add photos"
    Notice.objects.update(remind_at=timezone.now())
    assert str(notice.pk) in step(caseworker).url


def test_a_missing_consent_to_removal_comes_before_photos_unless_the_client_withdrew_it(caseworker):
    case = new_case(caseworker, consents=["search"])
    assert step(caseworker).button == "Add photos"
    listed(case, "https://board.test/1")
    assert step(caseworker).url.endswith("/consents/")
    consents.give(case, ConsentKind.REMOVAL, actor=caseworker)
    consents.withdraw(case, ConsentKind.REMOVAL, actor=caseworker)
    assert step(caseworker).button == "Add photos"


def test_a_case_that_the_client_stopped_keeps_saying_so_and_does_not_invite_resuming(caseworker):
    case, portal = new_case(caseworker), portal_as(caseworker)
    lifecycle.withdraw(case, actor=Actor.CLIENT)
    assert step(caseworker).text == "The client stopped all work."
    portal.get(step(caseworker).url)
    why = f"The client asked to stop all work on {timezone.localdate()}."
    assert step(caseworker).text.startswith(why) and not step(caseworker).url
    assert f"{why} Resume only if they ask" in portal.get(f"/cases/{case.pk}/resume/").text
    conversation.send(case, "Thank you", actor=Actor.CLIENT)
    assert step(caseworker).text.startswith(why) and step(caseworker).url.endswith("/messages/")


def test_a_paused_or_closed_case_says_who_stopped_it(caseworker, supervisor):
    case = lifecycle.pause(new_case(caseworker), actor=supervisor)
    assert step(caseworker).text.startswith(f"Paused by {supervisor.username} on ")
    assert step(caseworker).button == "Resume work"
    lifecycle.close(case, actor=caseworker)
    assert step(caseworker).text.startswith(f"Closed by {caseworker.username} on ")
