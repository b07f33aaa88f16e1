"""The weeks before the demo starts, played through in order with the date put back.

A story is a generator that yields how many days pass until its next act. One that the present cuts short
leaves its case in the middle of the work, which is what Today then shows.
"""

import heapq
from collections.abc import Callable, Iterator
from datetime import timedelta

from django.utils import timezone
from django.utils.translation import gettext as _

from cases.casework import lifecycle
from cases.consent import authority
from cases.threats import checklist, record
from matching.models import Decision
from matching.review import decisions
from protection.devtools.demo import clients, practice_clock, setup
from protection.devtools.demo.office import Office
from protection.devtools.demo.operators import Conduct
from takedowns.findings import actions
from takedowns.models import NoticeState
from takedowns.models.notices import SEARCH_ENGINES
from takedowns.notices import escalation

Story = Iterator[float]
# Three hours, in days.
SOON = 0.125
# The replies of these last days are left in the inbox.
UNREAD_DAYS = 4


def _removed(office: Office) -> Story:
    urls = [*office.posts(Conduct.REMOVES), *office.posts(Conduct.REMOVES)]
    case = office.intake(urls, _("A friend told me about these posts."))
    yield SOON
    office.accept(case)
    office.ask_for_removal(case)
    yield 2 - 2 * SOON
    office.hear_from(case, _("Is there any news?"))
    yield SOON
    office.write(case, _("The posts are gone. We checked twice, and will keep checking."))
    yield 4
    lifecycle.close(case, actor=office.caseworker)


def _refused_and_copied(office: Office) -> Story:
    picture = office.picture()
    case = office.register([office.sites[Conduct.REFUSES].publish(picture)], setup.CONSENTS)
    authority.sign(case, str(case.display_name), actor=office.caseworker)
    office.ask_for_removal(case, search_engines=True)
    yield 4
    for engine in SEARCH_ENGINES:
        actions.record_delisted(
            case, case.findings.values_list("pk", flat=True), engine, actor=office.caseworker
        )
    if next_stage := case.notices.filter(state=NoticeState.DRAFT).first():
        escalation.exhaust(next_stage, actor=office.caseworker)
    office.sites[Conduct.REMOVES].publish(clients.shrunk(picture))
    office.search_for_copies(case, Conduct.REMOVES)
    decisions.decide_many(case.candidates.all(), Decision.REMOVE, actor=office.caseworker)
    office.ask_for_removal(case)


def _ignored(office: Office) -> Story:
    case = office.register(office.posts(Conduct.IGNORES, Conduct.REMOVES))
    office.ask_for_removal(case)
    yield 8
    office.send_drafts(case)


def _reposted(office: Office) -> Story:
    case = office.register(office.posts(Conduct.REPOSTS))
    office.ask_for_removal(case)
    yield 4
    office.send_drafts(case)


def _bounced(office: Office) -> Story:
    office.ask_for_removal(office.register(office.posts(Conduct.BOUNCES, Conduct.REFUSES, Conduct.REMOVES)))
    yield 0


def _threatened(office: Office) -> Story:
    story = _("Somebody says they will post my pictures unless I pay.")
    case = office.intake([], story, threatened=True, nothing_posted=True)
    yield SOON
    lifecycle.accept(case, actor=office.caseworker)
    office.write(case, _("Please do not pay, and keep their messages. We will go through this with you."))
    deadline = timezone.now() + timedelta(days=2)
    record.save(case, accounts="@practice_account", deadline_at=deadline, actor=office.caseworker)
    record.tick(case, dict.fromkeys(checklist.keys()[:2], True), actor=office.caseworker)


# Each client: how many days ago they came, and what became of them. Add a new kind of client here.
STORIES: list[tuple[float, Callable[[Office], Story]]] = [
    (35, _removed),
    (33, _refused_and_copied),
    (20, _reposted),
    (16, _removed),
    (12, _ignored),
    (8, _ignored),
    (4, _reposted),
    (4, _bounced),
    (2, _removed),
    (1, _threatened),
    (SOON, _removed),
]
LENGTH = timedelta(days=max(days_ago for days_ago, _story in STORIES))


def _go_to(office: Office, day: float) -> None:
    if (gap := timedelta(days=day) - practice_clock.ahead()) > timedelta():
        practice_clock.advance(gap)
        office.catch_up()


def play(office: Office) -> None:
    """The clock must have been started `LENGTH` ago. It ends at the real time."""
    acts = [(-days_ago, place, story(office)) for place, (days_ago, story) in enumerate(STORIES)]
    heapq.heapify(acts)
    while acts and acts[0][0] < 0:
        day, place, story = heapq.heappop(acts)
        _go_to(office, day)
        if (days := next(story, None)) is not None:
            heapq.heappush(acts, (day + days, place, story))
        if day < -UNREAD_DAYS:
            office.clear_inbox()
    _go_to(office, 0)
