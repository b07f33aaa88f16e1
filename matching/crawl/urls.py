from django.urls import URLPattern, URLResolver, path

from matching.crawl import api, sources

urlpatterns: list[URLPattern | URLResolver] = []

api_urlpatterns = [
    path("sources/", api.SourceList.as_view()),
    path("sources/<uuid:pk>/", api.SourceDetail.as_view()),
    *(
        path(f"sources/<uuid:pk>/{name}/", api.SourceAction.as_view(), {"action": name})
        for name in sources.ACTIONS
    ),
]
