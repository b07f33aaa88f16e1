"""How every form is drawn, and how a refusal reaches it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import BadRequest
from django.forms import BaseForm
from django.forms.renderers import TemplatesSetting

from protection.refusals import Refused


class Renderer(TemplatesSetting):
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"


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


def sent(form: BaseForm) -> dict[str, Any]:
    """The values of a form that only a page's own buttons fill in, so that anything else is a bad request."""
    if not form.is_valid():
        raise BadRequest
    return form.cleaned_data
