from django.urls import URLPattern, URLResolver, include, path

from takedowns.evidence import captures
from takedowns.evidence.packs import permission
from takedowns.findings.actions import confirm_by_client, recheck
from takedowns.notices import bulk_drafting, drafts, exports, mailing
from takedowns.reports import tracker
from takedowns.reports.monthly.presentation import files
from takedowns.views import (
    addressing,
    case,
    finding,
    findings,
    notices,
    overview,
    packs,
    recipients,
    settings,
    worklist,
)
from takedowns.views.desk import approval, contacts, inbox, mail, pictures, scope, sites, spread, web_forms
from takedowns.views.ledgers import pages as ledgers
from takedowns.views.monthly import classification, report
from takedowns.views.threats import screenshots

_CASE = [
    path("sites/", case.sites, name="sites"),
    path("spread/", spread.items, name="spread"),
    path("desk/counts/", scope.counts, name="desk_counts"),
    path("desk/pictures/", pictures.pictures, name="pictures"),
    path("desk/pictures/<uuid:suggestion_id>/minor/", pictures.minor, name="suggested_minor"),
    path("desk/contacts/", contacts.contacts, name="contacts"),
    path("desk/approve/", approval.approve, name="approval"),
    path("desk/answers/<slug:name>/", approval.kept_answers, name="kept_answers"),
    path("desk/web-forms/", web_forms.submit, name="web_forms"),
    path("desk/probably-removed/", pictures.emptied, name="emptied"),
    path("threat/screenshots/", screenshots.gallery, name="threat_screenshots"),
    path("threat/screenshots/<uuid:screenshot_id>/look/", screenshots.look, name="look_at_screenshot"),
    path("threat/screenshots/<uuid:screenshot_id>/minor/", screenshots.minor, name="screenshot_minor"),
    path("threat/screenshots/<uuid:screenshot_id>/remove/", screenshots.remove, name="remove_screenshot"),
    path("removal/", case.panel, name="panel"),
    path("findings/", findings.finding_list, name="findings"),
    path("findings/chosen/", findings.act_on_chosen, name="chosen_findings"),
    path("findings/add/", findings.add, name="add"),
    path("notices/", notices.notice_list, name="notices"),
    path("mail/", inbox.of_case, name="mail_list"),
    path("notices/draft/", case.draft_all, name="draft_all"),
    path("notices/hold/", case.suspend, name="hold"),
    path("notices/release/", case.release, name="release"),
    path("notices/export.zip", notices.export_chosen, name="export_notices"),
    *(
        path(f"tracker.{kind}", case.export_tracker, {"kind": kind}, name=f"export_tracker_{kind}")
        for kind in tracker.CONTENT_TYPES
    ),
    path("progress.pdf", case.export_letter, name="export_letter"),
    path("classification/", classification.edit, name="classification"),
    path("packs/", packs.pack_list, name="packs"),
    path("packs/new/", packs.ask_for, name="new_pack"),
]
_FINDING = [
    path("", finding.detail, name="finding"),
    path("recheck/", finding.act, {"action": recheck}, name="recheck"),
    path("capture/", finding.act, {"action": captures.capture_again}, name="capture"),
    path("client-confirmed/", finding.act, {"action": confirm_by_client}, name="client_confirmed"),
    path("state/", finding.set_state, name="state"),
    path("site-closed/", finding.site_closed, name="site_closed"),
    path("screenshot/", finding.screenshot, name="screenshot"),
    path("delisting/", finding.delisting, name="delisting"),
    path("minor/", finding.minor, name="minor"),
    path("pick/", finding.pick, name="pick"),
    path("look/", finding.look, name="look"),
    path("look/<uuid:capture_id>/", finding.look, name="look"),
]
_NOTICE = [
    path("", notices.detail, name="notice"),
    path("cancel/", notices.act, {"action": drafts.cancel}, name="cancel"),
    path("again/", notices.act, {"action": drafts.draft_again}, name="draft_again"),
    path("split/", notices.act, {"action": bulk_drafting.split}, name="split"),
    path("delisted/", notices.all_delisted, name="all_delisted"),
    path("send/", notices.act, {"action": mailing.send}, name="send"),
    path("next-step/", notices.next_step, name="next_step"),
    path("go-higher/", notices.go_higher, name="go_higher"),
    path("exhaust/", notices.exhaust, name="exhaust"),
    path("whom/", addressing.whom, name="whom"),
    path("whom/<int:place>/", addressing.add_recipient, name="add_recipient"),
    path("recipient/", recipients.edit, name="notice_recipient"),
    *(
        path(f"export.{kind}", notices.export, {"kind": kind}, name=f"export_{kind}")
        for kind in exports.CONTENT_TYPES
    ),
]

