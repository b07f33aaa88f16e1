"""How every form is drawn, and how a refusal reaches it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.forms import BaseForm
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect

from protection.core.refusals import Refused
from protection.web import submissions


class Renderer(TemplatesSetting):
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"


def posted(request: HttpRequest) -> Any:
    """The data to bind a form to. An empty POST is still a POST."""
    return request.POST if request.method == "POST" else None


def typed(request: HttpRequest) -> QueryDict:
    """What was posted, without what every form carries. It can be changed, and go into an address."""
    values = request.POST.copy()
    for name in ("csrfmiddlewaretoken", submissions.FIELD):
        values.pop(name, None)
    return values


@contextmanager
def refusals_on(form: BaseForm, field: str | None = None) -> Iterator[None]:
    """Shows a refusal as an error of the form, which keeps what was typed.

    if form.is_valid():
        with refusals_on(form):
            act(form.cleaned_data["x"])
            return redirect(...)
    return render(...)
    """
    try:
        yield
    except Refused as refusal:
        form.add_error(field, refusal.detail)


def submit(
    request: HttpRequest,
    form: BaseForm,
    act: Callable[[], object],
    *,
    then: Callable[[], str],
    done: str = "",
) -> HttpResponse | None:
    """Acts on a valid form, and leads to the page that `then` names, or to `act`'s own response.

    None means that the form is to be shown, with any refusal on it.
    """
    if form.is_valid():
        with refusals_on(form):
            answer = act()
            if done:
                messages.success(request, done)
            return answer if isinstance(answer, HttpResponse) else redirect(then())
    return None


def sent(form: BaseForm) -> dict[str, Any]:
    """The values of a form that only a page's own buttons fill in, so that anything else is a bad request."""
    if not form.is_valid():
        raise BadRequest
    return form.cleaned_data
