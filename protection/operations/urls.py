from django.urls import URLPattern, path

from protection.operations.views import probes

urlpatterns = [
    path("healthz", probes.alive, name="healthz"),
    path("readyz", probes.ready, name="readyz"),
]
api_urlpatterns: list[URLPattern] = []
