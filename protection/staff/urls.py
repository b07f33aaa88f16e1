from django.urls import include, path

urlpatterns = [path("accounts/", include("allauth.urls"))]
api_urlpatterns: list = []
