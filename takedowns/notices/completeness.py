"""What a notice still lacks, and what it would give away."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from cases import minors
from cases.consent import authority
from cases.identity import names
from cases.models import Case, ConsentKind
from matching.interface import denied_by_client
from protection.core.refusals import Refused
from protection.documents import pdf
from protection.organisation.models import Organisation
from takedowns import routes
from takedowns.letters import answers
from takedowns.letters.composition import Letter
from takedowns.models import Finding, Holder, Notice, State, Suspension
from takedowns.routes import PartKind, Route
from takedowns.routes.route import Signer
from takedowns.sites import hosts


@dataclass(frozen=True)
class Omission:
    code: str
    text: str


def refuse(lacks: Sequence[Omission]) -> None:
    if lacks:
        detail = " ".join([_("The notice is not ready."), *(lack.text for lack in lacks)])
        raise Refused("incomplete", detail, missing=[lack.code for lack in lacks])


def contains_name(case: Case, text: str) -> bool:
    """Whether the text has a name that we know the client by, however it is spaced."""
    return names.occur_in(names.of(case), text)


def name_faults(notice: Notice) -> Iterator[Omission]:
    for part in answers.identifying(notice):
        text = _("“%(part)s” identifies the client, whom this notice may not name.")
        if part.reaches_uploader:
            text = _("“%(part)s” identifies the client, and the host must show it to the uploader.")
        yield Omission("name_not_allowed", text % {"part": part.label})


def shows_minor(findings: Sequence[Finding]) -> bool:
    stopped = minors.stopped_among(url for finding in findings for url in finding.urls)
    return bool(stopped) or any(finding.stopped for finding in findings)


def may_name(notice: Notice) -> bool:
    """True also when the notice names nobody."""
    is_named = routes.get(notice.route).names_client(notice.signer)
    return not is_named or notice.case.has_consent(ConsentKind.NAMING)


def permissions(notice: Notice, findings: Sequence[Finding]) -> Iterator[Omission]:
    """These can lapse after approval, so they are asked again whenever the notice is about to leave."""
    case, route = notice.case, routes.get(notice.route)
    if not case.is_working:
        yield Omission("case_not_working", _("The case is paused or has ended."))
    if not case.has_consent(ConsentKind.REMOVAL):
        yield Omission("removal_consent", _("The client has not agreed to removal requests."))
    if not may_name(notice):
        yield Omission("naming_consent", _("This notice names the client, who has not agreed to that."))
    if route.needs_authority and notice.signer != Signer.CLIENT and not authority.current(case):
        yield Omission("authority", _("The client has not signed an authority to act."))
    if Suspension.objects.filter(case=case).exists():
        yield Omission("held", _("The notices of this case are suspended."))
    if case.look_alike and not all(finding.client_confirmed for finding in findings):
        yield Omission(
            "client_confirmation", _("The client has a look-alike, and must confirm each finding.")
        )
    if shows_minor(findings):
        yield Omission("may_be_minor", _("One of its findings may show a minor."))
    if any(finding.retracted_at for finding in findings):
        yield Omission("retracted", _("One of its findings was retracted."))
    if notice.recipient and notice.recipient.confirmed_by_id is None:
        yield Omission("recipient_unconfirmed", _("Nobody has confirmed this recipient yet."))
    if notice.recipient and notice.recipient.bounced_at and not notice.goes_by_form:
        yield Omission("recipient_bounced", _("Mail to this recipient’s address has come back undelivered."))
    if notice.frozen:
        yield from _overtaken(notice, Letter(**notice.frozen))


def _overtaken(notice: Notice, letter: Letter) -> Iterator[Omission]:
    """Approved words cannot change, so what has made them wrong needs a new draft."""
    is_same_form = letter.to_form in ("", notice.form_url) or not notice.goes_by_form
    if notice.recipient and (letter.to_email != notice.recipient.email or not is_same_form):
        text = _("The recipient’s address has changed since approval. Replace it with a new draft.")
        yield Omission("recipient_changed", text)
    if notice.asks.filter(settled=True).exists():
        text = _("Something in it was removed and has come back since approval. Replace it with a new draft.")
        yield Omission("came_back", text)


def _parts(notice: Notice, route: Route) -> Iterator[Omission]:
    for part in route.parts(notice.signer):
        if answers.is_missing(part, notice.answers):
            words = _("Confirm: %(part)s") if part.kind is PartKind.CONFIRMATION else _("Fill in: %(part)s")
            yield Omission(part.key, words % {"part": part.label})


def _form(notice: Notice, route: Route, findings: Sequence[Finding], letter: Letter) -> Iterator[Omission]:
    if not letter.urls:
        yield Omission("urls", _("It lists no address."))
    limit = route.urls_on_one_host
    if limit and (len(letter.urls) > limit or len(set(map(hosts.host_of, letter.urls))) > 1):
        text = _("This form takes up to %(count)d addresses, all on one host name.")
        yield Omission("url_limit", text % {"count": limit})
    elif notice.form_limit and len(letter.urls) > notice.form_limit and len(findings) > 1:
        yield Omission("url_limit", _("It has more addresses than the form takes."))
    if route.max_message and len(letter.message) > route.max_message:
        text = _("This form takes a message of up to %(count)d characters.")
        yield Omission("message_limit", text % {"count": route.max_message})


def missing(notice: Notice, findings: Sequence[Finding], letter: Letter) -> list[Omission]:
    route, organisation = routes.get(notice.route), Organisation.current().in_language(notice.language)
    lacks = [*permissions(notice, findings), *_parts(notice, route), *_form(notice, route, findings, letter)]
    reachable = organisation.email or (not route.needs_email and (organisation.phone or organisation.address))
    if notice.signer != Signer.LAWYER and not (organisation.name and reachable):
        text = _("The organisation’s name or email address is missing from Settings.")
        lacks.append(Omission("organisation_contact", text))
    return lacks


def cautions(notice: Notice, findings: Sequence[Finding], letter: Letter) -> Iterator[str]:
    """Things to know that do not block approval."""
    yield from map(str, routes.get(notice.route).warnings)
    if notice.recipient and notice.recipient.guessed:
        yield _("The recipient’s email address is a guess.")
    is_general = notice.is_last_step or routes.get(notice.route).web_form
    if (
        not is_general
        and Holder.objects.filter(asks__notice=notice).values("site_key").distinct().count() > 1
    ):
        yield _("It lists pages on several sites. The recipient learns of them all.")
    if not denied_by_client(notice.case_id).isdisjoint(each.candidate_id for each in findings):
        yield _("The client has said that one of its pictures is not them.")
    complied = set(notice.asks.exclude(holder__gone_at=None).values_list("holder__finding", flat=True))
    gone = sum(finding.state == State.REMOVED or finding.pk in complied for finding in findings)
    if gone and notice.sent_at is None:
        yield ngettext(
            "%(count)d of its findings is already removed.",
            "%(count)d of its findings are already removed.",
            gone,
        ) % {"count": gone}
    lacking = sum(finding.wants_capture and finding.state != State.REMOVED for finding in findings)
    if lacking and notice.case.has_consent(ConsentKind.EVIDENCE):
        yield ngettext(
            "%(count)d finding has no evidence yet. None can be captured once it is removed.",
            "%(count)d findings have no evidence yet. None can be captured once they are removed.",
            lacking,
        ) % {"count": lacking}
    if absent := pdf.missing_characters(letter.subject + letter.body):
        text = _("The PDF cannot show these characters, so use the text or the email: %(characters)s")
        yield text % {"characters": " ".join(absent[:20])}


def disclosures(notice: Notice) -> Iterator[str]:
    """What the recipient learns."""
    yield _("The listed addresses, and that the person shown there wants them removed.")
    if notice.signer == Signer.LAWYER:
        yield _("The lawyer’s name and contact details.")
    else:
        yield _("The organisation’s name and contact details, and that it supports this person.")
    route = routes.get(notice.route)
    for part in route.parts(notice.signer):
        if part.is_text and (part.identifies or notice.answers.get(part.key)):
            yield f"{part.label}: {notice.answers.get(part.key) or '—'}"
    if not route.names_client(notice.signer):
        yield _("Not the client’s name, and no image.")
