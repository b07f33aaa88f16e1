"""A letter is composed afresh while its notice is a draft, and frozen once that is approved."""

from __future__ import annotations

import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import date, datetime
from typing import Any

from django.utils import timezone, translation
from django.utils.translation import gettext as _

from protection.organisation.models import Organisation
from takedowns import routes
from takedowns.letters import templates
from takedowns.models import Finding, Holder, Notice, Step
from takedowns.routes import PartKind, Route
from takedowns.routes.route import Signer
from takedowns.sites import holders, hosts

# Stands in a draft where a required part is still to be written.
GAP = "________"


@dataclass(frozen=True)
class Letter:
    subject: str
    body: str
    # The body without the addresses, for a web form that asks for those apart.
    message: str
    urls: Sequence[str]
    sender: str
    reply_to: str
    to_name: str
    to_email: str
    # Empty in a letter that an earlier release froze.
    to_form: str = ""

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.dump()).encode()).hexdigest()

    @property
    def around_urls(self) -> tuple[str, str, str]:
        """The text before the addresses, the addresses, and the text after them."""
        return self.body.partition("\n".join(self.urls)) if self.urls else (self.body, "", "")

    def dump(self) -> dict[str, Any]:
        return asdict(self)


def letter_of(notice: Notice) -> Letter:
    return Letter(**notice.frozen) if notice.frozen else compose(notice, list(notice.findings))


def _day(moment: datetime, language: str) -> str:
    day: date = timezone.localdate(moment)
    return f"{day.year}年{day.month}月{day.day}日" if language == "ja" else day.isoformat()


def _urls(notice: Notice, route: Route, findings: Sequence[Finding], asked: Sequence[Holder]) -> list[str]:
    """Those with personal details come first. A hotline, a lawyer and a search engine get every address."""
    sites: dict[object, set[str]] = defaultdict(set)
    for holder in () if notice.is_last_step else asked:
        sites[holder.finding_id].add(holder.site_key)
    ordered = sorted(findings, key=lambda finding: not finding.shows_details)
    urls = list(dict.fromkeys(url for each in ordered for url in holders.urls_for(each, sites[each.pk])))
    if route.urls_on_one_host and notice.host:
        return [url for url in urls if hosts.host_of(url) == notice.host]
    return urls


def _follows_a_request(notice: Notice) -> bool:
    earlier = notice.follows
    while earlier and not earlier.sent_at:
        earlier = earlier.follows
    return earlier is not None


def _circumstances(notice: Notice, findings: Sequence[Finding], asked: Sequence[Holder]) -> set[str]:
    """Why we write now. Nothing may be said of an earlier request that never left."""
    is_first = notice.step in (Step.SITE, Step.SEARCH)
    met = {f"to_{notice.step}" if is_first or _follows_a_request(notice) else f"first_to_{notice.step}"}
    if notice.step == Step.REMINDER and (past := getattr(notice.follows, "past", None)):
        # Its recipient never saw the reference that the import gave it.
        met = {"after_ledger" if past.is_dated else "after_undated"}
    if notice.step == Step.SITE and asked and all(holder.came_back_at for holder in asked):
        met.add("reappeared")
    pages = {finding.pk: finding.site_key for finding in findings if finding.shows_details}
    if pages and (not asked or any(pages.get(each.finding_id) == each.site_key for each in asked)):
        met.add(templates.PERSONAL_DETAILS)
    return met


def _conditions(notice: Notice, route: Route) -> set[str]:
    met = {notice.signer}
    if notice.signer != Signer.CLIENT:
        met.add("agent")
    if notice.recipient is None:
        met.add("no_recipient")
    elif notice.recipient.designated and notice.goes_by_form:
        met.add("own_channel")
    for part in route.parts(notice.signer):
        if part.kind is PartKind.OPTION:
            met.add(part.key if notice.answers.get(part.key) else f"not_{part.key}")
        elif part.kind is PartKind.CHOICE and notice.answers.get(part.only_if or part.key):
            met.add(f"{part.key}_{notice.answers.get(part.key)}")
    return met


