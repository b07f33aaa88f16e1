from django.urls import include, path

from protection.portal import views

urlpatterns = [path("", include(([path("", views.today, name="today")], "portal")))]
api_urlpatterns: list = []
