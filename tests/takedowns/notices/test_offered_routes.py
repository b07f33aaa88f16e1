"""A draft is offered the few routes that fit its recipient."""

import pytest
from django.urls import reverse
from selectolax.lexbor import LexborHTMLParser

from takedowns.models import Notice, Recipient, RecipientKind
from takedowns.notices import suggestions
from takedowns.routes import ROUTES, scopes
from tests.staff import portal_as
from tests.takedowns.builders import drafted, listed, recipient
from tests.whole.forms import main_form

JAPANESE = "jp_private_image jp_platform jp_av"


def offered(to=None, **facts):
    notice = Notice(**{"route": "general", "language": "en", "host": "board.test"} | facts)
    notice.recipient = None if to is None else Recipient(**{"name": "Board"} | to)
    return " ".join(suggestions.offered(notice))


@pytest.mark.parametrize(
    ("to", "routes"),
    [
        ({"country": "US"}, "take_it_down dmca"),
        ({"country": "DE"}, "dsa gdpr"),
        ({"country": "GB"}, "uk_osa"),
        ({"country": "JP"}, JAPANESE),
        ({"country": "RU"}, ""),
        ({}, "take_it_down dmca"),
        ({"country": "RU", "language": "ja"}, JAPANESE),
        ({"country": "US", "designated": True}, "take_it_down dmca jp_platform"),
        ({"country": "RU", "route": "dsa"}, "dsa"),
        ({"kind": "host", "country": "US"}, "dmca"),
        ({"kind": "host", "country": "NL"}, "dsa"),
        ({"kind": "cdn", "country": "US", "name": "Cloudflare, Inc."}, "dmca cloudflare"),
        ({"kind": "cdn", "country": "SI"}, ""),
        ({"kind": "registrar", "country": "US"}, ""),
        ({"kind": "search", "country": "US", "name": "Google"}, "dmca google"),
        ({"kind": "regulator", "country": "AU"}, "esafety"),
        ({"kind": "regulator", "country": "JP"}, ""),
        ({"kind": "lawyer", "language": "ja"}, ""),
    ],
)
def test_a_recipient_is_offered_the_plain_request_and_what_binds_it(to, routes):
    assert offered(to) == f"general {routes}".strip()


def test_without_a_recipient_the_step_and_the_host_name_decide():
    assert offered(host="board.jp") == f"general {JAPANESE}"
    assert offered(host="board.tv") == "general take_it_down dmca"
    assert offered(step="search") == "general dmca google bing"
    assert offered(step="registrar") == "general"


def test_the_present_route_is_always_offered():
    assert all(route in offered({"kind": "lawyer"}, route=route).split() for route in ROUTES)


def test_every_route_has_a_scope_of_real_kinds_of_recipient():
    assert list(scopes.SCOPES) == list(ROUTES)
    assert {kind for scope in scopes.SCOPES.values() for kind in scope.kinds} <= set(RecipientKind.values)


def test_any_other_route_is_folded_away_and_can_still_be_chosen(api, case, caseworker):
    notice = drafted(
        listed(case, "https://board.test/1"), caseworker, recipient=recipient(caseworker, country="GB")
    )
    portal, address = portal_as(caseworker), reverse("takedowns:notice", args=[notice.pk])

    def in_view():
        tree = LexborHTMLParser(portal.get(address).text)
        every, folded = (
            [box.attributes["value"] for box in tree.css(f"{at} [name=route]")] for at in ("form", "details")
        )
        assert sorted(every) == sorted(ROUTES)
        return [route for route in every if route not in folded]

    assert in_view() == ["general", "uk_osa"]
    main_form(portal, address).send(portal, route="dsa")
    assert in_view() == ["general", "dsa", "uk_osa"]
    changed = api.patch(
        f"/api/v1/notices/{notice.pk}/", {"route": "esafety"}, content_type="application/json"
    )
    assert changed.json()["route"] == "esafety"
