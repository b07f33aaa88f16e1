"""The admin's choices about casework, and the organisation's own words on the public pages."""

from collections.abc import Collection

from django.db import transaction
from django.utils import translation
from django.utils.translation import gettext_lazy as _

from cases.models import Policy
from protection.audit import chain as audit
from protection.staff.administration import promotions
from protection.staff.models import Promotion, Staff
from protection.staff.roles import Role, require_role

# Where the quick exit leads: a page that explains nothing if somebody sees it.
DEFAULT_EXIT_URL = "https://www.google.com/"
DEFAULT_TEXTS = {
    "opening_hours": _("We read new requests on working days. This form is not watched around the clock."),
    "crisis_lines": _(
        "Police, in an emergency in Japan: 110\n"
        "One-stop support centres for sexual violence in Japan: #8891\n"
        "Yorisoi Hotline, 24 hours, in Japan: 0120-279-338\n"
        "In another country, call your local emergency number."
    ),
    "hotlines": _(
        "Japan: Internet Hotline Center, https://www.internethotline.jp/\n"
        "Japan: child guidance centres, call 189\n"
        "United States: NCMEC, https://report.cybertip.org/\n"
        "United Kingdom: Internet Watch Foundation, https://www.iwf.org.uk/\n"
        "Other countries: INHOPE, https://www.inhope.org/"
    ),
}


def default_text(name: str, language: str) -> str:
    with translation.override(language):
        return str(DEFAULT_TEXTS[name])


def public_texts(language: str) -> dict[str, str]:
    own = Policy.current().texts
    return {name: own.get(f"{name}_{language}") or default_text(name, language) for name in DEFAULT_TEXTS}


def exit_url() -> str:
    return Policy.current().texts.get("exit_url") or DEFAULT_EXIT_URL


@transaction.atomic
def save(policy: Policy, on_duty: Collection[Staff], *, actor: Staff) -> None:
    require_role(actor, Role.ADMIN)
    policy.save()
    for staff in set(on_duty) - set(policy.on_duty.all()):
        if not staff.has_role(Role.SUPERVISOR):
            promotions.announce(staff, Promotion.Cause.ON_DUTY)
    policy.on_duty.set(on_duty)
    audit.record(
        "case_policy.changed",
        actor=actor,
        consent_days=policy.consent_days,
        unverified_days=policy.unverified_days,
        closed_days=policy.closed_days,
        purge_minors=policy.purge_minors,
        on_duty=[staff.pk for staff in on_duty],
    )
