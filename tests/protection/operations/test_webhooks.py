import base64
import hashlib
import hmac
import json
import time
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.utils import timezone

from cases.casework import lifecycle
from protection.audit import chain as audit
from protection.audit.chain import Actor
from protection.core.refusals import Forbidden
from protection.jobs import streams
from protection.operations.models import Delivery, Webhook
from protection.operations.webhooks import deliveries, subscriptions
from tests.cases.builders import new_case
from tests.ledger import drain
from tests.sites import Reply, Site, redirect
from tests.staff import portal_as

pytestmark = pytest.mark.django_db
PAGE = "/settings/webhooks/"


@pytest.fixture
def receiver():
    with Site({"/hook": Reply(status=204)}) as site:
        yield site


@pytest.fixture
def webhook(receiver, admin):
    return subscriptions.add(receiver.url("/hook?key=hidden"), ["case.withdrawn", "case.erased"], actor=admin)


def deliver():
    Webhook.objects.update(due_at=timezone.now())
    drain(subscriptions.STREAM)


def test_an_event_arrives_signed_and_holds_only_ids(webhook, receiver, caseworker):
    case = new_case(caseworker, name="A name that must stay here")
    lifecycle.withdraw(case, actor=caseworker)
    drain(subscriptions.STREAM)
    (request,) = receiver.requests
    event_id, at = request.headers["webhook-id"], request.headers["webhook-timestamp"]
    key = base64.b64decode(webhook.secret.removeprefix("whsec_"))
    signature = hmac.new(key, f"{event_id}.{at}.".encode() + request.body, hashlib.sha256).digest()
    assert request.headers["webhook-signature"] == "v1," + base64.b64encode(signature).decode()
    assert abs(int(at) - time.time()) < 300
    payload = json.loads(request.body)
    assert payload.pop("timestamp").endswith("+00:00")
    assert payload["data"].pop("subject_id") in (None, str(case.pk))
    assert payload == {
        "version": 1,
        "id": event_id,
        "type": "case.withdrawn",
        "data": {"case_id": str(case.pk)},
    }


def test_an_action_that_is_undone_is_not_announced(webhook):
    with pytest.raises(ZeroDivisionError), transaction.atomic():
        audit.record("case.erased", actor=Actor.SYSTEM)
        assert Delivery.objects.count() == 1
        raise ZeroDivisionError
    assert not Delivery.objects.exists()


def test_events_are_retried_in_order_until_they_are_accepted(webhook, receiver, admin):
    receiver.routes["/hook"] = Reply(status=500)
    subscriptions.announce("case.withdrawn")
    subscriptions.announce("case.erased")
    for _ in range(10):
        deliver()
    assert Webhook.objects.get().due_at > timezone.now() + timedelta(minutes=59)
    assert streams.pending_count() == 0
    assert "status 500" in portal_as(admin).get(PAGE).text
    Webhook.objects.update(attempts=deliveries.MAX_ATTEMPTS - 1)
    deliver()
    receiver.routes["/hook"] = Reply(status=200)
    deliver()
    *tries, last = receiver.requests
    assert len({(request.headers["webhook-id"], request.body) for request in tries}) == 1
    assert [json.loads(request.body)["type"] for request in (tries[-1], last)] == [
        "case.withdrawn",
        "case.erased",
    ]
    assert (Delivery.objects.count(), Webhook.objects.get().problem) == (0, "")


def test_a_failing_receiver_does_not_hold_up_another(webhook, receiver, admin):
    receiver.routes |= {"/hook": redirect("/moved"), "/other": Reply()}
    subscriptions.add(receiver.url("/other"), ["case.erased"], actor=admin)
    subscriptions.announce("case.erased")
    deliver()
    assert sorted(request.path for request in receiver.requests) == ["/hook", "/other"]
    assert Delivery.objects.get().webhook.problem == "http_302"


def test_a_private_address_is_not_called_unless_the_operator_allows_it(webhook, receiver, settings):
    settings.ALLOWED_NETWORKS = []
    subscriptions.announce("case.erased")
    deliver()
    assert (receiver.requests, Webhook.objects.get().problem) == ([], "forbidden_address")


def test_the_address_and_the_secret_are_stored_encrypted(webhook):
    with connection.cursor() as cursor:
        cursor.execute("SELECT url, secret FROM operations_webhook")
        stored = b"".join(map(bytes, cursor.fetchone()))
    assert b"hidden" not in stored and webhook.secret.encode() not in stored


def test_an_admin_adds_tests_and_removes_one_and_sees_its_secret_once(receiver, admin, supervisor):
    browser, url = portal_as(admin), receiver.url("/hook?key=hidden")
    answer = browser.post(PAGE, {"url": url, "events": ["candidate.found"]})
    webhook = Webhook.objects.get()
    assert webhook.secret in answer.text
    later = browser.post(f"{PAGE}{webhook.pk}/test/", follow=True).text
    assert webhook.secret not in later and "key=hidden" not in later
    drain(subscriptions.STREAM)
    assert [json.loads(request.body)["type"] for request in receiver.requests] == ["webhook.test"]
    subscriptions.announce("candidate.found")
    with pytest.raises(Forbidden):
        subscriptions.remove(webhook, actor=supervisor)
    browser.post(f"{PAGE}{webhook.pk}/remove/")
    assert not Webhook.objects.exists() and not Delivery.objects.exists()


@pytest.mark.parametrize(
    "fields",
    [
        {"url": "file:///hook"},
        {"url": "https://name:word@hooks.invalid/"},
        {"url": "https://hooks.invalid/" + "a" * 9000},
        {"url": "https://hooks.invalid/\0"},
        {"events": []},
        {"events": ["case.read"]},
    ],
)
def test_a_bad_address_or_choice_is_refused_beside_its_field(admin, fields):
    answer = portal_as(admin).post(
        PAGE, {"url": "https://hooks.invalid/", "events": ["case.erased"]} | fields
    )
    assert list(answer.context["form"].errors) == list(fields)
    assert not Webhook.objects.exists()
