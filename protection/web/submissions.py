"""A form acts once, however often it is sent: by a double tap, a reload or Back.

Every form carries a random id, which `{% csrf_token %}` writes. The first request with that id and those
values acts. Any other waits for it, and is given the same answer, cookies and all. An answer may hold a
receipt code or a token, so it is encrypted under a key made from the form, which the server does not keep.
"""

import hashlib
import json
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

from django.conf import settings
from django.db import DatabaseError, transaction
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils import timezone, translation
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _

from protection.vault import cipher
from protection.web import errors
from protection.web.models import Submission

R = TypeVar("R", bound=HttpResponse)

FIELD = "submission"
LABEL = "submission.answer.1"
# Shorter than any idle session lasts, so that a deserted browser cannot bring a secret back.
ANSWER_KEPT = timedelta(minutes=10)
# Longer than any page stays open. Until then, sending it again does nothing.
REMEMBERED = timedelta(days=30)
WAIT_SECONDS = 90
POLL_SECONDS = 0.05
# Being led by way of one of these means that nothing has been done yet.
_DETOURS = ("account_login", "account_reauthenticate")
_KEPT_HEADERS = ("Content-Type", "Content-Language", "Location")


@dataclass(frozen=True)
class _Sent:
    key: str
    secret: bytes


def repeatable(response: R) -> R:
    """For an answer that must be worked out afresh each time, such as a picture that may since be stopped."""
    response.__dict__["repeatable"] = True
    return response


def _digest(file: Any) -> str:
    digest = hashlib.sha256(file.read()).hexdigest()
    file.seek(0)
    return digest


def _sent(request: HttpRequest) -> _Sent | None:
    # A part of a page is not reloaded or gone back to, and htmx drops a second click by itself.
    if (
        request.method != "POST"
        or request.path.startswith(errors.API_PREFIX)
        or "HX-Request" in request.headers
    ):
        return None
    if not request.POST.get(FIELD):
        return None
    files = [(name, _digest(file)) for name, listed in request.FILES.lists() for file in listed]
    whole = json.dumps([request.get_full_path(), sorted(request.POST.lists()), files]).encode()
    digest = hashlib.sha512(whole).digest()
    return _Sent(digest[:32].hex(), digest[32:])


@transaction.atomic
def _claim(sent: _Sent) -> tuple[Submission, bool]:
    now = timezone.now()
    Submission.objects.filter(at__lt=now - REMEMBERED).delete()
    Submission.objects.filter(at__lt=now - ANSWER_KEPT, answer__isnull=False).update(answer=None)
    return Submission.objects.get_or_create(key=sent.key)


def _has_acted(response: HttpResponse) -> bool:
    """A refusal, an error or a download leaves the form free to be sent again."""
    if 300 <= response.status_code < 400:
        return not response.get("Location", "").startswith(
            tuple(f"{reverse(name)}?next=" for name in _DETOURS)
        )
    is_page = response.get("Content-Type", "").startswith("text/html")
    return response.status_code == 200 and is_page and not getattr(response, "repeatable", False)


def _visit(request: HttpRequest) -> str:
    return request.COOKIES.get(settings.SESSION_COOKIE_NAME, "")


def _packed(request: HttpRequest, response: HttpResponse) -> bytes:
    given = response.cookies.get(settings.SESSION_COOKIE_NAME)
    answer = {
        "visits": [_visit(request), *([given.value] if given else [])],
        "status": response.status_code,
        "headers": {name: response[name] for name in _KEPT_HEADERS if name in response},
        "cookies": {name: [cookie.value, dict(cookie)] for name, cookie in response.cookies.items()},
        "body": response.text,
    }
    return json.dumps(answer).encode()


def _again(request: HttpRequest, sent: _Sent, first: Submission) -> HttpResponse:
    answer = json.loads(cipher.unseal(sent.secret, bytes(first.answer), LABEL)) if first.answer else None
    # Whoever has signed out, or left quickly, must not be able to bring the page back.
    if answer is None or _visit(request) not in answer["visits"]:
        with translation.override(translation.get_language_from_request(request)):
            done = _("This form has already been sent, so nothing was done again.")
            unknown = _(
                "This form was sent before, and may still be at work. Check the result before repeating it."
            )
            return errors.respond(request, 409, "already_sent", done if first.finished else unknown)
    response = HttpResponse(answer["body"], status=answer["status"], headers=answer["headers"])
    for name, (value, attributes) in answer["cookies"].items():
        response.cookies[name] = value
        response.cookies[name].update(attributes)
    return response


class Once(MiddlewareMixin):
    """It stands outside the session's middleware, so that a waiting request finds the session saved."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        if not (sent := _sent(request)):
            return None
        deadline = time.monotonic() + WAIT_SECONDS
        # If the database is full or away, the page itself says so better.
        with suppress(DatabaseError):
            while True:
                first, is_first = _claim(sent)
                if is_first:
                    request.__dict__["_submission"] = sent
                    return None
                if first.finished or time.monotonic() > deadline:
                    return _again(request, sent, first)
                while (
                    time.monotonic() < deadline
                    and Submission.objects.filter(key=sent.key, finished=False).exists()
                ):
                    time.sleep(POLL_SECONDS)
        return None

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if sent := getattr(request, "_submission", None):
            row = Submission.objects.filter(key=sent.key)
            with suppress(DatabaseError):
                if _has_acted(response):
                    answer = cipher.seal(sent.secret, _packed(request, response), LABEL)
                    row.update(finished=True, at=timezone.now(), answer=answer)
                else:
                    row.delete()
        return response
