"""Plays random orders of what hosts and staff do. Each live finding is always waiting, queued or closed."""

from collections import Counter
from contextlib import suppress

import pytest
from django.db import transaction
from django.utils import timezone
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from cases.consent import authority, consents
from cases.models import Case, ConsentKind
from protection.core.refusals import Refused
from protection.portal.queue import removal
from takedowns.findings import actions
from takedowns.letters import composition
from takedowns.models import EventKind, Finding, Notice, State
from takedowns.notices import bulk_drafting, correspondence, drafts, escalation
from takedowns.reports import worklist
from takedowns.sites import profiles, url_keys
from tests.ledger import drain
from tests.orders import pick, play_as_written, play_at_random
from tests.sites import Reply, Site, page
from tests.takedowns.builders import checked, drafted, follow_up, let_days_pass, picture, post, sent

PAGES, FILES = "127.0.0.1", "127.0.0.2"
places = st.integers(0, 7)
ACTIONS = {"skip", "cancel", "again", "next", "exhaust", "refusal", "send", "approve", "by hand"}
EVERY_ACTION = [
    ("draft_all",),
    ("approve", 0),
    ("draft_again", 0),
    ("send", 0),
    ("next_step", 0),
    ("send_everything",),
    ("refuse", 0),
    ("the_site_has_a_fault", 0),
    ("time_passes", 8),
    ("skip", 0),
    ("exhaust", 0),
    ("exhaust", 1),
    ("draft_by_hand", 0, "google"),
    ("cancel", 0),
    ("a_host_removes_or_reposts", 1, False, False),
    ("a_host_removes_or_reposts", 1, True, True),
    ("skip_for_good", FILES, set(profiles.SKIPPABLE)),
    ("the_client_withdraws_and_consents_again",),
    ("draft_all",),
]


