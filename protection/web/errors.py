"""Error pages, and their JSON form under the API."""

import sys

from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _

from protection.core import buckets
from protection.core.refusals import Conflict, Refused
from protection.jobs import disk_space

API_PREFIX = "/api/"
CLIENT_PREFIXES = ("/intake/", "/status/")
DEADLOCK = "40P01"


def respond(request: HttpRequest, status: int, code: str, detail: str) -> HttpResponse:
    if request.path.startswith(API_PREFIX):
        return JsonResponse({"code": code, "detail": detail}, status=status)
    template = "client/error.html" if request.path.startswith(CLIENT_PREFIXES) else "error.html"
    if status >= 500 or not hasattr(request, "user"):
        # The usual frame reads the database and the session, which may be what failed.
        return HttpResponse(render_to_string(template, {"detail": detail}), status=status)
    return render(request, template, {"detail": detail}, status=status)


def as_refusal(error: Exception) -> Refused | None:
    """PostgreSQL undoes one of two actions that wait for each other, such as stops that span two cases."""
    if isinstance(error, OperationalError) and getattr(error.__cause__, "sqlstate", "") == DEADLOCK:
        return Conflict(
            "try_again", _("A colleague acted at the same moment, so this was not done. Try again.")
        )
    return error if isinstance(error, Refused) else None


class RefusalPage(MiddlewareMixin):
    """Shows a refusal that no form caught."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, buckets.BucketUnavailable):
            detail = _("Stored files cannot be reached just now. Please try again in a few minutes.")
            return respond(request, 503, "files_unavailable", detail)
        refusal = as_refusal(error)
        return respond(request, refusal.status, refusal.code, refusal.detail) if refusal else None


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return respond(request, 400, "bad_request", _("The request could not be read, or was too large."))


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return respond(request, 403, "permission_denied", _("Your role does not open this page."))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return respond(
        request, 404, "not_found", _("There is nothing at this address, or it is not yours to see.")
    )


def _no_room(request: HttpRequest) -> HttpResponse:
    if request.path.startswith(CLIENT_PREFIXES):
        detail = _(
            "We cannot save anything just now, so your last step was not kept. This is our fault, not yours. "
            "Please try again later, or contact us another way. If you are in danger, call the police."
        )
    else:
        detail = _("The server’s disk is full, so this was not done. Try again once space has been freed.")
    answer = respond(request, 503, "disk_full", detail)
    answer["Retry-After"] = "300"
    return answer


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls it while it handles the error, be that a view's or a middleware's."""
    if disk_space.explains(sys.exception()):
        return _no_room(request)
    return respond(request, 500, "server_error", _("Something went wrong on our side. Please try again."))


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    detail = _("This form has expired, or cookies are blocked. Go back, reload the page and try again.")
    return respond(request, 403, "form_expired", detail)
