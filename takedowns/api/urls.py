from django.urls import path

from takedowns.api import findings, notices
from takedowns.notices.exports import CONTENT_TYPES

urlpatterns = [
    path("cases/<uuid:case_id>/findings/", findings.CaseFindings.as_view()),
    path("findings/<uuid:finding_id>/", findings.OneFinding.as_view()),
    path("findings/<uuid:finding_id>/checks/", findings.Checks.as_view()),
    path("findings/<uuid:finding_id>/recheck/", findings.Recheck.as_view()),
    path("findings/<uuid:finding_id>/state/", findings.SetState.as_view()),
    path("findings/<uuid:finding_id>/retract/", findings.Retract.as_view()),
    path("findings/<uuid:finding_id>/minor/", findings.StopAsMinor.as_view()),
    path("findings/<uuid:finding_id>/client-confirmed/", findings.ClientConfirmed.as_view()),
    path("findings/<uuid:finding_id>/delisting/", findings.Delisting.as_view()),
    path("cases/<uuid:case_id>/notices/", notices.CaseNotices.as_view()),
    path("notices/", notices.Notices.as_view()),
    path("notices/<uuid:notice_id>/", notices.OneNotice.as_view()),
    path("notices/<uuid:notice_id>/approve/", notices.Approve.as_view()),
    path("notices/<uuid:notice_id>/cancel/", notices.Cancel.as_view()),
    path("notices/<uuid:notice_id>/send/", notices.Send.as_view()),
    path("notices/<uuid:notice_id>/next-step/", notices.NextStep.as_view()),
    path("notices/<uuid:notice_id>/exhaust/", notices.Exhaust.as_view()),
    path("notices/<uuid:notice_id>/events/", notices.Events.as_view()),
    *(
        path(f"notices/<uuid:notice_id>/export.{kind}", notices.Export.as_view(), {"kind": kind})
        for kind in CONTENT_TYPES
    ),
]
