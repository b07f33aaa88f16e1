"""A part of a page that waits for background work shows the outcome, or keeps listening for it.

The work may end between any two of the page's queries, so each of those moments is tried.
"""

import itertools

import pytest
from django.db import connection, transaction
from django.urls import reverse
from selectolax.lexbor import LexborHTMLParser

from cases.identity import photos
from protection.devtools.demo.drawn_people import portrait
from protection.organisation.models import Organisation
from takedowns.models import Notice, Policy
from takedowns.notices import bulk_drafting, drafts
from takedowns.sites import lookups
from takedowns.sites.rdap import Suggestion
from tests.cases.builders import new_case, verified_case
from tests.ledger import drain
from tests.staff import portal_as
from tests.takedowns.builders import drafted, listed

pytestmark = [pytest.mark.django_db, pytest.mark.repeat]


def overtaken(portal, url, work, moment):
    """The page, if `work` is done just before its query of that number. None if it has fewer."""
    queries, depth = itertools.count(), len(connection.atomic_blocks) + 1

    def before_each(execute, sql, *rest):
        # The page's own transactions hold locks, which the work would wait for.
        if sql.startswith("SELECT") and len(connection.atomic_blocks) == depth and next(queries) == moment:
            work()
        return execute(sql, *rest)

    with transaction.atomic(), connection.execute_wrapper(before_each):
        page = portal.get(url).text
        reached = next(queries) > moment
        transaction.set_rollback(True)
    return page if reached else None


def assert_never_stuck(staff, url, part, work, listening="live:connected"):
    portal = portal_as(staff)
    before = LexborHTMLParser(portal.get(url).text).css_first(part)
    assert listening in before.attributes["hx-trigger"]
    pages = itertools.takewhile(bool, (overtaken(portal, url, work, moment) for moment in itertools.count()))
    seen = [LexborHTMLParser(page).css_first(part) for page in pages]
    work()
    outcome = LexborHTMLParser(portal.get(url).text).css_first(part).text()
    assert outcome != before.text()
    at_rest = {each.text() for each in seen if listening not in each.attributes.get("hx-trigger", "")}
    assert at_rest == {outcome}


@pytest.mark.parametrize(("page", "part"), [("cases:detail", "#next-step"), ("cases:photos", "#photos")])
def test_the_check_of_a_photo(supervisor, page, part):
    case = verified_case(supervisor, [portrait(1, 0)])
    photo = case.photos.get()
    assert_never_stuck(supervisor, reverse(page, args=[case.pk]), part, lambda: photos.record_check(photo))


@pytest.fixture
def finding(caseworker):
    Organisation.objects.create(pk=1, name="Support Desk", email="desk@support.test")
    return listed(new_case(caseworker), "https://board.test/1")[0]


@pytest.mark.parametrize(
    ("page", "part"), [("takedowns:panel", "#removal"), ("takedowns:notices", "#notices")]
)
def test_drafting_for_all_hosts(caseworker, finding, page, part, monkeypatch):
    monkeypatch.setattr(drafts, "new_reference", lambda: f"SAME-EACH-TIME-{Notice.objects.count()}")
    bulk_drafting.start(finding.case, actor=caseworker)
    url = reverse(page, args=[finding.case_id])
    assert_never_stuck(caseworker, url, part, lambda: drain("jobs.casework"))


def test_asking_the_registries(caseworker, finding, monkeypatch):
    monkeypatch.setattr(lookups, "_found", lambda _: [Suggestion("host", "board.test", "Hosting Ltd")])
    Policy.objects.create(pk=1, ask_registries=True)
    url = reverse("takedowns:whom", args=[drafted([finding], caseworker).pk])
    lookups.start(finding, actor=caseworker)
    assert_never_stuck(caseworker, url, "#registries", lambda: drain("jobs.casework"), listening="every")
