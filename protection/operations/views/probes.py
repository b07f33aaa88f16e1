"""What monitoring asks. None of it uses a sign-in."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe

from protection.operations import metrics, readiness


@require_safe
def alive(request: HttpRequest) -> HttpResponse:
    """It touches no service, so that a supervisor does not restart the server for the database's fault."""
    return JsonResponse({"status": "ok"})


@require_safe
def ready(request: HttpRequest) -> HttpResponse:
    answers = readiness.answering()
    well = all(answers.values())
    return JsonResponse({"status": "ok" if well else "unavailable", **answers}, status=200 if well else 503)


@require_safe
def figures(request: HttpRequest) -> HttpResponse:
    """A staff token does not open it, so the one that lies in Prometheus's files opens nothing else."""
    scheme, _space, token = request.headers.get("Authorization", "").partition(" ")
    wanted = settings.METRICS_TOKEN
    if not (wanted and scheme.lower() == "bearer" and constant_time_compare(token.strip(), wanted)):
        refusal = {"code": "not_authenticated", "detail": "Send PROTECTION_METRICS_TOKEN as a bearer token."}
        return JsonResponse(refusal, status=401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(metrics.render(), content_type="text/plain; version=0.0.4; charset=utf-8")
