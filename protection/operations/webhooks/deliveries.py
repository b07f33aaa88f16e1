"""Signs each webhook's waiting events and posts them in order, until they are accepted."""

import base64
import hmac
import time

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from protection import net
from protection.jobs.streams import Batch
from protection.operations.models import Delivery, Webhook
from protection.operations.webhooks.subscriptions import SECRET_PREFIX

LIMITS = net.Limits(seconds=15, patience=10)
# Then the worker is left to other casework.
TURN_SECONDS = 10
# The wait grows to an hour, so these last for years. After them it starts over.
MAX_ATTEMPTS = 30_000


def waiting() -> QuerySet[Webhook]:
    return Webhook.objects.filter(Exists(Delivery.objects.filter(webhook=OuterRef("pk"))))


def start_over(webhook: Webhook, _reason: str) -> None:
    Webhook.objects.filter(pk=webhook.pk).update(due_at=timezone.now())


def _headers(webhook: Webhook, delivery: Delivery) -> dict[str, str]:
    key, now = base64.b64decode(webhook.secret.removeprefix(SECRET_PREFIX)), int(time.time())
    signature = hmac.digest(key, f"{delivery.event_id}.{now}.{delivery.body}".encode(), "sha256")
    return {
        "Content-Type": "application/json",
        "Webhook-Id": str(delivery.event_id),
        "Webhook-Timestamp": str(now),
        "Webhook-Signature": f"v1,{base64.b64encode(signature).decode()}",
    }


def _post(webhook: Webhook, delivery: Delivery) -> str:
    """The code of what went wrong, or nothing. The answer's body is not read."""
    body, headers = delivery.body.encode(), _headers(webhook, delivery)
    try:
        with net.client().stream(
            webhook.url, method="POST", body=body, headers=headers, limits=LIMITS
        ) as reply:
            return "" if 200 <= reply.status < 300 else f"http_{reply.status}"
    except net.FetchError as error:
        return error.reason


def work(batch: Batch[Webhook]) -> None:
    (webhook,) = batch.rows
    row, until, problem = Webhook.objects.filter(pk=webhook.pk), time.monotonic() + TURN_SECONDS, ""
    while time.monotonic() < until and (delivery := webhook.deliveries.order_by("pk").first()):
        if problem := _post(webhook, delivery):
            break
        with batch.commit():
            delivery.delete()
            row.update(delivered_at=timezone.now(), problem="", attempts=1)
        webhook.attempts = 1
    with batch.commit() as held:
        if problem:
            row.update(problem=problem)
            batch.retry(held, problem)
        else:
            batch.finish(held, due_at=timezone.now())
