"""Plays random orders of actions over two cases that share pictures, and holds the safeguards after each."""

from contextlib import contextmanager, suppress

import pytest
from django.db import transaction
from django.db.models import Q
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from cases import minors
from cases.casework import details, lifecycle
from cases.consent import consents
from cases.identity import identity_check
from cases.models import Case, ConsentKind, MinorStop
from matching.models import Candidate, Decision, Location, Watched
from matching.review import decisions, viewing
from protection.audit import chain
from protection.audit.chain import Actor
from protection.audit.models import Entry
from protection.core.refusals import Refused
from protection.devtools.demo.drawn_people import portrait
from takedowns.checks import schedule
from takedowns.findings import actions
from takedowns.models import UNSENT, Capture, EventKind, Finding, Notice
from takedowns.notices import correspondence, drafts, mailing
from tests.cases.builders import verified_case
from tests.ledger import drain
from tests.matching.scenery import CLIENT
from tests.orders import pick, play_as_written, play_at_random
from tests.safeguards.actions import decide, fresh, lift
from tests.takedowns.builders import altered, drafted, recipient

ANY = st.integers(0, 11)
ACTIONS = {
    "decide",
    "undo",
    "retract",
    "stop",
    "lift",
    "hold",
    "release",
    "pause",
    "withdraw",
    "resume",
    "send",
}
EVERY_ACTION = [
    ("send", 0, "accept"),
    ("send", 0, "hang up"),
    ("find_it_was_not_sent", 0),
    ("decide", 2, "remove"),
    ("undo", 1),
    ("approve_a_notice", 0),
    ("hold_or_release", 0),
    ("stop", 0, False),
    ("lift", 0),
    ("retract", 0),
    ("hold_or_release", 0),
    ("pause", 1),
    ("resume", 1, False),
    ("withdraw", 1, ConsentKind.EVIDENCE),
    ("withdraw", 0, None),
    ("resume", 0, True),
]
NOTHING = Q(pk=None)
# Not the crawl, whose threads cannot see into the transaction that each run is undone with.
WORK = ("jobs.interactive", "jobs.casework", schedule.STREAM)


def picture_of(url):
    """Posts are named by their picture: p, p-twin, p-small."""
    return url.rsplit("/", 1)[1][0]


