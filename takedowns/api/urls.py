from django.urls import path

from takedowns.api import (
    case,
    evidence,
    findings,
    imports,
    notices,
    overview,
    recipients,
    routes,
)
from takedowns.api.desk import inbox, sites, suggested_media
from takedowns.api.ledgers import endpoints as ledgers
from takedowns.api.monthly import classification, report
from takedowns.api.threats import screenshots
from takedowns.notices.exports import CONTENT_TYPES
from takedowns.reports import tracker
from takedowns.reports.monthly.presentation import files

urlpatterns = [
    path("cases/<uuid:case_id>/findings/", findings.CaseFindings.as_view()),
    path("findings/<uuid:finding_id>/", findings.OneFinding.as_view()),
    path("findings/<uuid:finding_id>/checks/", findings.Checks.as_view()),
    path("findings/<uuid:finding_id>/recheck/", findings.Recheck.as_view()),
    path("findings/<uuid:finding_id>/state/", findings.SetState.as_view()),
    path("findings/<uuid:finding_id>/site-closed/", findings.SiteClosed.as_view()),
    path("findings/<uuid:finding_id>/retract/", findings.Retract.as_view()),
    path("findings/<uuid:finding_id>/minor/", findings.StopAsMinor.as_view()),
    path("findings/<uuid:finding_id>/client-confirmed/", findings.ClientConfirmed.as_view()),
    path("findings/<uuid:finding_id>/delisting/", findings.Delisting.as_view()),
    path("findings/<uuid:finding_id>/media/", evidence.PageMedia.as_view()),
    path("findings/<uuid:finding_id>/captures/", evidence.Captures.as_view()),
    path("findings/<uuid:finding_id>/screenshots/", evidence.Screenshots.as_view()),
    path("findings/<uuid:finding_id>/lookup/", recipients.AskRegistries.as_view()),
    path("cases/<uuid:case_id>/suggested-media/", suggested_media.Suggestions.as_view()),
    path("cases/<uuid:case_id>/suggested-media/decide/", suggested_media.DecideMedia.as_view()),
    path("cases/<uuid:case_id>/findings/confirm-removed/", suggested_media.ConfirmRemoved.as_view()),
    path("cases/<uuid:case_id>/findings/delisting/", case.RecordDelisted.as_view()),
    path("inbox/", inbox.Inbox.as_view()),
    path("inbox/<uuid:mail_id>/", inbox.OneMail.as_view()),
    path("inbox/<uuid:mail_id>/answers/", inbox.AnswerMail.as_view()),
    path("sites/", sites.Sites.as_view()),
    path("sites/contacts/confirm/", sites.ConfirmContacts.as_view()),
    path("sites/lookups/", sites.LookUpHosts.as_view()),
    path("sites/<uuid:site_id>/", sites.OneSite.as_view()),
    path("sites/<uuid:site_id>/move/", sites.ApplyMove.as_view()),
    path("cases/<uuid:case_id>/imports/", imports.Preview.as_view()),
    path("imports/<uuid:import_id>/confirm/", imports.Confirm.as_view()),
    *ledgers.urlpatterns,
    path("cases/<uuid:case_id>/packs/", evidence.Packs.as_view()),
    path("packs/<uuid:pack_id>/approve/", evidence.ApprovePack.as_view()),
    path("packs/<uuid:pack_id>/revoke/", evidence.RevokePack.as_view()),
    path("packs/<uuid:pack_id>/<int:part>.zip", evidence.ExportPack.as_view()),
    path("recipients/", recipients.Recipients.as_view()),
    path("recipients/import/", recipients.ImportRecipients.as_view()),
    path("recipients/export.csv", recipients.ExportRecipients.as_view()),
    path("recipients/<uuid:recipient_id>/", recipients.OneRecipient.as_view()),
    path("recipients/<uuid:recipient_id>/unmark/", recipients.UnmarkRecipient.as_view()),
    path("routes/", routes.Routes.as_view()),
    path("templates/<slug:name>/<slug:language>/", routes.Template.as_view()),
    path("removal-policy/", routes.RemovalPolicy.as_view()),
    path("cases/<uuid:case_id>/threat/screenshots/", screenshots.ThreatScreenshots.as_view()),
    path("cases/<uuid:case_id>/threat/screenshots/minor/", screenshots.StopThreatScreenshots.as_view()),
    path(
        "cases/<uuid:case_id>/threat/screenshots/<uuid:screenshot_id>/",
        screenshots.OneThreatScreenshot.as_view(),
    ),
    path("worklist/", overview.Worklist.as_view()),
    path("report/", overview.Report.as_view()),
    path("report/export.xlsx", overview.ExportReport.as_view()),
    path("monthly-report/", report.MonthlyFigures.as_view()),
    *(
        path(f"monthly-report/export.{kind}", report.ExportMonthly.as_view(), {"kind": kind})
        for kind in files.CONTENT_TYPES
    ),
    path("cases/<uuid:case_id>/classification/", classification.CaseClassification.as_view()),
    path("cases/<uuid:case_id>/progress.pdf", case.ProgressLetter.as_view()),
    *(
        path(f"cases/<uuid:case_id>/tracker.{kind}", case.Tracker.as_view(), {"kind": kind})
        for kind in tracker.CONTENT_TYPES
    ),
    path("cases/<uuid:case_id>/notices/drafting/", case.DraftAll.as_view()),
    path("cases/<uuid:case_id>/notices/hold/", case.SuspendNotices.as_view()),
    path("cases/<uuid:case_id>/notices/export.zip", case.ExportNotices.as_view()),
    path("cases/<uuid:case_id>/notices/", notices.CaseNotices.as_view()),
    path("notices/", notices.Notices.as_view()),
    path("notices/approve/", notices.ApproveMany.as_view()),
    path("notices/<uuid:notice_id>/", notices.OneNotice.as_view()),
    path("notices/<uuid:notice_id>/approve/", notices.Approve.as_view()),
    path("notices/<uuid:notice_id>/cancel/", notices.Cancel.as_view()),
    path("notices/<uuid:notice_id>/again/", notices.DraftAgain.as_view()),
    path("notices/<uuid:notice_id>/send/", notices.Send.as_view()),
    path("notices/<uuid:notice_id>/next-step/", notices.NextStep.as_view()),
    path("notices/<uuid:notice_id>/exhaust/", notices.Exhaust.as_view()),
    path("notices/<uuid:notice_id>/events/", notices.Events.as_view()),
    *(
        path(f"notices/<uuid:notice_id>/export.{kind}", notices.Export.as_view(), {"kind": kind})
        for kind in CONTENT_TYPES
    ),
]
