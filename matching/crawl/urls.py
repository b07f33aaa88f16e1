from django.urls import include, path

from matching.crawl import api
from matching.crawl.sources.approvals import ACTIONS
from matching.crawl.views import skills, sources

_pages = [
    path("", sources.index, name="sources"),
    path("new/", sources.add, name="add"),
    path("import/", sources.import_list, name="import"),
    path("<uuid:pk>/", sources.detail, name="source"),
    path("<uuid:pk>/terms/", sources.terms, name="terms"),
    *(path(f"<uuid:pk>/{name}/", sources.act, {"action": name}, name=name) for name in ACTIONS),
    path("<uuid:pk>/skills/new/", skills.write, name="write_skill"),
    path("<uuid:pk>/skills/ask/", skills.ask_model, name="ask_model"),
    path("skills/<uuid:pk>/", skills.detail, name="skill"),
    path("skills/<uuid:pk>/decide/", skills.decide, name="decide_skill"),
]

urlpatterns = [path("sources/", include((_pages, "crawl")))]

api_urlpatterns = [
    path("sources/", api.SourceList.as_view()),
    path("sources/<uuid:pk>/", api.SourceDetail.as_view()),
    path("sources/<uuid:pk>/scan/", api.ScanSource.as_view()),
    *(
        path(f"sources/<uuid:pk>/{name}/", api.SourceAction.as_view(), {"action": name})
        for name in ACTIONS
        if name != "scan"
    ),
]
