"""What monitoring asks. None of it needs a sign-in."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_safe

from protection.operations import readiness


@require_safe
def alive(request: HttpRequest) -> HttpResponse:
    """It touches no service, so that a supervisor does not restart the server for the database's fault."""
    return JsonResponse({"status": "ok"})


@require_safe
def ready(request: HttpRequest) -> HttpResponse:
    answers = readiness.answering()
    well = all(answers.values())
    return JsonResponse({"status": "ok" if well else "unavailable", **answers}, status=200 if well else 503)
