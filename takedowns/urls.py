from django.urls import URLPattern

from takedowns.api import urls as api

urlpatterns: list[URLPattern] = []
api_urlpatterns = api.urlpatterns
