"""The form that a reply points to. It is only proposed as a contact, since anybody can write to us."""

import re
from urllib.parse import parse_qsl, urlencode, urlsplit

from protection.core import links
from takedowns.inbox import threads
from takedowns.inbox.sorting import own_words
from takedowns.letters import composition
from takedowns.models import Contact, ContactSource, HolderHost, Mail, Notice, RecipientKind
from takedowns.sites import hosts, url_keys

# Above what a site's own pages give.
MERIT = 300
_FORM_WORDS = re.compile(
    r"form|report|abuse|remov|takedown|dmca|delet|contact|inquir|フォーム|申請|依頼", re.I
)


def _without_case(url: str, telling: list[str]) -> str:
    """Contacts are shared by all cases, and a link often comes filled in with the address or the ticket."""
    parts = urlsplit(url)

    def tells(value: str) -> bool:
        return any(each in value.upper() for each in telling)

    kept = [
        (name, value)
        for name, value in parse_qsl(parts.query)
        if not re.search("[/@]", value) and not tells(value)
    ]
    bare = parts._replace(query=urlencode(kept), fragment="" if tells(parts.fragment) else parts.fragment)
    return "" if tells(parts.path) else bare.geturl()


def in_mail(mail: Mail, notice: Notice) -> str:
    """The likeliest address among the sender's own words, or nothing."""
    content, letter = threads.parsed(mail), composition.letter_of(notice)
    lines = own_words.lines_of(content.text, letter.body)
    found = [link for link in links.find("\n".join(lines)) if link.url and "://" in link.typed]
    pages = notice.case.findings.filter(page_key__in=[url_keys.url_key(link.url) for link in found])
    posted = {*letter.urls, *(finding.page_url for finding in pages.only("case", "page_url"))}

    def hints(link: links.Link) -> tuple[bool, bool]:
        before = " ".join(lines[max(link.line - 2, 0) : link.line + 1]).partition(link.typed)[0]
        return bool(_FORM_WORDS.search(before)), bool(_FORM_WORDS.search(link.url))

    ranked = sorted((link for link in found if link.url not in posted), key=hints, reverse=True)
    telling = [notice.reference, *threads.ticket_numbers(content)]
    return next(filter(None, (_without_case(link.url, telling) for link in ranked)), "")


def propose(mail: Mail, notice: Notice) -> list[Contact]:
    """For each host that the notice concerns. One that is known already is given again."""
    if notice.is_last_step or not (url := in_mail(mail, notice)):
        return []
    kind = notice.recipient.kind if notice.recipient else RecipientKind.SITE
    contacts = []
    for host in HolderHost.objects.filter(pk__in=notice.asks.values("holder__host_key")):
        known = next(
            (each for each in host.contacts.filter(kind=kind) if each.form_url == url and not each.email),
            None,
        )
        name = notice.recipient.name if notice.recipient else hosts.site_of(host.name)
        fields = {"kind": kind, "source": ContactSource.REPLY, "name": name, "form_url": url, "merit": MERIT}
        contacts.append(known or host.contacts.create(**fields))
    return contacts
