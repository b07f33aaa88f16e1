from django.urls import URLPattern, include, path

from protection.operations.views import overview, probes, webhooks

_pages = [
    path("operations/", overview.page, name="overview"),
    path("settings/webhooks/", webhooks.index, name="webhooks"),
    path("settings/webhooks/<uuid:webhook_id>/test/", webhooks.test, name="test_webhook"),
    path("settings/webhooks/<uuid:webhook_id>/remove/", webhooks.remove, name="remove_webhook"),
]

urlpatterns = [
    path("", include((_pages, "operations"))),
    path("healthz", probes.alive, name="healthz"),
    path("readyz", probes.ready, name="readyz"),
    path("metrics", probes.figures, name="metrics"),
]
api_urlpatterns: list[URLPattern] = []
