"""Where a case stands, in words for the client."""

from django.utils.translation import gettext as _

from cases import hooks
from cases.identity import photos
from cases.models import Case, CaseState, ConsentKind, PhotoState


def of_running_search() -> str:
    if any(hooks.sites_searched()):
        return _("We are searching for you. You do not need to search yourself.")
    return _("We are ready to search for you, but no site is being searched at the moment.")


def _of_search(case: Case) -> str:
    if not case.has_consent(ConsentKind.SEARCH):
        return _("We are working on what you have told us. We are not searching with photos of your face.")
    if case.state == CaseState.ACTIVE and photos.usable(case).exists():
        return of_running_search()
    has_photos = case.photos.exclude(state=PhotoState.REJECTED).exists()
    if case.state == CaseState.ACTIVE and not has_photos:
        return _("We can search for copies of known images. To search for your face too, add a photo below.")
    if not has_photos:
        return _("To search for you, we need a clear photo of your face. You can add one below.")
    if case.state == CaseState.OPEN:
        return _(
            "Before we search, we need to see you briefly, in person or on a video call, "
            "to confirm that the photos are yours."
        )
    return _("A second member of staff is checking the photos. The search starts after that.")


def describe(case: Case) -> str:
    if case.erasure_requested_at:
        return _(
            "You have asked for erasure. All work has stopped, "
            "and we will write to you before we erase anything."
        )
    stages: dict[str, str] = {
        CaseState.NEW: _("We have your request. A member of staff will read it and write to you here."),
        CaseState.PAUSED: _("Work is paused for now. Send us a message if you would like it to go on."),
        CaseState.WITHDRAWN: _("All work has stopped, as you asked. You are welcome to write to us again."),
        CaseState.CLOSED: _("Your case is closed. You are welcome to write to us again."),
    }
    return stages.get(case.state) or _of_search(case)
