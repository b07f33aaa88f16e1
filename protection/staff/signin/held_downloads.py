"""A download that has to wait for the password.

A browser that is led from the password page to a file saves the file and stays on the password page. So the
request is held in the session, the browser is led back to the page that asked, and that page sends it again.
"""

import secrets
from dataclasses import asdict, dataclass
from functools import partial
from urllib.parse import urlsplit

from django.http import HttpRequest
from django.urls import reverse
from django.utils.functional import SimpleLazyObject

from protection.staff.signin import assurance
from protection.web.forms import typed

# The routes that answer with a file, each with the method that does. Nothing else is ever sent again unasked.
ROUTES = {
    "audit_export": "GET",
    "cases:authority_pdf": "GET",
    "cases:export": "POST",
    "matching:export_hashes": "POST",
    "takedowns:export_eml": "GET",
    "takedowns:export_letter": "GET",
    "takedowns:export_monthly_pdf": "GET",
    "takedowns:export_monthly_xlsx": "GET",
    "takedowns:export_notices": "POST",
    "takedowns:export_pack": "GET",
    "takedowns:export_pdf": "GET",
    "takedowns:export_recipients": "GET",
    "takedowns:export_report": "GET",
    "takedowns:export_tracker_csv": "GET",
    "takedowns:export_tracker_xlsx": "GET",
    "takedowns:export_txt": "GET",
}
# Ties a download to one asking for the password, so that one which was given up never starts later.
TICKET = "held_download"
HELD = "staff.held_downloads"
RELEASED = "staff.released_download"
# Each open tab may be asking for one.
MOST_HELD = 5
_SIGN_IN_PAGES = ("account_login", "mfa_authenticate", "account_reauthenticate")


@dataclass(frozen=True)
class HeldDownload:
    method: str
    address: str
    fields: list[tuple[str, str]]


def is_download(request: HttpRequest) -> bool:
    match = request.resolver_match
    return match is not None and ROUTES.get(match.view_name) == request.method


def is_sign_in_page(address: str) -> bool:
    return urlsplit(address).path in map(reverse, _SIGN_IN_PAGES)


def hold(request: HttpRequest, page: str) -> str:
    """Gives the address of `page` that lets this download go on."""
    fields = [(name, value) for name, values in typed(request).lists() for value in values]
    download = HeldDownload(str(request.method), request.get_full_path(), fields)
    ticket = secrets.token_urlsafe(12)
    held = [*request.session.get(HELD, {}).items(), (ticket, asdict(download))]
    request.session[HELD] = dict(held[-MOST_HELD:])
    return f"{page}{'&' if '?' in page else '?'}{TICKET}={ticket}"


def release(request: HttpRequest) -> str:
    """Uses up the ticket in this request's address, and gives the address without it."""
    query, held = request.GET.copy(), request.session.get(HELD, {})
    if download := held.pop(query.pop(TICKET)[-1], None):
        request.session.update({HELD: held, RELEASED: download})
    page = request.get_full_path().partition("?")[0]
    return f"{page}?{query.urlencode()}" if query else page


def offer(request: HttpRequest) -> None:
    """The first page to show `request.download` uses it up, so that a reload or Back starts nothing."""
    if RELEASED in request.session and not assurance.is_background(request):
        request.__dict__["download"] = SimpleLazyObject(partial(_take, request))


def _take(request: HttpRequest) -> HeldDownload | None:
    download = HeldDownload(**request.session.pop(RELEASED))
    return download if assurance.is_fresh(request.session) else None
