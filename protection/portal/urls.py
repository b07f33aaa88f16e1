from django.urls import include, path

from protection.portal import api, views

urlpatterns = [path("", include(([path("", views.today, name="today")], "portal")))]
api_urlpatterns = [path("status/", api.Status.as_view(), name="status")]
