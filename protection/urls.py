"""Each app's `urls` gives `urlpatterns`, with its own namespaces, and `api_urlpatterns`."""

from importlib import import_module

from django.urls import include, path
from django.views.i18n import set_language

from protection.web import errors

_NAMES = [
    "protection.staff",
    "protection.organisation",
    "protection.portal",
    "protection.operations",
    "cases",
    "matching",
    "matching.crawl",
    "takedowns",
]
_APPS = [import_module(f"{name}.urls") for name in _NAMES]

urlpatterns = [
    path("language/", set_language, name="set_language"),
    path("api/v1/", include(([route for app in _APPS for route in app.api_urlpatterns], "api"))),
    *(route for app in _APPS for route in app.urlpatterns),
]

handler400 = errors.bad_request
handler403 = errors.forbidden
handler404 = errors.not_found
handler500 = errors.server_error
