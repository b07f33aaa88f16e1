"""One's own account and tokens."""

from uuid import UUID

from allauth.mfa.models import Authenticator
from allauth.mfa.webauthn import views as passkey_views
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from protection.core.refusals import Conflict
from protection.staff import forms, tokens
from protection.staff.administration import accounts, promotions
from protection.staff.models import Token
from protection.staff.roles import ANY_ROLE, Role
from protection.staff.signin import factors
from protection.staff.signin.access_control import StaffRequest, allow
from protection.staff.signin.adapters import SecondFactors
from protection.staff.views.entrance import passkeys_work
from protection.web.forms import posted


@allow(*ANY_ROLE)
def account(request: StaffRequest) -> HttpResponse:
    form = forms.Email(posted(request), initial={"email": request.user.email})
    if form.is_valid():
        accounts.change_own_email(request.user, form.cleaned_data["email"])
        messages.success(request, _("Saved."))
        return redirect("staff:account")
    held = list(factors.of(request.user))
    context = {
        "form": form,
        "has_app": any(factor.type == Authenticator.Type.TOTP for factor in held),
        "passkeys": [factor for factor in held if factor.type == Authenticator.Type.WEBAUTHN],
        "factor_count": len(held),
        "passkeys_work": passkeys_work(request),
        "codes_left": factors.recovery_codes_left(request.user),
    }
    return render(request, "staff/account.html", context)


@allow(*ANY_ROLE, fresh=True)
def remove_passkey(request: StaffRequest, pk: int) -> HttpResponse:
    """allauth's own view would let the last factor go."""
    if not SecondFactors().can_delete_authenticator(get_object_or_404(factors.of(request.user), pk=pk)):
        raise Conflict("last_factor", SecondFactors.error_messages["cannot_delete_authenticator"])
    return passkey_views.remove_webauthn(request, pk=pk)


@allow(*ANY_ROLE, fresh=True)
def token_list(request: StaffRequest) -> HttpResponse:
    form, secret = forms.NewToken(posted(request)), None
    if form.is_valid():
        secret = tokens.issue(request.user, actor=request.user, **form.cleaned_data)
        form = forms.NewToken()
    held = request.user.tokens.filter(expires_at__gt=timezone.now()).order_by("-created_at")
    return render(request, "staff/tokens.html", {"form": form, "secret": secret, "tokens": held})


@allow(*ANY_ROLE)
@require_POST
def revoke_token(request: StaffRequest, token_id: UUID) -> HttpResponse:
    token = get_object_or_404(Token, pk=token_id)
    tokens.revoke(token, actor=request.user)
    messages.success(request, _("The token was revoked."))
    return redirect("staff:tokens") if token.staff == request.user else redirect("staff:edit", token.staff_id)


@allow(Role.SUPERVISOR)
@require_POST
def acknowledge(request: StaffRequest, pk: int) -> HttpResponse:
    promotions.acknowledge(request.user, pk)
    return redirect("portal:today")
