"""Every route, as data. These are facts for building notices, not legal advice."""

from __future__ import annotations

from dataclasses import replace
from datetime import timedelta
from typing import TYPE_CHECKING

from dateutil.relativedelta import relativedelta
from django.utils.translation import gettext_lazy as _

from takedowns.routes.route import CLIENT_NAME, Part, PartKind, Route, Signer

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


def _confirm(key: str, statement: StrOrPromise) -> Part:
    return Part(key, statement, PartKind.CONFIRMATION)


DESCRIPTION = Part(
    "description",
    _("What is shown"),
    hint=_("Just enough to find it, such as “the second photo in post 14”. Do not describe the body."),
)
REASON = Part("reason", _("Why the right is infringed"))
RIGHT = Part(
    "right", _("The right that is infringed"), PartKind.LINE, _("Such as privacy, honour or likeness.")
)
GOOD_FAITH = _confirm(
    "good_faith", _("The signer believes in good faith that the notice is true and complete.")
)
INTIMATE = _confirm("intimate", _("The client is shown nude, in a sexual act or in another intimate state."))
NO_CONSENT = _confirm("no_consent", _("The client did not agree to its being published."))

NO_CLOCK = _("The law sets no deadline.")
TWO_DAYS_JAPAN = _(
    "No deadline. The host may remove it without liability once the uploader has left its inquiry "
    "unanswered for two days."
)
HOST_ASKS_UPLOADER = _("The host asks the uploader about it, so the uploader will learn of the request.")

_GOOGLE = Route(
    "google",
    _("Google: removal from search results"),
    NO_CLOCK,
    source="Google Search Help",
    secondary=True,
    own_parts=(INTIMATE, NO_CONSENT, _confirm("unpaid", _("The client is not being paid for this content."))),
    warnings=(_("Only the search result goes. The page stays where it is."),),
    uploader=_("The site’s owner may notice that the page has left the search results."),
    needs_authority=True,
    web_form=True,
)