class Office(RuleBasedStateMachine):
    world = mailbox = host = cases = candidates = None
    done = None

    def __init__(self):
        super().__init__()
        self.atomic = transaction.atomic()
        self.atomic.__enter__()
        self.actor, self.mailbox.behaviour = self.world.caseworker, "accept"
        self.mailbox.received.clear()
        # What the test itself knows: the stopped pictures, and the places that a person confirmed.
        self.stops, self.confirmed = {}, set(self.confirmed_places())
        self.gave_up_evidence = set()

    def teardown(self):
        transaction.set_rollback(True)
        self.atomic.__exit__(None, None, None)

    def confirmed_places(self, **where):
        return Location.objects.filter(state="confirmed", **where).values_list("pk", flat=True)

    def findings(self):
        return sorted(Finding.objects.all(), key=lambda row: (self.cases.index(row.case), row.media_url))

    def notices(self, state):
        return Notice.objects.filter(state=state).order_by("created_at")

    @contextmanager
    def step(self, name, may_destroy=NOTHING):
        """Safeguard 9: only the named evidence goes, never under a hold, and all of it on record."""
        before = dict(Capture.objects.values_list("pk", "case"))
        allowed = set(Capture.objects.filter(may_destroy).values_list("pk", flat=True))
        last, mailed = Entry.objects.latest("sequence").sequence, len(self.mailbox.received)
        with suppress(Refused):
            yield
            self.done.add(name)
        drain(*WORK)
        lost = before.keys() - set(Capture.objects.values_list("pk", flat=True))
        assert lost <= allowed
        assert not Case.objects.filter(pk__in={before[pk] for pk in lost}, legal_hold=True)
        recorded = Entry.objects.filter(sequence__gt=last, action="evidence.destroyed")
        assert sum(entry.facts["captures"] for entry in recorded) == len(lost)
        for mail in self.mailbox.received[mailed:]:
            self.check_mail(mail)

    def check_mail(self, mail):
        notice, text = Notice.objects.get(reference=mail["Message-ID"][1:15]), mail.get_content()
        assert notice.approved_by_id  # 3
        assert mail.get_content_type() == "text/plain" and notice.case.display_name not in text  # 4
        assert all(
            row.is_standing and picture_of(row.media_url) not in self.stops.values()
            for row in notice.findings
        )  # 5
        assert notice.case.is_working and notice.case.has_consent(ConsentKind.REMOVAL)  # 6

    def of_picture(self, picture):
        return Q(finding__in=[row for row in self.findings() if picture_of(row.media_url) == picture])

    @rule(place=ANY, decision=st.sampled_from(["remove", "remove", "leave", "not_client", "unsure"]))
    def decide(self, place, decision):
        candidate, _picture = pick(self.candidates, place)
        with self.step("decide"):
            decisions.decide(fresh(candidate), Decision(decision), actor=self.actor)
            if decision == "remove":
                self.confirmed.update(self.confirmed_places(candidate=candidate))

    @rule(place=ANY)
    def undo(self, place):
        decided = [each for each in self.candidates if fresh(each[0]).state in decisions.DECIDED]
        candidate, _picture = pick(decided or self.candidates, place)
        latest = [
            row
            for row in self.findings()
            if (row.page_url, row.media_url) in decisions.confirmed_last(fresh(candidate))
        ]
        with self.step("undo", Q(finding__in=latest, case=candidate.case_id)):
            decisions.undo(fresh(candidate), actor=self.actor)

    @rule(place=ANY)
    def retract(self, place):
        finding = pick(self.findings(), place)
        with self.step("retract", Q(finding=finding)):
            actions.retract(finding, actor=self.actor)

    @rule(place=ANY, from_finding=st.booleans())
    def stop(self, place, from_finding):
        candidate, picture = pick(self.candidates, place)
        finding = pick(self.findings(), place)
        picture = picture_of(finding.media_url) if from_finding else picture
        with self.step("stop", self.of_picture(picture)):
            if from_finding:
                actions.stop_as_minor(finding, actor=self.actor)
            else:
                decisions.decide(fresh(candidate), Decision.MINOR, actor=self.actor)
            self.stops[MinorStop.objects.latest("stopped_at").pk] = picture

    @rule(place=ANY)
    def lift(self, place):
        if stop := pick(self.stops, place):
            with self.step("lift"):
                lift(self.world, MinorStop.objects.get(pk=stop))
                del self.stops[stop]

    @rule(place=ANY)
    def hold_or_release(self, place):
        case = fresh(pick(self.cases, place))
        kept = Q(finding__retracted_at__isnull=False) | Q(finding__stopped=True)
        kept = Q() if case.pk in self.gave_up_evidence else kept
        with self.step(
            "release" if case.legal_hold else "hold", Q(case=case) & kept if case.legal_hold else NOTHING
        ):
            details.set_legal_hold(case, not case.legal_hold, actor=self.world.supervisor)

    @rule(place=ANY)
    def pause(self, place):
        with self.step("pause"):
            lifecycle.pause(pick(self.cases, place), actor=self.actor)

    @rule(
        place=ANY, kind=st.sampled_from([None, ConsentKind.EVIDENCE, ConsentKind.REMOVAL, ConsentKind.SEARCH])
    )
    def withdraw(self, place, kind):
        case = pick(self.cases, place)
        is_evidence = kind == ConsentKind.EVIDENCE and case.has_consent(kind)
        with self.step("withdraw", Q(case=case) if is_evidence else NOTHING):
            if kind:
                consents.withdraw(case, kind, actor=Actor.CLIENT)
            else:
                lifecycle.withdraw(case, actor=Actor.CLIENT)
            self.gave_up_evidence |= {case.pk} if is_evidence else set()

    @rule(place=ANY, consents_again=st.booleans())
    def resume(self, place, consents_again):
        case = fresh(pick(self.cases, place))
        with self.step("resume"):
            if not case.is_working:
                lifecycle.resume(case, actor=self.actor)
            for kind in ConsentKind if consents_again else ():
                consents.give(case, kind, actor=Actor.CLIENT)
                self.gave_up_evidence.discard(case.pk)

    @rule(place=ANY)
    def approve_a_notice(self, place):
        with self.step("approve"):
            drafts.approve(
                drafted([pick(self.findings(), place)], self.actor, recipient=self.host), actor=self.actor
            )

    @rule(place=ANY, behaviour=st.sampled_from(["accept", "hang up"]))
    def send(self, place, behaviour):
        self.mailbox.behaviour = behaviour
        if notice := pick(self.notices("approved"), place):
            with self.step("send"):
                mailing.send(notice, actor=self.actor)

    @rule(place=ANY)
    def find_it_was_not_sent(self, place):
        if notice := pick(self.notices("uncertain"), place):
            with self.step("not sent"):
                correspondence.record(notice, EventKind.NOT_SENT, actor=self.actor)

    @invariant()
    def only_what_a_person_confirmed_is_pursued_or_watched(self):
        rows = Location.objects.filter(state="confirmed")
        assert {row.pk for row in rows} <= self.confirmed
        pursued = {
            (row.case_id, row.page_url, row.media_url) for row in self.findings() if not row.retracted_at
        }
        assert pursued == {(row.case_id, row.page_url, row.media_url) for row in rows}
        assert {row.origin for row in Watched.objects.all()} <= {row.candidate_id for row in rows}
        for candidate, picture in self.candidates:
            if (row := fresh(candidate)).state == "reposted" and row.decided_at is None:
                watched = set(row.case.watched.values_list("origin", flat=True))
                assert any(other.pk in watched for other, its in self.candidates if its == picture)
        for notice in Notice.objects.filter(state__in=UNSENT):
            assert all(row.is_standing for row in notice.findings)

    @invariant()
    def a_stop_holds_for_the_whole_item_and_nothing_else(self):
        stopped = set(self.stops.values())
        for candidate, picture in self.candidates:
            assert (fresh(candidate).state == "minor") == (picture in stopped)
            if picture in stopped:
                assert not viewing.faces([candidate], actor=self.actor)[0].crop
                assert not Watched.objects.filter(origin=candidate.pk)
        for finding in self.findings():
            is_stopped = picture_of(finding.media_url) in stopped
            assert finding.stopped == is_stopped == bool(minors.stopped_among([finding.media_url]))
            assert not (is_stopped and finding.due_at)

    @invariant()
    def a_withdrawal_is_real(self):
        for case in map(fresh, self.cases):
            if not case.is_searchable:
                assert not case.enrolment.references and not case.enrolment.watching
            if not case.has_consent(ConsentKind.REMOVAL):
                assert not case.notices.filter(state__in=UNSENT).exclude(state="draft")
            if not case.is_working:
                assert not case.findings.exclude(due_at=None)


