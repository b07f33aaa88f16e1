from django.urls import include, path

from protection.portal import api
from protection.portal.views import audit, clock, guide, jobs, reference, search, setup, today

_pages = [
    path("", today.today, name="today"),
    path("today/chosen/", today.act, name="act"),
    path("today/counts/", today.counts, name="counts"),
    path("search/", search.results, name="search"),
    path("help/", guide.page, name="help"),
    path("settings/", setup.index, name="settings"),
    path("settings/key-copy/", setup.key_copy, name="key_copy"),
    path("settings/clock/", clock.confirm, name="clock"),
    path("settings/failed-jobs/", jobs.failed, name="dead_letters"),
    path("settings/failed-jobs/<uuid:job_id>/replay/", jobs.replay, name="replay"),
    path("settings/failed-jobs/<uuid:job_id>/discard/", jobs.discard, name="discard"),
    path("api/v1/docs/", reference.page, name="api_reference"),
]

urlpatterns = [
    path("", include((_pages, "portal"))),
    path("audit/", audit.log, name="audit_log"),
    path("audit/verify/", audit.verify, name="audit_verify"),
    path("audit/export.csv", audit.export, name="audit_export"),
    path("audit/checkpoint.json", audit.checkpoint, name="audit_checkpoint"),
]
api_urlpatterns = [
    path("status/", api.Status.as_view(), name="status"),
    path("search/", api.SearchEverything.as_view(), name="search"),
    path("schema/", reference.schema, name="schema"),
    path("audit/", api.AuditLog.as_view(), name="audit"),
    path("audit/export.csv", api.AuditExport.as_view(), name="audit_export"),
    path("audit/checkpoint/", api.AuditCheckpoint.as_view(), name="audit_checkpoint"),
]
