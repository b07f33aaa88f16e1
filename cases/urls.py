from django.urls import include, path

from cases.api.urls import urlpatterns as api_urlpatterns

__all__ = ["api_urlpatterns", "urlpatterns"]

urlpatterns = [path("", include("cases.views.urls")), path("", include("cases.client.urls"))]
