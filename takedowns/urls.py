from django.urls import include, path

from takedowns.api import urls as api
from takedowns.views import urls as pages

urlpatterns = [path("", include((pages.urlpatterns, "takedowns")))]
api_urlpatterns = api.urlpatterns
