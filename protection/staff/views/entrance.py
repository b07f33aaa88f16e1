"""Before the portal: choosing a password, and setting up a second factor."""

from contextlib import suppress
from ipaddress import ip_address

from allauth.account.utils import perform_login
from django.contrib import auth
from django.http import HttpRequest, HttpResponse
from django.http.request import split_domain_port
from django.shortcuts import redirect, render

from protection.staff import forms
from protection.staff.administration import invitations
from protection.staff.roles import ANY_ROLE
from protection.staff.signin import assurance, factors
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.forms import posted, refusals_on
from protection.web.security import ratelimit

# Requests and seconds: room for a whole office on its first morning.
WELCOME_LIMIT = (120, 600)


def welcome(request: HttpRequest, secret: str) -> HttpResponse:
    """Opening the link changes nothing, so a chat program's preview does not use it up."""
    ratelimit.check(request, "welcome", *WELCOME_LIMIT)
    invited = invitations.find(secret).staff
    form = forms.Welcome(posted(request), invited)
    if form.is_valid():
        with refusals_on(form):
            given = form.cleaned_data
            staff = invitations.accept(
                secret, given["password"], given.get("name", ""), given.get("email", "")
            )
            auth.logout(request)
            assurance.note_password(request.session)
            return perform_login(request, staff)
    return render(request, "staff/welcome.html", {"form": form, "invited": invited})


def passkeys_work(request: HttpRequest) -> bool:
    """Browsers offer passkeys only to a site with a name, over HTTPS or on localhost."""
    host = split_domain_port(request.get_host())[0]
    with suppress(ValueError):
        ip_address(host.strip("[]"))
        return False
    return request.is_secure() or host == "localhost"


@allow(*ANY_ROLE, enrolling=True)
def second_factor(request: StaffRequest) -> HttpResponse:
    if factors.of(request.user).exists():
        return redirect("staff:account")
    return render(request, "staff/second_factor.html", {"passkeys_work": passkeys_work(request)})
