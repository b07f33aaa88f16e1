from django.urls import include, path

from cases.models import ConsentKind
from cases.views import casework, consents, frame, listing, manage, overview, settings, stops
from cases.views.identity import photos, terms
from cases.views.threats import case as threat
from cases.views.threats import settings as threat_settings

app_name = "cases"

_ONE_CASE = [
    path("", overview.detail, name="detail"),
    path("timeline/", overview.whole_timeline, name="timeline"),
    path("long-actions/", frame.progress, name="long_actions"),
    path("photos/", photos.gallery, name="photos"),
    path("photos/<uuid:photo_id>.jpg", photos.image, name="photo"),
    path("photos/<uuid:photo_id>/remove/", photos.remove, name="remove_photo"),
    path("verify/", photos.verify, name="verify"),
    path("approve/", photos.approve, name="approve"),
    path("consents/", consents.overview, name="consents"),
    *(path(f"consents/{kind}/", consents.give, {"kind": kind}, f"give_{kind}") for kind in ConsentKind),
    *(
        path(f"consents/{kind}/withdraw/", consents.withdraw, {"kind": kind}, f"withdraw_{kind}")
        for kind in ConsentKind
    ),
    path("authority/", consents.sign, name="sign"),
    path("authority.pdf", consents.authority_pdf, name="authority_pdf"),
    path("messages/", casework.messages, name="messages"),
    path("notes/", casework.notebook, name="notes"),
    path("reminders/<uuid:reminder_id>/done/", casework.reminder_done, name="reminder_done"),
    path("addresses/", stops.waiting_addresses, name="addresses"),
    path("stops/", stops.stops, name="stops"),
    path("stops/<uuid:stop_id>/refer/", stops.refer, name="refer"),
    path("stops/<uuid:stop_id>/evidence/", stops.propose_lift, name="propose_lift"),
    path("stops/<uuid:stop_id>/lift/", stops.lift, name="lift"),
    path("threat/", threat.checklist, name="threat"),
    path("threat/edit/", threat.edit, name="edit_threat"),
    path("threat/followed-up/", threat.follow_up, name="threat_followed_up"),
    path("threat/end/", threat.end, name="end_threat"),
    path("neutral-mail/off/", manage.stop_mail, name="stop_mail"),
    path("terms/", terms.edit, name="terms"),
    path("terms/approve/", terms.approve, name="approve_terms"),
    path("manage/", manage.manage, name="manage"),
    *(path(f"{name}/", manage.move, {"name": name}, name) for name in manage.MOVES),
    path("edit/", manage.edit, name="edit"),
    path("assign/", manage.assign, name="assign"),
    path("hold/", manage.hold, {"held": True}, name="hold"),
    path("release/", manage.hold, {"held": False}, name="release"),
    path("receipt/", manage.receipt, name="receipt"),
    path("export/", manage.export_copy, name="export"),
    path("erase/", manage.erase, name="erase"),
]

urlpatterns = [
    path("cases/", listing.case_list, name="list"),
    path("cases/new/", listing.register, name="register"),
    path("cases/erasures/", listing.erasures, name="erasures"),
    path("cases/<uuid:case_id>/", include(_ONE_CASE)),
    path("settings/casework/", settings.casework_settings, name="settings"),
    path("settings/threat-checklist/", threat_settings.edit, name="threat_checklist"),
    path("settings/consent-texts/", settings.consent_texts, name="consent_texts"),
]
