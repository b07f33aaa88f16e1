"""The portal's routes, and the demo's own."""

from django.urls import path

from protection import urls as portal
from protection.devtools.demo.pages import views

urlpatterns = [
    path("practice/", views.panel, name="practice"),
    path("practice/skip/", views.skip, name="practice_skip"),
    *portal.urlpatterns,
]

handler400 = portal.handler400
handler403 = portal.handler403
handler404 = portal.handler404
handler500 = portal.handler500
