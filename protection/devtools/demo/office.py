"""What staff and clients do in the demo's history. Each act calls the function that its page calls."""

import itertools
import string
import time
from collections.abc import Sequence

from django.conf import settings
from django.utils.translation import gettext as _

from cases.casework import client_urls, conversation, lifecycle
from cases.consent import wordings
from cases.identity import identity_check
from cases.intake import drafts as intake_drafts
from cases.intake import submission
from cases.models import Case, ConsentKind
from cases.models.case import CheckMethod
from cases.team import assignment
from matching.crawl.sources import approvals
from protection.audit.chain import Actor
from protection.devtools.demo import clients, drawn_people, setup
from protection.devtools.demo.operators import Conduct, Operators
from protection.devtools.demo.post_office import PostOffice
from protection.jobs import ledger, streams
from protection.staff.roles import Role
from takedowns import routes
from takedowns.checks import schedule
from takedowns.contacts import confirmation, listing
from takedowns.inbox import triage
from takedowns.models import EventKind, Mail, Notice, NoticeState, Step
from takedowns.notices import bulk_drafting, correspondence, drafts
from takedowns.notices.batches import approval

# The drawn people of the history are none of those in the gallery.
FIRST_PERSON = 100
PICTURE_SIZE = (360, 360)
REMOVAL_ONLY = (ConsentKind.EVIDENCE, ConsentKind.REMOVAL)
HOURS_A_WEEK = 7 * 24


class Office:
    """No worker runs yet, so it does the background work itself, and the date stays in its hands."""

    def __init__(self, team: setup.Team, operators: Operators, post: PostOffice) -> None:
        self.caseworker, self.supervisor = team[Role.CASEWORKER], team[Role.SUPERVISOR]
        self.sites = {conduct: operator.site for conduct, operator in operators.items()}
        self._post = post
        self._letters = iter(string.ascii_uppercase[clients.CLIENTS :])
        self._people = itertools.count(FIRST_PERSON)

    def settle(self) -> None:
        """Works until nothing is due, and no mail is on its way."""
        while self._work_once() or self._post.deliver_waiting():
            pass

    def _work_once(self) -> bool:
        due = [stream for stream in streams.registry.values() if stream.pending().exists() and stream.ready()]
        if due and not sum(map(setup.work_through, due)):
            time.sleep(0.01)  # a row may be waiting for its host's turn
        return bool(due)

    def catch_up(self) -> None:
        """After time has passed: the checks, and then the reminders for what they still find."""
        setup.work_through(streams.registry[schedule.STREAM])
        ledger.enqueue("takedowns.follow_up")
        self.settle()

    def clear_inbox(self) -> None:
        for mail in Mail.objects.waiting():
            triage.clear(mail, actor=self.caseworker)

    def picture(self) -> bytes:
        """Of somebody new."""
        return drawn_people.portrait(next(self._people), size=PICTURE_SIZE)

    def posts(self, *conducts: Conduct) -> list[str]:
        """The addresses of one new picture on each of these sites."""
        picture = self.picture()
        return [self.sites[conduct].publish(picture) for conduct in conducts]

    def intake(self, urls: Sequence[str], story: str, **answers: object) -> Case:
        """A client sends the public form, and the supervisor hands it on."""
        language = settings.LANGUAGE_CODE
        draft = intake_drafts.start(age_in_doubt=False)
        consents = {kind: wordings.current(kind, language).pk for kind in REMOVAL_ONLY}
        name = setup.label(next(self._letters))
        intake_drafts.update(
            draft, display_name=name, urls=list(urls), story=story, consents=consents, **answers
        )
        case, _receipt = submission.submit(draft, language)
        return assignment.assign(case, [self.caseworker], actor=self.supervisor)

    def accept(self, case: Case) -> None:
        lifecycle.accept(case, actor=self.caseworker)
        self.write(case, _("We have your addresses, and are asking the sites to remove the posts."))

    def register(self, urls: Sequence[str], consents: Sequence[ConsentKind] = REMOVAL_ONLY) -> Case:
        """A caseworker opens the case while talking with the client."""
        case = setup.register(next(self._letters), self.caseworker, consents)
        client_urls.add(case, urls, actor=self.caseworker)
        return case

    def write(self, case: Case, text: str) -> None:
        conversation.send(case, text, actor=self.caseworker)

    def hear_from(self, case: Case, text: str) -> None:
        conversation.send(case, text, actor=Actor.CLIENT)

    def ask_for_removal(self, case: Case, *, search_engines: bool = False) -> None:
        """The removal desk, from its pictures to its sent notices."""
        self.settle()
        setup.confirm_pictures(case, self.caseworker)
        self.settle()
        sites = listing.sites(case.holders.pursued())
        if proposed := [each.contact.pk for site in sites for each in site.contacts if each.proposed]:
            confirmation.confirm(proposed, actor=self.caseworker)
        bulk_drafting.start(case, actor=self.caseworker)
        self.settle()
        for notice in case.notices.filter(state=NoticeState.DRAFT, step=Step.SEARCH):
            if search_engines:
                self._fill_in_form(notice)
            else:
                drafts.cancel(notice, actor=self.caseworker)
        self.send_drafts(case)

    def _fill_in_form(self, notice: Notice) -> None:
        parts = routes.get(notice.route).parts(notice.signer)
        ticks = {part.key: True for part in parts if part.required and not part.is_text}
        drafts.edit(notice, drafts.Choices(answers=ticks), actor=self.caseworker)
        approved = drafts.approve(notice, actor=self.caseworker)
        correspondence.record(approved, EventKind.SENT_BY_HAND, actor=self.caseworker)

    def send_drafts(self, case: Case) -> None:
        """Those to the sites themselves. A later stage waits for somebody to find its recipient."""
        waiting = case.notices.filter(state=NoticeState.DRAFT, step__in=(Step.SITE, Step.REMINDER))
        approval.approve_all(waiting.values_list("pk", flat=True), send=True, actor=self.caseworker)
        self.settle()

    def search_for_copies(self, case: Case, conduct: Conduct) -> None:
        identity_check.verify(case, CheckMethod.VIDEO_CALL, actor=self.caseworker)
        identity_check.approve(case, without_photos=True, actor=self.supervisor)
        terms = approvals.Terms(requests_per_second=setup.REQUESTS_PER_SECOND, revisit_hours=2 * HOURS_A_WEEK)
        reason = _("Clients’ pictures have been posted here.")
        approvals.add(f"{self.sites[conduct].origin}/", reason, actor=self.supervisor, terms=terms)
        self.settle()
