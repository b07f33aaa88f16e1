"""What a client had typed when the page changed under them: its language, or after they were idle."""

import time
from typing import Any

from django import forms
from django.http import HttpRequest
from django.utils.datastructures import MultiValueDict

from protection.web.forms import typed

KEY = "client.unsent"
# Time to find the receipt code. After it, somebody else may be holding the phone.
KEPT_SECONDS = 20 * 60
# Far above the longest message. Anybody can fill a session, so it has a limit.
MAX_CHARACTERS = 100_000


def keep(request: HttpRequest, path: str, owner: str | None = None) -> None:
    """`owner` is the hash of the receipt code that opened the page, if that is known."""
    values = dict(typed(request).lists())
    fits = (
        sum(len(name) + len(value) for name, listed in values.items() for value in listed) <= MAX_CHARACTERS
    )
    request.session[KEY] = {"path": path, "owner": owner, "values": values if fits else {}, "at": time.time()}


def _kept(request: HttpRequest) -> dict[str, Any]:
    kept = request.session.get(KEY, {})
    if kept and time.time() - kept["at"] > KEPT_SECONDS:
        del request.session[KEY]
        return {}
    return kept


def page_for(request: HttpRequest, owner: str) -> str | None:
    """The page to go back to after signing in again. Another client's code discards what was kept."""
    if (kept := _kept(request)) and kept["owner"] in (None, owner):
        return kept["path"]
    request.session.pop(KEY, None)
    return None


def fill_in(request: HttpRequest, form: forms.Form | None) -> None:
    """A hidden field names the text that is on the page now, so it is never carried over."""
    if _kept(request).get("path") != request.path:
        return
    values = MultiValueDict(request.session.pop(KEY)["values"])
    if values and form is not None and not form.is_bound:
        for field in form.visible_fields():
            form.initial[field.name] = field.field.widget.value_from_datadict(
                values, MultiValueDict(), field.html_name
            )
