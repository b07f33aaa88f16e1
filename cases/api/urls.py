from django.urls import include, path

from cases.api import cases, casework, consents, photos, stops, threats
from cases.casework import lifecycle

_ONE_CASE = [
    path("", cases.OneCase.as_view()),
    path("accept/", cases.Move.as_view(move=lifecycle.accept)),
    path("pause/", cases.Move.as_view(move=lifecycle.pause)),
    path("resume/", cases.Move.as_view(move=lifecycle.resume)),
    path("close/", cases.Move.as_view(move=lifecycle.close)),
    path("withdraw/", cases.Withdraw.as_view()),
    path("assignees/", cases.Assignees.as_view()),
    path("legal-hold/", cases.LegalHold.as_view()),
    path("receipt/", cases.Receipt.as_view()),
    path("export.zip", cases.Export.as_view()),
    path("photos/", photos.Photos.as_view()),
    path("photos/<uuid:id>/", photos.OnePhoto.as_view()),
    path("photos/<uuid:id>/leave-out/", photos.LeaveOut.as_view()),
    path("verify/", photos.Verify.as_view()),
    path("approve/", photos.Approve.as_view()),
    path("consents/", consents.Consents.as_view()),
    path("consents/<slug:kind>/", consents.OneConsent.as_view()),
    path("authority/", consents.Authority.as_view()),
    path("authority.pdf", consents.AuthorityPdf.as_view()),
    path("terms/", casework.Terms.as_view()),
    path("terms/searched/", casework.SearchedTerms.as_view()),
    path("terms/approve/", casework.ApproveTerms.as_view()),
    path("terms/decline/", casework.DeclineTerms.as_view()),
    path("threat/", threats.OneThreat.as_view()),
    path("threat/checklist/", threats.Ticks.as_view()),
    path("threat/followed-up/", threats.FollowUp.as_view()),
    path("threat/end/", threats.End.as_view()),
    path("neutral-mail/", threats.ClientMail.as_view()),
    path("notes/", casework.Notes.as_view()),
    path("messages/", casework.Messages.as_view()),
    path("reminders/", casework.Reminders.as_view()),
    path("reminders/<uuid:id>/done/", casework.ReminderDone.as_view()),
    path("timeline/", casework.Timeline.as_view()),
    path("long-actions/", casework.LongActions.as_view()),
    path("addresses/", stops.Addresses.as_view()),
    path("addresses/decide/", stops.DecideAddresses.as_view()),
    path("minor-stops/", stops.MinorStops.as_view()),
    path("minor-stops/<uuid:id>/refer/", stops.Refer.as_view()),
    path("minor-stops/<uuid:id>/propose-lift/", stops.ProposeLift.as_view()),
    path("minor-stops/<uuid:id>/lift/", stops.Lift.as_view()),
]

urlpatterns = [
    path("cases/", cases.Cases.as_view()),
    path("cases/<uuid:case_id>/", include(_ONE_CASE)),
    path("threat-checklist/", threats.Checklist.as_view()),
    path("caseworkers/", cases.Caseworkers.as_view()),
]
