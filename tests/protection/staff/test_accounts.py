import io
from functools import partial

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse
from rest_framework.test import APIClient

from protection.audit.chain import Actor
from protection.core.refusals import Conflict, Forbidden, Refused
from protection.jobs.models import Job
from protection.staff import alerts, tokens
from protection.staff.administration import accounts
from protection.staff.api import bearer
from protection.staff.models import Staff, Token
from protection.staff.roles import Role
from tests.cases.builders import new_case
from tests.ledger import drain, race
from tests.staff import api_as, make_staff, portal_as

pytestmark = pytest.mark.django_db
STATUS = "/api/v1/status/"


def with_token(secret):
    return APIClient(headers={"Authorization": f"Bearer {secret}"})


def printed(*arguments):
    out = io.StringIO()
    call_command(*arguments, stdout=out)
    return out.getvalue().splitlines()


def test_add_staff_prints_a_link_and_then_the_token_alone(client):
    lines = printed("add_staff", "north", "--role", "caseworker", "--role", "auditor", "--token")
    assert with_token(lines[-1]).get(STATUS).json() == {"pending": 0, "dead": 0, "scanned": 0}
    assert "north" in client.get(lines[1]).text
    with pytest.raises(CommandError, match="already exists"):
        printed("add_staff", "NORTH", "--role", "admin")


def test_reset_staff_lets_a_sole_admin_back_in(client, admin):
    before = portal_as(admin)
    assert client.get(printed("reset_staff", admin.username)[-1]).status_code == 200
    assert before.get("/").status_code == 302
    with pytest.raises(CommandError, match="no account"):
        printed("reset_staff", "nobody")


@pytest.mark.parametrize("name", ["", " ", "a" * 151, "a\0b", "a\u202eb", "\udcff"])
def test_unusable_name_is_refused(name):
    with pytest.raises(Refused, match="bad_name"):
        accounts.create(name, [Role.ADMIN], actor=Actor.SYSTEM)


def test_admin_adds_an_account_and_gets_its_link(admin, client):
    shown = portal_as(admin).post(reverse("staff:add"), {"name": "<b>new", "roles": ["reviewer"]})
    assert "&lt;b&gt;new" in shown.text
    assert client.get(shown.context["link"]).context["invited"].roles == ["reviewer"]


def test_only_an_admin_changes_accounts(supervisor, caseworker):
    change = partial(accounts.change, roles=[Role.ADMIN], email="")
    for act in (accounts.disable, accounts.enable, accounts.reset, change):
        with pytest.raises(Forbidden):
            act(caseworker, actor=supervisor)


def test_last_admin_who_can_sign_in_stays_one(admin):
    accounts.create("invited", [Role.ADMIN], actor=admin)
    for act in (accounts.disable, accounts.reset, partial(accounts.change, roles=[Role.AUDITOR], email="")):
        with pytest.raises(Conflict):
            act(admin, actor=admin)
    accounts.disable(admin, actor=make_staff("admin"))


@pytest.mark.races
@pytest.mark.django_db(transaction=True)
def test_two_admins_cannot_disable_each_other_at_once(admin):
    other = make_staff("admin")
    race(lambda: accounts.disable(admin, actor=other), lambda: accounts.disable(other, actor=admin))
    assert len(Staff.with_role(Role.ADMIN)) == 1


def test_disabling_ends_sessions_and_tokens_for_good_and_hands_over_cases(admin, caseworker, supervisor):
    case = new_case(caseworker)
    sessions, script = [portal_as(caseworker), portal_as(caseworker)], api_as(caseworker)
    for session, step in zip(sessions, ["staff:disable", "staff:enable"], strict=True):
        portal_as(admin).post(reverse(step, args=[caseworker.pk]))
        assert (session.get("/").status_code, script.get(STATUS).status_code) == (302, 401)
    assert list(case.assignees.all()) == [supervisor]
    assert caseworker in Staff.with_role(Role.CASEWORKER)


def test_every_supervisor_is_told_when_an_admin_promotes_themselves(admin, settings, mailoutbox):
    first, second = make_staff("supervisor"), make_staff("supervisor")
    Staff.objects.filter(pk=first.pk).update(email="first@example.org")
    settings.EMAIL_HOST = "localhost"
    portal_as(admin).post(reverse("staff:edit", args=[admin.pk]), {"roles": ["admin", "supervisor"]})
    for supervisor in (first, second):
        assert f"{admin.username} became a supervisor" in portal_as(supervisor).get("/").text
    drain("jobs.casework")
    assert [mail.to for mail in mailoutbox] == [["first@example.org"]]
    assert admin.username not in mailoutbox[0].body

    seen = reverse("staff:acknowledge", args=[second.unread_promotions.get().pk])
    told = f"{admin.username} became a supervisor"
    portal_as(first).post(seen)
    assert told in portal_as(second).get("/").text
    assert told not in portal_as(second).post(seen, follow=True).text


def test_supervisors_are_told_when_a_caseworkers_sign_in_is_reset(admin, supervisor, caseworker):
    portal_as(admin).post(reverse("staff:reset", args=[caseworker.pk]))
    assert f"The sign-in of {caseworker.username} was reset" in portal_as(supervisor).get("/").text


def test_alert_does_nothing_without_a_mail_server(caseworker):
    caseworker.email = "someone@example.org"
    alerts.alert([caseworker], "urgent_intake")
    assert not Job.objects.exists()


def test_token_is_shown_once_stored_hashed_and_expires(caseworker):
    portal = portal_as(caseworker)
    secret = portal.post(reverse("staff:tokens"), {"label": "reports", "days": 7}).context["secret"]
    assert secret not in portal.get(reverse("staff:tokens")).text + repr(list(Token.objects.values()))
    assert with_token(secret).get(STATUS).status_code == 200
    Token.objects.update(expires_at="2020-01-01T00:00Z")
    assert with_token(secret).get(STATUS).status_code == 401


def test_token_is_revoked_only_by_its_owner_or_an_admin(caseworker, supervisor, admin):
    script = with_token(tokens.issue(caseworker, actor=caseworker))
    url = reverse("staff:revoke_token", args=[caseworker.tokens.get().pk])
    assert portal_as(supervisor).post(url).status_code == 403
    portal_as(admin).post(url)
    assert script.get(STATUS).status_code == 401


def test_api_allows_fifty_a_second_and_then_says_how_long_to_wait(caseworker, auditor, monkeypatch):
    requests, seconds = bearer.ACCOUNT_LIMIT
    assert requests / seconds > 50
    monkeypatch.setattr(bearer, "ACCOUNT_LIMIT", (2, 10))
    script = api_as(caseworker)
    *allowed, refused = (script.get(STATUS) for _ in range(3))
    assert [answer.status_code for answer in (*allowed, refused)] == [200, 200, 429]
    assert (refused["Retry-After"], sorted(refused.json())) == ("10", ["code", "detail"])
    assert api_as(auditor).get(STATUS).status_code == 200
