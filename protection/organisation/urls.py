from django.urls import include, path

from protection.organisation import api, views

urlpatterns = [path("settings/organisation/", include(([path("", views.edit, name="edit")], "organisation")))]
api_urlpatterns = [path("organisation/", api.Details.as_view(), name="organisation")]
