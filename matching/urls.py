from django.urls import include, path

from matching.api import calibration as calibration_api
from matching.api import candidates as candidates_api
from matching.api import search as search_api
from matching.views import candidate, console, grid, lists, same_post, search, settings, together, watch_list

_pages = [
    path("review/", console.review, name="review"),
    path("review/waiting/", console.waiting, name="waiting"),
    path("review/grid/", grid.sheet, name="grid"),
    path("review/reposts/", lists.reposts, name="reposts"),
    path("review/same-post/", same_post.sheet, name="same_post"),
    path("review/undo/", together.undo, name="undo_together"),
    path("review/all/", lists.candidates, name="candidates"),
    path("review/<uuid:candidate_id>/", candidate.detail, name="candidate"),
    path("review/<uuid:candidate_id>/decide/", console.decide, name="decide"),
    path("review/<uuid:candidate_id>/undo/", console.undo, name="undo"),
    path("review/<uuid:candidate_id>/reveal/", console.reveal, name="reveal"),
    path("review/<uuid:candidate_id>/ask/", candidate.ask_client, name="ask"),
    path("review/<uuid:candidate_id>/promote/", candidate.promote, name="promote"),
    path("cases/<uuid:case_id>/search/", search.search, name="search"),
    path("cases/<uuid:case_id>/watch-list/approve/", watch_list.approve, name="approve_watched"),
    path("cases/<uuid:case_id>/hashes/import/", search.import_hashes, name="import_hashes"),
    path("cases/<uuid:case_id>/hashes/remove/", search.remove_hashes, name="remove_hashes"),
    path("cases/<uuid:case_id>/hashes/export/", search.export_hashes, name="export_hashes"),
    path("settings/matching/", settings.settings, name="settings"),
]
urlpatterns = [path("", include((_pages, "matching")))]

api_urlpatterns = [
    path("cases/<uuid:case_id>/candidates/", candidates_api.CaseCandidates.as_view()),
    path("cases/<uuid:case_id>/search/", search_api.CaseSearch.as_view()),
    path("cases/<uuid:case_id>/hashes/", search_api.Hashes.as_view()),
    path("cases/<uuid:case_id>/hashes/export/", search_api.HashExport.as_view()),
    path("cases/<uuid:case_id>/watch-list/", search_api.WatchList.as_view()),
    path("cases/<uuid:case_id>/watch-list/approve/", search_api.ApproveWatched.as_view()),
    path("cases/<uuid:case_id>/watch-list/decline/", search_api.DeclineWatched.as_view()),
    path("calibration/", calibration_api.Calibration.as_view()),
    path("candidates/", candidates_api.Candidates.as_view()),
    path("candidates/next/", candidates_api.Next.as_view()),
    path("candidates/decide/", candidates_api.DecideMany.as_view()),
    path("candidates/<uuid:candidate_id>/", candidates_api.OneCandidate.as_view()),
    path("candidates/<uuid:candidate_id>/decide/", candidates_api.Decide.as_view()),
    path("candidates/<uuid:candidate_id>/undo/", candidates_api.Undo.as_view()),
    path("candidates/<uuid:candidate_id>/face/", candidates_api.Face.as_view()),
    path("candidates/<uuid:candidate_id>/reveal/", candidates_api.Reveal.as_view()),
    path("candidates/<uuid:candidate_id>/answer/", candidates_api.Answer.as_view()),
    path("candidates/<uuid:candidate_id>/promote/", candidates_api.Promote.as_view()),
]