_ALL = (
    Route("general", _("Plain request for removal"), NO_CLOCK, signers=(Signer.ORGANISATION,)),
    Route(
        "take_it_down",
        _("United States: TAKE IT DOWN Act"),
        _("48 hours, which also covers the identical copies that the platform knows of."),
        source="47 U.S.C. § 223a",
        own_parts=(
            DESCRIPTION,
            _confirm("client_belief", _("The client believes in good faith that it is not consensual.")),
        ),
        warnings=(
            _("It counts only if it is sent through the platform’s own reporting process."),
            _("The platform needs neither the client’s name nor an identity document."),
            _("If the platform does not act, complain to the Federal Trade Commission."),
        ),
        needs_signature=True,
        needs_authority=True,
        deadline=timedelta(hours=48),
    ),
    Route(
        "dmca",
        _("United States: copyright (DMCA)"),
        NO_CLOCK,
        source="17 U.S.C. § 512(c)(3)",
        own_parts=(
            Part("work", _("The copyrighted work"), hint=_("Such as “a photo that the owner took in 2024”.")),
            _confirm("owns_copyright", _("The client owns the copyright, usually by having taken it.")),
            _confirm("client_opt_in", _("The client heard the risks of this route, and chose it.")),
            GOOD_FAITH,
            _confirm("perjury", _("The signer declares their authority under penalty of perjury.")),
        ),
        warnings=(
            _("Use it only if the copyright is the client’s. Being in the picture is not enough."),
            _("After a counter-notice, the content comes back in 10 to 14 business days."),
        ),
        uploader=_("The whole notice is often passed to the uploader, or published."),
        needs_signature=True,
        needs_authority=True,
    ),
    Route(
        "dsa",
        _("European Union: Digital Services Act"),
        NO_CLOCK,
        source="Regulation (EU) 2022/2065, Article 16",
        own_parts=(
            Part("illegality", _("Why it is illegal"), hint=_("Name the law if you can.")),
            GOOD_FAITH,
        ),
        signers=(Signer.ORGANISATION,),
        uploader=_("The uploader may be told who sent it, which is why the organisation signs."),
        needs_email=True,
    ),
    Route(
        "gdpr",
        _("European Union: erasure under the GDPR"),
        _("One month, which the recipient may extend by two more."),
        source="Regulation (EU) 2016/679, Articles 12 and 17",
        secondary=True,
        own_parts=(
            CLIENT_NAME,
            Part("ground", _("The ground for erasure"), hint=_("Such as that it was processed unlawfully.")),
        ),
        warnings=(_("The site learns who the client is. Its operator may be the person who posted it."),),
        needs_authority=True,
        deadline=relativedelta(months=1),
        extension=relativedelta(months=2),
    ),
    Route(
        "uk_osa",
        _("United Kingdom: Online Safety Act"),
        _("48 hours."),
        source="Online Safety Act 2023, section 20A",
        secondary=True,
        own_parts=(INTIMATE, GOOD_FAITH),
        warnings=(_("The provider may question whether the sender is entitled to report it."),),
        needs_authority=True,
        deadline=timedelta(hours=48),
    ),
    Route(
        "jp_private_image",
        _("Japan: private sexual images act"),
        TWO_DAYS_JAPAN,
        source="私事性的画像記録の提供等による被害の防止に関する法律 第4条",
        own_parts=(
            DESCRIPTION,
            _confirm("infringed", _("It infringes the client’s honour or the peace of their private life.")),
            REASON,
            _confirm("private_image", _("It is a private sexual image within the meaning of the act.")),
        ),
        signers=(Signer.CLIENT,),
        warnings=(_("It does not cover fakes, or images that were made for others to see."),),
        uploader=HOST_ASKS_UPLOADER,
    ),
    Route(
        "jp_platform",
        _("Japan: information distribution platform act"),
        _(
            "A designated large platform must answer in seven days. Other hosts have no deadline, and may "
            "remove it without liability seven days after asking the uploader."
        ),
        source="情報流通プラットフォーム対処法 第3条・第25条",
        secondary=True,
        own_parts=(
            CLIENT_NAME,
            Part("client_address", _("The client’s address"), PartKind.LINE, identifies=True),
            DESCRIPTION,
            RIGHT,
            REASON,
            Part("pass_name", _("May the host give the client’s name to the uploader?"), PartKind.OPTION),
        ),
        signers=(Signer.CLIENT, Signer.LAWYER),
        warnings=(
            _("The notice first asks for removal at once, under Article 3(2)(i), with no inquiry."),
            _("The host may want an identity document and a seal. Neither is ever sent from here."),
        ),
        uploader=HOST_ASKS_UPLOADER,
        needs_authority=True,
        deadline_if_designated=relativedelta(days=7),
    ),
    Route(
        "jp_av",
        _("Japan: act on harm from adult video appearances"),
        TWO_DAYS_JAPAN,
        source="AV出演被害防止・救済法 第15条・第16条",
        own_parts=(
            DESCRIPTION,
            RIGHT,
            REASON,
            _confirm("av_work", _("It is a sexual video work within the meaning of the act.")),
            Part(
                "no_contract",
                _("Was there no contract, or was it rescinded or cancelled?"),
                PartKind.OPTION,
            ),
        ),
        signers=(Signer.CLIENT,),
        warnings=(_("Article 15 applies only if there was no contract, or it was rescinded or cancelled."),),
        uploader=HOST_ASKS_UPLOADER,
    ),
    Route(
        "esafety",
        _("Australia: complaint to the eSafety Commissioner"),
        _("24 hours, counted from eSafety’s own notice to the site, not from ours."),
        source="eSafety Commissioner",
        own_parts=(NO_CONSENT, _confirm("australian_link", _("The case has a connection with Australia."))),
        warnings=(_("eSafety acts only where there is a connection with Australia."),),
        needs_authority=True,
        deadline_after_order=timedelta(hours=24),
    ),
    _GOOGLE,
    replace(_GOOGLE, id="bing", title=_("Bing: removal from search results"), source="Microsoft"),
    Route(
        "cloudflare",
        _("Cloudflare: abuse form"),
        NO_CLOCK,
        source="Cloudflare",
        warnings=(_("Cloudflare removes nothing itself. It only forwards the report."),),
        uploader=_("The sender’s name and email, and the addresses, may be passed to others."),
        needs_email=True,
        web_form=True,
        urls_on_one_host=250,
        max_message=2000,
    ),
)
ROUTES = {route.id: route for route in _ALL}
