"""What `cases` does when a lower package calls a hook, and what it needs from the packages above it."""

from cases import hooks, receivers
from cases.team import assignment
from matching import engine
from matching.crawl.extraction.normalisation import normalise
from matching.vision.results import Failure
from protection.core.links import has_route
from protection.jobs import ledger
from protection.staff.hooks import account_disabled


def _clean_photo(upload: bytes) -> bytes | str:
    cleaned = engine.analyser().clean_photo(upload)
    return cleaned.code.value if isinstance(cleaned, Failure) else cleaned.data


def _url_forms(url: str) -> set[str]:
    # Where the fragment names the post, the address without it is the whole site's.
    route = url[url.index("#") :] if has_route(url) else ""
    return {plain + route if (plain := normalise(url, page=page)) else url for page in (True, False)}


def connect() -> None:
    ledger.is_urgent.connect(receivers.is_urgent)
    hooks.clean_photo.connect(_clean_photo)
    hooks.url_forms.connect(_url_forms)
    account_disabled.connect(assignment.hand_to_supervisors)