urlpatterns: list[URLPattern | URLResolver] = [
    path("cases/<uuid:case_id>/", include(_CASE)),
    path("findings/<uuid:finding_id>/", include(_FINDING)),
    path("notices/<uuid:notice_id>/", include(_NOTICE)),
    path("imports/<uuid:import_id>/", findings.preview, name="preview"),
    path("packs/<uuid:pack_id>/approve/", packs.act, {"action": permission.approve}, name="approve_pack"),
    path("packs/<uuid:pack_id>/revoke/", packs.act, {"action": permission.revoke}, name="revoke_pack"),
    path("packs/<uuid:pack_id>/<int:part>.zip", packs.export, name="export_pack"),
    *ledgers.urlpatterns,
    path("desk/", approval.approve, name="all_approval"),
    path("desk/contacts/", contacts.contacts, name="all_contacts"),
    path("desk/web-forms/", web_forms.submit, name="all_web_forms"),
    path("inbox/", inbox.inbox, name="inbox"),
    path("inbox/add/", inbox.add, name="add_mail"),
    path("inbox/<uuid:mail_id>/", mail.detail, name="mail"),
    path("inbox/<uuid:mail_id>/done/", mail.clear, name="clear_mail"),
    path("inbox/<uuid:mail_id>/unfile/", mail.unfile, name="unfile_mail"),
    path("inbox/<uuid:mail_id>/use-form/", mail.use_form, name="use_form"),
    path("sites/", sites.site_list, name="all_sites"),
    path("sites/<uuid:site_id>/", sites.site, name="site"),
    path("worklist/", worklist.work, name="worklist"),
    path("worklist/cases/", worklist.all_backlogs, name="backlogs"),
    path("reports/", overview.reports, name="reports"),
    path("reports/export.xlsx", overview.export_report, name="export_report"),
    path("reports/monthly/", report.page, name="monthly_report"),
    *(
        path(f"reports/monthly/export.{kind}", report.export, {"kind": kind}, name=f"export_monthly_{kind}")
        for kind in files.CONTENT_TYPES
    ),
    path("recipients/", recipients.recipient_list, name="recipients"),
    path("recipients/new/", recipients.edit, name="new_recipient"),
    path("recipients/import/", recipients.import_file, name="import_recipients"),
    path("recipients/export.csv", recipients.export, name="export_recipients"),
    path("recipients/<uuid:recipient_id>/", recipients.edit, name="recipient"),
    path("recipients/<uuid:recipient_id>/delete/", recipients.delete, name="delete_recipient"),
    path("recipients/<uuid:recipient_id>/unconfirm/", recipients.unconfirm, name="unconfirm_recipient"),
    path("recipients/<uuid:recipient_id>/unmark/", recipients.unmark, name="unmark_recipient"),
    path("recipients/<uuid:recipient_id>/form/", web_forms.layout, name="form_layout"),
    path("settings/notices/", settings.settings, name="settings"),
    path("settings/templates/", settings.template_list, name="templates"),
    path("settings/templates/<slug:name>/", settings.template, name="template"),
    path("settings/templates/<slug:name>/<slug:language>/", settings.template, name="template"),
]
