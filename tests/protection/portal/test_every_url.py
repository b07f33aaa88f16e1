"""Walks every URL with every role and with none. portal/test_live_socket.py does so for the socket.

A new URL needs nothing here: `@allow(…)` on a page, or `roles` on an API view, is its rule.
"""

import re
import uuid
from dataclasses import dataclass

import pytest
from django.http import HttpResponse
from django.test import Client
from django.urls import URLResolver, get_resolver, include, path, resolve
from django.urls.converters import IntConverter, UUIDConverter

from protection.portal import sockets
from protection.staff.roles import Role
from protection.staff.signin import access_control, assurance
from protection.web import errors
from tests.staff import api_as, make_staff, portal_as

pytestmark = [pytest.mark.django_db, pytest.mark.repeat]

# Adding to these opens a page to the world, or to somebody who has shown only a password.
PUBLIC = {
    "account_login",
    "account_logout",
    "mfa_authenticate",
    "staff:welcome",
    "set_language",
    "api:schema",
    "healthz",
    "readyz",
    "metrics",
}
CLIENT_PATHS = ("/intake/", "/status/")
BEFORE_SECOND_FACTOR = {
    "staff:second_factor",
    "mfa_activate_totp",
    "mfa_add_webauthn",
    "account_reauthenticate",
}
# Exports and erasure ask for the password again.
SENSITIVE = re.compile("export|erase")


@dataclass(frozen=True)
class Route:
    name: str
    url: str
    view: object

    @property
    def is_api(self):
        return access_control.checks_its_token(self.view)

    @property
    def is_public(self):
        return access_control.is_public(self.name)


def example(pattern):
    def value(match):
        converter = pattern.converters[match[1]]
        if isinstance(converter, UUIDConverter | IntConverter):
            return "1" if isinstance(converter, IntConverter) else str(uuid.UUID(int=1))
        return re.search(r"\w+", converter.regex)[0] if "|" in converter.regex else "txt"

    return re.sub(r"<(?:\w+:)?(\w+)>", value, str(pattern))


def walk(patterns, prefix="/", namespace=""):
    for entry in patterns:
        url = prefix + example(entry.pattern)
        if isinstance(entry, URLResolver):
            yield from walk(entry.url_patterns, url, f"{entry.namespace}:" if entry.namespace else namespace)
        else:
            yield Route(f"{namespace}{entry.name}", url, entry.callback)


@pytest.fixture(scope="module")
def routes():
    found = list(walk(get_resolver().url_patterns))
    assert [route for route in found if resolve(route.url).func is not route.view] == []
    return found


@pytest.fixture
def pages(routes):
    return [route for route in routes if not route.is_api and not route.is_public]


@pytest.fixture
def calls(routes):
    classes = [(route, route.view.cls) for route in routes if route.is_api]
    return [
        (route.url, method.upper(), view.roles.get(method.upper()))
        for route, view in classes
        for method in view.http_method_names
        if hasattr(view, method)
    ]


def test_every_url_states_its_rule(routes, pages, calls):
    assert [page.name for page in pages if not getattr(page.view, "roles", ())] == []
    assert [call for call in calls if not call[2]] == []
    assert {
        route.name for route in routes if route.is_public and not route.url.startswith(CLIENT_PATHS)
    } == PUBLIC
    assert [page.name for page in pages if page.url.startswith(CLIENT_PATHS)] == []
    assert {page.name for page in pages if page.view.enrolling} == BEFORE_SECOND_FACTOR
    assert [page.name for page in pages if SENSITIVE.search(page.name) and not page.view.fresh] == []
    assert [str(route.pattern) for route in sockets.socket_urlpatterns] == ["live/", ""]


def test_nothing_opens_without_a_whole_sign_in(pages, calls):
    everything = make_staff(*Role.values)
    half = portal_as(everything)
    session = half.session
    del session[assurance.SECOND_FACTOR]
    session.save()
    script, browser, nobody = api_as(everything), portal_as(everything), Client()
    for page in pages:
        for answer in (nobody.post(page.url), script.get(page.url)):
            assert answer["Location"].startswith("/accounts/login/"), page
        if page.name not in BEFORE_SECOND_FACTOR:
            assert half.post(page.url)["Location"] == "/accounts/second-factor/", page
    for url, method, _roles in calls:
        assert {client.generic(method, url).status_code for client in (nobody, browser)} == {401}, url


@pytest.mark.parametrize("role", Role.values)
def test_each_role_opens_only_what_states_it(role, pages, calls, monkeypatch):
    # Drawing a thousand error pages would take most of the time.
    monkeypatch.setattr(errors, "render", lambda *_, status: HttpResponse(status=status))
    staff = make_staff(role)
    browser, script = portal_as(staff), api_as(staff)
    for page in pages:
        answer = browser.get(page.url)
        if staff.has_role(*page.view.roles):
            assert answer.status_code in (200, 204, 302, 400, 404, 405, 409), page
        else:
            assert answer.status_code == 403, page
            # The guard takes no notice of the method, so the role with the fewest pages stands for all.
            assert role != Role.AUDITOR or browser.post(page.url).status_code == 403, page
        assert answer["Cache-Control"] == "no-store", page
    for url, method, roles in calls:
        status = script.generic(method, url).status_code
        assert status < 500 and (status == 403) != staff.has_role(*roles), (method, url)


def test_public_pages_open_for_nobody_in_particular(routes, client):
    for route in routes:
        if route.is_public:
            answer = client.get(route.url)
            expected = (401,) if route.name == "metrics" else (200, 302, 404, 405)
            assert answer.status_code in expected, route
            assert answer["Cache-Control"] == "no-store", route


def test_no_case_page_is_for_an_admin_an_auditor_or_a_reviewer(pages, calls):
    stated = [(page.url, page.view.roles) for page in pages] + [(url, roles) for url, _method, roles in calls]
    about_a_case = [(url, set(roles)) for url, roles in stated if f"/cases/{uuid.UUID(int=1)}" in url]
    assert [url for url, roles in about_a_case if not roles <= {Role.CASEWORKER, Role.SUPERVISOR}] == []


def forgotten(request):
    raise AssertionError("a view with no rule was opened")


def test_view_that_states_no_rule_opens_for_nobody(settings):
    extra = [
        path("forgotten/", forgotten),
        path("api/v1/", include(([path("forgotten/", forgotten)], "api"))),
    ]
    settings.ROOT_URLCONF = type("Urls", (), {"urlpatterns": [*get_resolver().url_patterns, *extra]})
    browser = portal_as(make_staff(*Role.values))
    assert {browser.get(url).status_code for url in ("/forgotten/", "/api/v1/forgotten/")} == {403}