@pytest.mark.repeat
def test_the_safeguards_hold_after_every_step_of_any_order(world, mailbox):
    first = world.client()
    second = verified_case(world.caseworker, [portrait(CLIENT, 2)], name="Client B")
    drain()
    identity_check.approve(second, photo_ids=[second.photos.get().pk], actor=world.supervisor)
    for name, take in (("p", 3), ("p-twin", 3), ("q", 4)):
        world.post(name, portrait(CLIENT, take))
    world.search()
    for case, post in ((first, "p"), (second, "p"), (second, "q")):
        decide(world, case, post)
    world.post("p-small", altered(portrait(CLIENT, 3), side=400))
    world.post("q-again", file="q")
    world.search()
    Office.world, Office.mailbox, Office.host = world, mailbox, recipient(world.caseworker)
    Office.cases, Office.done = [first, second], set()
    rows = [(row, picture_of(row.places[0].media_url)) for row in Candidate.objects.order_by("found_at")]
    Office.candidates = sorted(rows, key=lambda each: (each[0].case_id == second.pk, each[1]))
    assert len(rows) == 6
    for finding in Finding.objects.all()[:3]:
        drafts.approve(drafted([finding], world.caseworker, recipient=Office.host), actor=world.caseworker)

    play_as_written(Office, EVERY_ACTION)
    assert Office.done >= ACTIONS
    play_at_random(Office)
    assert chain.verify().fault is None
