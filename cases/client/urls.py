from django.urls import path

from cases.client import choices, intake, neutral_mail, status, visit
from cases.models import ConsentKind

app_name = "client"

# An address stays in the browser's history, so none says what this service is for.
urlpatterns = [
    path("intake/", intake.start, name="intake"),
    path("intake/help/", intake.under_18, name="under_18"),
    path("intake/also/", intake.under_18, {"onward": "client:situation"}, name="some_under_18"),
    path("intake/2/", intake.situation, name="situation"),
    path("intake/3/", intake.addresses, name="addresses"),
    path("intake/4/", intake.contact, name="contact"),
    path("intake/5/", intake.consents, name="consents"),
    path("intake/6/", intake.photos, name="photos"),
    path("intake/7/", intake.check, name="check"),
    path("intake/sent/", intake.receipt, name="receipt"),
    path("intake/leave/", visit.leave, name="leave"),
    path("intake/language/", visit.switch_language, name="language"),
    path("status/", status.status, name="status"),
    path("status/close/", status.sign_out, name="sign_out"),
    path("status/messages/", status.talk, name="messages"),
    path("status/email/", neutral_mail.choose, name="neutral_mail"),
    path("status/add/", status.add_addresses, name="add_addresses"),
    path("status/help/", intake.under_18, {"onward": "client:status"}, name="address_under_18"),
    path("status/files/", status.add_photos, name="my_photos"),
    path("status/choices/", choices.choices, name="choices"),
    *(path(f"status/choices/{kind}/", choices.give, {"kind": kind}, f"give_{kind}") for kind in ConsentKind),
    *(
        path(f"status/choices/{kind}/end/", choices.withdraw, {"kind": kind}, f"withdraw_{kind}")
        for kind in ConsentKind
    ),
    path("status/sign/", choices.sign, name="sign"),
    path("status/copy/", choices.ask_for_copy, name="copy"),
    path("status/stop/", choices.stop, name="stop"),
    path("status/delete/", choices.ask_for_erasure, name="erasure"),
    path("status/keep/", choices.keep_data, name="keep"),
]
