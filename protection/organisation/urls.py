from django.urls import include, path

from protection.organisation import api, views

_SETTINGS = [
    path("organisation/", views.edit, name="edit"),
    path("saved-texts/", views.text_list, name="texts"),
    path("saved-texts/new/", views.edit_text, name="new_text"),
    path("saved-texts/<slug:name>/", views.edit_text, name="text"),
]

urlpatterns = [path("settings/", include((_SETTINGS, "organisation")))]
api_urlpatterns = [path("organisation/", api.Details.as_view(), name="organisation")]