def _sender(signer: str, parts: Mapping[str, str], organisation: Organisation) -> tuple[str, str]:
    """Who signs, and how to reach them. A client is reached only through the organisation."""
    ways = (organisation.address, organisation.email, organisation.phone, organisation.website)
    contact = "\n".join(filter(None, ways)) or GAP
    if signer == Signer.LAWYER:
        return parts["signatory"], parts["lawyer_contact"]
    return parts["client_name"] if signer == Signer.CLIENT else organisation.name or GAP, contact


def compose(notice: Notice, findings: Sequence[Finding], template: str | None = None) -> Letter:
    return with_shared_text(notice, findings, template)[0]


def with_shared_text(
    notice: Notice, findings: Sequence[Finding], template: str | None = None
) -> tuple[Letter, str]:
    """The letter, and its words with a mark in place of what differs between the notices of one batch."""
    route, library = routes.get(notice.route), templates.Library()
    organisation = Organisation.current().in_language(notice.language)
    asked = list(Holder.objects.filter(asks__notice=notice.pk))
    parts = {
        part.key: notice.answers.get(part.key) or (GAP if part.required else "")
        for part in route.parts(notice.signer)
        if part.is_text
    }
    sender, contact = _sender(notice.signer, parts, organisation)
    conditions = _conditions(notice, route) | _circumstances(notice, findings, asked)
    urls, background = _urls(notice, route, findings, asked), library.background(notice.language)
    earlier = {}
    # Only the recipient of the earlier notice is told its reference.
    if notice.step == Step.REMINDER and notice.follows and notice.follows.sent_at:
        when = _day(notice.follows.sent_at, notice.language)
        earlier = {"earlier_date": when, "earlier_reference": notice.follows.reference}
    values = parts | {
        "reference": notice.reference,
        "date": _day(timezone.now(), notice.language),
        "recipient": notice.recipient.name if notice.recipient else "",
        "sender": sender,
        "signature": parts.get("signatory", sender),
        "contact": contact,
        "organisation": organisation.name or GAP,
        "background": templates.fill(background, earlier, conditions),
    }
    whole = template or library.text(route.id, notice.language)
    subject, _newline, text = whole.partition("\n")
    with translation.override(notice.language):
        elsewhere = _("(the addresses that are entered in this form)")
    letter = Letter(
        subject=" ".join(templates.fill(subject, values, conditions).split()),
        body=templates.fill(text, values | {"urls": "\n".join(urls)}, conditions),
        message=templates.fill(text, values | {"urls": elsewhere}, conditions),
        urls=urls,
        sender=sender,
        reply_to=organisation.email,
        to_name=values["recipient"],
        to_email=notice.recipient.email if notice.recipient else "",
        to_form=notice.form_url,
    )
    marks = {
        "reference": f"‹{_('Reference')}›",
        "recipient": values["recipient"] and f"‹{_('Recipient')}›",
        "urls": f"‹{_('Addresses')}›",
        "background": templates.fill(background, dict.fromkeys(earlier, "‹…›"), conditions),
    }
    return letter, templates.fill(whole, values | marks, conditions)


def sample(name: str, language: str, template: str) -> str:
    """How a template reads, with made-up values."""
    if name == templates.BACKGROUND:
        earlier = {"earlier_date": _day(timezone.now(), language), "earlier_reference": "ABCD-2345-EFGH"}
        return templates.fill(template, earlier, templates.COMMON_CONDITIONS)
    route = routes.get(name)
    answers = {part.key: f"‹{part.label}›" for part in route.parts(route.signers[0]) if part.is_text}
    notice = Notice(reference="ABCD-2345-EFGH", route=name, language=language, signer=route.signers[0])
    notice.answers = answers
    finding = Finding(page_url="https://example.org/post/1", media_url="https://example.org/files/1.jpg")
    letter = compose(notice, [finding], template.strip())
    return f"{letter.subject}\n\n{letter.body}"