class Desk(RuleBasedStateMachine):
    """Finding 0 has its file beside its page. The others have theirs on the second host."""

    case = actor = site = files = done = seen = None

    def __init__(self):
        super().__init__()
        self.atomic = transaction.atomic()
        self.atomic.__enter__()
        # What the test itself knows: who serves each finding, and where a person has given up.
        self.serving, self.given_up = {}, set()
        for number in range(3):
            self.publish(number, has_page=True, has_file=True)

    def teardown(self):
        transaction.set_rollback(True)
        self.atomic.__exit__(None, None, None)

    def finding(self, number):
        return next(row for row in Finding.objects.all() if row.page_url.endswith(f"/{number}"))

    def publish(self, number, *, has_page, has_file):
        holder, name = (self.files, FILES) if number else (self.site, PAGES)
        self.site.routes[f"/{number}"] = post(holder.url(f"/{number}.jpg")) if has_page else Reply(status=404)
        holder.routes[f"/{number}.jpg"] = picture(number) if has_file else Reply(status=404)
        serving = {name, *[PAGES] * has_page} if has_file else set()
        self.given_up -= {(number, host) for host in serving - self.serving.get(number, set())}
        self.serving[number] = serving

    def act(self, name, states, place, action):
        notices = Notice.objects.filter(state__in=states.split()).order_by("created_at", "step", "route")
        if notice := pick(notices, place):
            with suppress(Refused):
                action(notice, actor=self.actor)
                self.done.add(name)

    @rule(number=st.integers(0, 2), has_page=st.booleans(), has_file=st.booleans())
    def a_host_removes_or_reposts(self, number, has_page, has_file):
        self.publish(number, has_page=has_page, has_file=has_file)
        checked(self.finding(number), self.actor)

    @rule(number=st.integers(0, 2))
    def the_site_has_a_fault(self, number):
        before, self.site.routes[f"/{number}"] = self.site.routes[f"/{number}"], Reply(status=503)
        checked(self.finding(number), self.actor)
        self.site.routes[f"/{number}"] = before

    @rule(days=st.sampled_from([1, 8]))
    def time_passes(self, days):
        let_days_pass(days)
        follow_up()

    @rule()
    def draft_all(self):
        bulk_drafting.start(self.case, actor=self.actor)
        drain("jobs.casework")
        assert not bulk_drafting.unrequested(Finding.objects.all()).exists()

    @rule(number=st.integers(0, 2), route=st.sampled_from(["general", "google"]))
    def draft_by_hand(self, number, route):
        drafted([self.finding(number)], self.actor, route)
        self.done.add("by hand")

    @rule(place=places)
    def send(self, place):
        self.act("send", "draft", place, lambda notice, actor: sent(notice, actor))

    @rule()
    def send_everything(self):
        for notice in Notice.objects.filter(state="draft").exclude(step="search"):
            with suppress(Refused):
                sent(notice, self.actor)

    @rule(place=places)
    def approve(self, place):
        self.act("approve", "draft", place, drafts.approve)

    @rule(place=places)
    def skip(self, place):
        self.act("skip", "draft", place, escalation.draft_next)

    @rule(place=places)
    def cancel(self, place):
        self.act("cancel", "draft approved", place, drafts.cancel)

    @rule(place=places)
    def draft_again(self, place):
        self.act("again", "approved cancelled", place, drafts.draft_again)

    @rule(place=places)
    def next_step(self, place):
        self.act("next", "sent", place, escalation.draft_next)

    @rule(place=places)
    def refuse(self, place):
        self.act(
            "refusal",
            "sent",
            place,
            lambda n, actor: correspondence.record(n, EventKind.REFUSAL, actor=actor),
        )

    @rule(place=places)
    def exhaust(self, place):
        def give_up(notice, actor):
            asked = self.asked_in(notice)
            escalation.exhaust(notice, actor=actor)
            self.given_up |= asked

        self.act("exhaust", "sent draft", place, give_up)

    @rule(host=st.sampled_from([PAGES, FILES]), steps=st.sets(st.sampled_from(profiles.SKIPPABLE)))
    def skip_for_good(self, host, steps):
        profiles.save(url_keys.key_of_site(host), notes="", mirrors=[], skipped_steps=steps, actor=self.actor)

    @rule()
    def the_client_withdraws_and_consents_again(self):
        consents.withdraw(self.case, ConsentKind.REMOVAL, actor=self.actor)
        consents.give(self.case, ConsentKind.REMOVAL, actor=self.actor)

    def asked_in(self, notice):
        names = {url_keys.key_of_site(host): host for host in (PAGES, FILES)}
        asks = notice.asks.filter(settled=False).select_related("holder__finding")
        return {(int(ask.holder.finding.page_url[-1]), names[ask.holder.site_key]) for ask in asks}

    @invariant()
    def each_host_that_serves_is_on_a_clock_or_in_the_queue_or_given_up_by_a_person(self):
        standing = {}
        for notice in worklist.notices(self.actor):
            is_due = notice.need in worklist.DUE
            assert is_due or notice.remind_at > timezone.now()
            standing |= dict.fromkeys(self.asked_in(notice), "queue" if is_due else "clock")
        piles = {pile.key for pile in removal.piles(self.actor, Case.objects.all()) if pile.count}
        for row in bulk_drafting.unrequested(Finding.objects.all()):
            assert piles & {"back", "unrequested"}
            standing = {(int(row.page_url[-1]), host): "queue" for host in (PAGES, FILES)} | standing
        standing = dict.fromkeys(self.given_up, "closed") | standing
        for number, serving in self.serving.items():
            assert not serving or self.finding(number).state != State.REMOVED
            self.seen.update(standing[number, host] for host in serving)

    @invariant()
    def no_host_that_has_complied_is_followed_up(self):
        for notice in worklist.notices(self.actor).filter(state="sent").exclude(step="search"):
            assert any(host in self.serving[number] for number, host in self.asked_in(notice))
        for notice in Notice.objects.filter(state="draft", follows__isnull=False).exclude(step="search"):
            assert all(host in self.serving[number] for number, host in self.asked_in(notice))

    @invariant()
    def no_letter_contradicts_itself_or_cites_what_never_left(self):
        for notice in Notice.objects.filter(state="draft"):
            text = composition.letter_of(notice).body
            cites = "We wrote to you" in text or "not led to" in text
            assert not cites or ("served again" not in text and Notice.objects.filter(state="sent").exists())


@pytest.mark.repeat
def test_each_live_finding_is_always_on_a_clock_in_a_queue_or_closed_by_a_person(site, case, caseworker):
    authority.sign(case, "Client A", actor=caseworker)
    with Site(host=FILES) as files:
        Desk.case, Desk.actor, Desk.site, Desk.files, Desk.done, Desk.seen = (
            case,
            caseworker,
            site,
            files,
            set(),
            Counter(),
        )
        site.routes["/"] = page("Home")
        Desk().teardown()
        for number in range(3):
            file = (files if number else site).url(f"/{number}.jpg")
            checked(actions.add(case, site.url(f"/{number}"), file, actor=caseworker))
        drain()
        play_as_written(Desk, EVERY_ACTION)
        assert Desk.done >= ACTIONS and Desk.seen.keys() == {"clock", "queue", "closed"}
        play_at_random(Desk)
