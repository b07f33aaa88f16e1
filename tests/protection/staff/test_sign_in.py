import re
import time

import pytest
from allauth.mfa.models import Authenticator
from allauth.mfa.totp.internal import auth as totp
from django.contrib.sessions.models import Session
from django.test import Client
from django.urls import reverse

from protection.audit.models import Entry
from protection.staff.administration import first_run, invitations
from protection.staff.models import Invitation, Staff
from protection.staff.signin import assurance
from tests.staff import PASSWORD, make_staff, portal_as

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.repeat]


def code_for(secret):
    return totp.format_hotp_value(totp.hotp_value(secret, int(time.time()) // 30))


def give_password(staff, password=PASSWORD, **extra):
    client = Client()
    form = {"login": staff.username, "password": password}
    return client, client.post(reverse("account_login"), form, follow=True, **extra)


def enrol(client):
    """Returns the app's secret and the recovery codes."""
    secret = client.get(reverse("mfa_activate_totp")).context["form"].secret
    shown = client.post(reverse("mfa_activate_totp"), {"code": code_for(secret)}, follow=True)
    return secret, shown.context["unused_codes"]


def lands_on(client, url="/"):
    return client.get(url, follow=True).resolver_match.view_name


def age(client, key, minutes):
    session = client.session
    session[key] -= minutes * 60
    session.save()


def test_password_alone_opens_nothing_but_the_second_factor_set_up(supervisor):
    client, _ = give_password(supervisor)
    assert lands_on(client) == lands_on(client, reverse("staff:tokens")) == "staff:second_factor"
    enrol(client)
    assert lands_on(client) == "portal:today"


def test_code_is_needed_at_each_sign_in_and_works_once(supervisor):
    secret, _ = enrol(give_password(supervisor)[0])
    code = code_for(secret)
    full_width = f"{code[:3]} {code[3:]}".translate({ord(d): 0xFF10 + int(d) for d in "0123456789"})
    for typed, page in [
        ("000000", "mfa_authenticate"),
        (full_width, "portal:today"),
        (code, "mfa_authenticate"),
    ]:
        client, asked = give_password(supervisor)
        assert asked.resolver_match.view_name == "mfa_authenticate"
        client.post(reverse("mfa_authenticate"), {"code": typed})
        assert lands_on(client) == page
    actions = set(Entry.objects.values_list("action", flat=True))
    assert {"staff.signed_in", "staff.factor_added", "staff.wrong_factor"} <= actions


def test_recovery_code_works_once_and_is_shown_once(supervisor):
    first = give_password(supervisor)[0]
    _, codes = enrol(first)
    assert codes[0] not in first.get(reverse("mfa_view_recovery_codes")).text
    for page in ("portal:today", "mfa_authenticate"):
        client, _ = give_password(supervisor)
        client.post(reverse("mfa_authenticate"), {"code": codes[0]})
        assert lands_on(client) == page


def test_password_only_session_cannot_add_a_factor_once_the_owner_has_one(supervisor):
    other, _ = give_password(supervisor)
    enrol(give_password(supervisor)[0])
    assert lands_on(other, reverse("mfa_add_webauthn")) == "account_login"


def test_last_second_factor_cannot_be_removed(supervisor):
    client, _ = give_password(supervisor)
    enrol(client)
    assert "only second factor" in client.post(reverse("mfa_deactivate_totp")).text
    assert Authenticator.objects.filter(type="totp").update(type="webauthn") == 1
    passkey = Authenticator.objects.get(type="webauthn")
    assert client.post(reverse("mfa_remove_webauthn", args=[passkey.pk])).status_code == 409


def test_database_holds_no_factor_secret_and_no_session_cookie(supervisor):
    client, _ = give_password(supervisor)
    secret, codes = enrol(client)
    stored = repr([*Authenticator.objects.values(), *Session.objects.values()])
    assert not any(text in stored for text in [secret, *codes, client.session.session_key])
    assert Session.objects.get().get_decoded() == {}, "a stock store must not be able to read it"


def test_guessing_a_password_stops_whatever_address_or_host_is_claimed(supervisor):
    for number in range(5):
        give_password(
            supervisor, "wrong", REMOTE_ADDR=f"192.0.2.{number}", HTTP_HOST=f"localhost:{number + 1}"
        )
    client, refused = give_password(supervisor)
    assert "too many wrong tries" in refused.text
    assert lands_on(client) == "account_login"
    assert Entry.objects.filter(action="staff.wrong_password", subject=supervisor.pk).count() == 5


def test_disabled_account_cannot_sign_in(supervisor):
    Staff.objects.update(is_active=False)
    client, refused = give_password(supervisor)
    assert "disabled" in refused.text
    assert lands_on(client) == "account_login"


@pytest.mark.parametrize("path", ["signup/", "password/reset/", "login/code/", "email/"])
def test_there_is_no_sign_up_and_no_reset_by_mail(client, path):
    assert client.get(f"/accounts/{path}").status_code == 404


def test_demo_asks_for_no_second_factor(supervisor, settings):
    settings.PRACTICE = True
    assert lands_on(give_password(supervisor)[0]) == "portal:today"


@pytest.mark.parametrize(
    ("headers", "page"),
    [
        ({}, "portal:today"),
        ({"HX-Request": "true"}, "account_login"),
        ({"Sec-Fetch-Dest": "image"}, "account_login"),
    ],
)
def test_idle_session_ends_unless_a_person_was_active(supervisor, headers, page):
    client = portal_as(supervisor)
    age(client, assurance.SEEN_AT, 20)
    assert client.get("/", headers=headers).status_code == 200
    age(client, assurance.SEEN_AT, 20)
    assert lands_on(client) == page


def test_sensitive_page_asks_for_the_password_again(auditor):
    client, url = portal_as(auditor), reverse("staff:tokens") + "?page=1"
    age(client, assurance.PASSWORD_AT, 6)
    asking = client.get(url).url
    assert "not right" in client.post(asking, {"password": "wrong"}).text
    assert client.post(asking, {"password": PASSWORD}).url == url
    assert client.get(url).status_code == 200


def test_form_that_opened_in_time_can_be_sent_but_not_much_later(admin):
    client, form = portal_as(admin), {"label": "script", "days": 1}
    age(client, assurance.PASSWORD_AT, 10)
    assert client.post(reverse("staff:tokens"), form).status_code == 200
    age(client, assurance.PASSWORD_AT, 10)
    assert client.post(reverse("staff:tokens"), form).url.startswith(reverse("account_reauthenticate"))
    assert admin.tokens.count() == 1


def test_changing_the_password_ends_other_sessions(supervisor):
    here, elsewhere, new = portal_as(supervisor), portal_as(supervisor), "quite another long phrase"
    here.post(
        reverse("account_change_password"), {"oldpassword": PASSWORD, "password1": new, "password2": new}
    )
    assert (lands_on(here), lands_on(elsewhere)) == ("portal:today", "account_login")


def test_first_admin_link_works_once(client):
    link = re.search(r"http://localhost:1(\S+)", first_run.announcement("http://localhost:1"))[1]
    assert client.get(link).status_code == 200
    form = {"name": "ａｄｍｉｎ　１", "password": PASSWORD, "again": PASSWORD}
    assert client.post(link, form, follow=True).resolver_match.view_name == "staff:second_factor"
    enrol(client)
    assert [(staff.username, staff.roles) for staff in Staff.objects.all()] == [("admin 1", ["admin"])]
    assert Client().post(link, form | {"name": "other"}).status_code == 404
    assert first_run.announcement("http://localhost:1") is None


def test_link_ends_when_it_expires_is_replaced_or_is_no_longer_needed(client, caseworker):
    replaced, expired, first = (invitations.issue(one) for one in (caseworker, caseworker, None))
    Invitation.objects.filter(staff=caseworker).update(expires_at="2020-01-01T00:00Z")
    make_staff("admin")
    assert {client.get(link).status_code for link in (replaced, expired, first)} == {404}


@pytest.mark.parametrize("weak", ["short one", "123456789012345", "password1234", "caseworker-north1"])
def test_weak_password_is_refused_and_the_link_still_works(client, weak):
    link = invitations.issue(make_staff("caseworker", name="caseworker-north"))
    assert list(client.post(link, {"password": weak, "again": weak}).context["form"].errors) == ["password"]
    assert client.get(link).status_code == 200
