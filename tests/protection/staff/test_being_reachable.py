"""Somebody can always open a case, and mail about trouble arrives."""

from functools import partial

import pytest

from protection.core.refusals import Conflict
from protection.operations import incidents
from protection.organisation.models import Organisation
from protection.staff import alerts
from protection.staff.administration import accounts, invitations
from protection.staff.models import Staff
from protection.staff.roles import Role
from tests.cases.builders import new_case
from tests.ledger import drain
from tests.staff import PASSWORD, make_staff, portal_as

pytestmark = pytest.mark.django_db


def test_the_only_supervisor_stays_one_while_there_are_cases(admin, supervisor):
    case = new_case(supervisor)
    for act in (accounts.disable, partial(accounts.change, roles=[Role.CASEWORKER], email="")):
        with pytest.raises(Conflict, match="last_supervisor"):
            act(supervisor, actor=admin)
    accounts.reset(supervisor, actor=admin)
    successor = make_staff("supervisor")
    accounts.disable(supervisor, actor=admin)
    assert list(case.assignees.all()) == [successor]


def test_cases_that_nobody_can_open_are_a_warning(admin, caseworker):
    def is_warned():
        incidents.watch()
        return "nobody can open" in portal_as(admin).get("/").text

    new_case(caseworker)
    assert not is_warned()
    accounts.disable(caseworker, actor=admin)
    assert is_warned()
    make_staff("supervisor")
    assert not is_warned()


def test_an_alert_never_borrows_its_recipients_address(admin, settings, mailoutbox):
    def sender():
        alerts.alert(Staff.objects.all(), "disk_low")
        drain("jobs.casework")
        return mailoutbox[-1].from_email

    Staff.objects.update(email="admin@home.invalid")
    settings.EMAIL_HOST, settings.PUBLIC_URL = "mail.invalid", "https://help.support.test"
    assert sender() == "protection@help.support.test"
    Organisation.objects.create(pk=1, email="desk@support.test")
    assert sender() == "desk@support.test"
    settings.DEFAULT_FROM_EMAIL = "alerts@support.test"
    assert sender() == "alerts@support.test"


@pytest.mark.parametrize("is_first", [True, False])
def test_a_new_admin_is_asked_for_an_address(client, is_first):
    invited = None if is_first else accounts.create("north", [Role.ADMIN], actor=make_staff("admin"))
    link = invitations.issue(invited)
    assert 'name="email"' in client.get(link).text
    client.post(
        link, {"name": "north", "email": "north@support.test", "password": PASSWORD, "again": PASSWORD}
    )
    assert Staff.objects.get(username="north").email == "north@support.test"


def test_the_checklist_asks_for_an_address_once_mail_is_on(admin, settings):
    for host in ("", "mail.invalid"):
        settings.EMAIL_HOST = host
        assert ("Give an admin’s mail address" in portal_as(admin).get("/").text) == bool(host)
