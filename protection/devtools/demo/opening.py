"""Puts the practice installation together: its sites, its mail, its history and today's clients."""

import threading
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial

from django.conf import settings
from rich.console import Console

from cases.models import Case
from protection.devtools.demo import drawn_people, history, operators, setup, without_a_face
from protection.devtools.demo.clients import Cast
from protection.devtools.demo.office import Office
from protection.devtools.demo.operators import Conduct, Operator
from protection.devtools.demo.pages import views
from protection.devtools.demo.pages.tour import Tour
from protection.devtools.demo.post_office import PostOffice
from protection.devtools.demo.practice_site import PracticeSite
from protection.staff.roles import Role
from takedowns import policy
from takedowns.findings import actions
from takedowns.inbox import receiving

NEWCOMERS_LETTER = "Z"
NEWCOMERS_PERSON = 99


@dataclass(frozen=True)
class Demo:
    cast: Cast
    gallery: PracticeSite
    team: setup.Team
    post: PostOffice
    searched_for: list[Case]

    def come_alive(self, console: Console) -> None:
        """The workers must be running."""
        first, caseworker = self.searched_for[0], self.team[Role.CASEWORKER]
        stage = partial(without_a_face.stage, self.cast, first, self.gallery, caseworker)
        search = self.cast, self.searched_for, self.team, self.gallery.origin, console, stage
        threading.Thread(target=setup.run_search, args=search, name="staging", daemon=True).start()
        threading.Thread(target=self.post.keep_delivering, name="operators", daemon=True).start()


def prepare(coming: Future[Cast], console: Console) -> Demo:
    """No worker may run yet, and the clock must stand at the start of the history.

    The people of the gallery are needed last, so they may be drawn meanwhile.
    """
    gallery = PracticeSite([], language=settings.LANGUAGE_CODE)
    gallery.start()
    # The newcomer's sites are new to the office, so that their contacts are still to be found.
    known, new = (operators.open_sites(kind, settings.LANGUAGE_CODE) for kind in ("board", "blog"))
    everyone = [Operator(gallery, Conduct.REMOVES), *known.values(), *new.values()]
    setup.confine_to(*(operator.site.origin for operator in everyone))
    post = PostOffice(everyone, receiving.take)
    post.open()
    team = setup.make_team()
    policy.change(actor=team[Role.ADMIN], send_by_mail=True)
    history.play(Office(team, known, post))

    cast, caseworker = coming.result(), team[Role.CASEWORKER]
    gallery.fill(cast.posted)
    searched_for = setup.register_clients(cast, team, console)
    for case, picture in zip(searched_for, cast.known, strict=True):
        actions.add(case, gallery.publish(picture), actor=caseworker)
    picture = drawn_people.portrait(NEWCOMERS_PERSON)
    addresses = [operator.site.publish(picture) for operator in new.values()]
    views.install(Tour(setup.register(NEWCOMERS_LETTER, caseworker).pk, addresses))
    return Demo(cast, gallery, team, post, searched_for)
