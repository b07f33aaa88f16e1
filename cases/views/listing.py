"""The list of cases, and registering a client."""

from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from cases.casework import filters, lifecycle, long_actions
from cases.consent import wordings
from cases.forms.staff import FilterForm, RegisterForm
from cases.models import ConsentKind
from protection.audit import listings
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.vault import keys
from protection.web.forms import posted, refusals_on, typed
from protection.web.paging import page_of

SEARCHED_TEXT = "cases.searched_text"


@allow(Role.CASEWORKER)
def case_list(request: StaffRequest) -> HttpResponse:
    """A search is posted and kept in the session: a name in the address would reach histories and logs."""
    if request.method == "POST":
        query = typed(request)
        request.session[SEARCHED_TEXT] = "".join(query.pop("q", []))
        query["searched"] = "1"
        return redirect(f"{request.path}?{query.urlencode()}")
    query = request.GET.copy()
    if "searched" in query:
        query["q"] = request.session.get(SEARCHED_TEXT, "")
    form = FilterForm(query)
    chosen = form.cleaned_data if form.is_valid() else {}
    filtered = any(chosen.values())
    text = chosen.pop("q", "")
    page = page_of(request, filters.find(request.user, text=text, **chosen))
    keys.preload(case.pk for case in page)
    shown = [case.pk for case in page]
    listings.record("cases.listed", shown, actor=request.user, count=len(page), searched=bool(text))
    context = {"form": form, "page": page, "filtered": filtered, "erasures": long_actions.erasures()}
    return render(request, "cases/list.html", context)


@allow(Role.CASEWORKER)
def register(request: StaffRequest) -> HttpResponse:
    form = RegisterForm(posted(request), initial={"language": get_language()})
    if form.is_valid():
        with refusals_on(form, "adult"):
            return redirect("cases:detail", lifecycle.register(**form.cleaned_data, actor=request.user).pk)
    texts = [
        (language, name, [(kind.label, wordings.current(kind, language)) for kind in ConsentKind])
        for language, name in settings.LANGUAGES
    ]
    context = {"heading": _("Register a client"), "button": _("Open the case"), "back": reverse("cases:list")}
    return render(request, "cases/register.html", {"form": form, "texts": texts, **context})
