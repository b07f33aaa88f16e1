"""Turns what a ledger says of a recipient into an entry of the directory, which nobody has confirmed."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from cases.identity import names
from protection.core import links
from protection.core.refusals import Refused
from takedowns.ledgers.reading import words
from takedowns.models import Recipient, RecipientKind
from takedowns.sites import cdns, directory, hosts

_EMAIL = re.compile(r"[a-z0-9_.%+-]{1,64}@[a-z0-9-]+(?:\.[a-z0-9-]+)+", re.I)
_URL = re.compile(r"https?://\S+", re.I)
# These say only that the site was asked. One entry for them all would get one letter about every site.
_ANY_SITE = re.compile(
    r"(?:掲載|当該|各)?(?:サイト|掲示板|ブログ)?の?(?:管理[者人]|運営(?:者|会社|元)?|事務局|本人|投稿者)?"
    r"(?:削除依頼|お?問い?合わ?せ|通報)?(?:フォーム|メール|窓口)?|その他|不明"
    r"|(?:the )?(?:web ?)?(?:site)? ?(?:admin(?:istrator)?|owner|operator|webmaster|master)?"
    r"|(?:web|contact|abuse|report)? ?(?:form|e-?mail)?|other|unknown"
)
_ANY_OF_A_KIND = re.compile(
    r"(?:ホスティング|サーバー?|プロバイダー?)(?:会社|事業者|業者)?|レジストラ|検索エンジン"
    r"|host(?:ing)?(?: provider| company)?|registrar|cdn|search engines?"
)
_KINDS = {
    RecipientKind.SEARCH: re.compile(r"google|グーグル|\bbing\b|検索|search engine"),
    RecipientKind.CDN: re.compile(r"\bcdn\b|クラウドフレア"),
    RecipientKind.REGISTRAR: re.compile(r"レジストラ|registrar"),
    RecipientKind.HOST: re.compile(r"ホスティング|サーバ|プロバイダ|hosting|^host$"),
    RecipientKind.REGULATOR: re.compile(
        r"警察|法務局|ホットライン|セーフライン|police|hotline|helpline|esafety"
    ),
    RecipientKind.LAWYER: re.compile(r"弁護士|法律事務所|lawyer|solicitor|attorney"),
}
# For a page here, Google is the site.
_GOOGLES_OWN = re.compile(r"(?:^|\.)(?:google\w*|blogspot|blogger|youtube|youtu)\.")
_LONGEST = 500


@dataclass(frozen=True)
class RecordedRecipient:
    name: str
    email: str
    form_url: str
    kind: RecipientKind
    # A search engine's route, if it has one of its own. Such a one needs no entry.
    engine: str

    @property
    def identity(self) -> tuple[str, str]:
        return self.kind, self.email.casefold() or self.form_url or words.plain(self.name)


def _kind(name: str, address: str, host: str) -> RecipientKind:
    kind = next((kind for kind, pattern in _KINDS.items() if pattern.search(words.plain(name))), None)
    if kind is None and re.search(r"[@./]google\.com\b", address):
        kind = RecipientKind.SEARCH
    if kind == RecipientKind.SEARCH and "検索" not in name and _GOOGLES_OWN.search(host):
        return RecipientKind.SITE
    return kind or (RecipientKind.CDN if cdns.in_name(f"{name} {address}") else RecipientKind.SITE)


def _engine(text: str) -> str:
    if re.search("google|グーグル", words.plain(text)):
        return "google"
    return "bing" if "bing" in words.plain(text) else ""


# A ledger names the same few again and again.
@lru_cache(4096)
def parse(text: str, host: str) -> RecordedRecipient:
    """`host` is that of the page that it was asked about."""
    text = unicodedata.normalize("NFKC", text[:_LONGEST])
    url, rest = _URL.search(text), _URL.sub(" ", text)
    email = found[0] if (found := _EMAIL.search(rest)) else ""
    form = link.url if url and (link := next(links.find(url[0]), None)) and not link.doubt else ""
    name = " ".join(re.sub(r"mailto:|[<(]\s*[>)]|[<(]\s*$", " ", _EMAIL.sub(" ", rest)).split()).strip(" :,")
    kind = _kind(name, email or form, host)
    return RecordedRecipient(name, email, form, kind, _engine(text) if kind == RecipientKind.SEARCH else "")


class RecipientBook:
    """For one run of one import. An entry that the directory has already is used, and never changed."""

    def __init__(self, requests: Iterable[tuple[str, str]], pages: Iterable[str]) -> None:
        """`requests` holds each recipient's text with a host that it was asked about."""
        self.added = 0
        self._known, self._pages = directory.Directory(), set(map(links.without_anchor, pages))
        self._made: dict[tuple[str, str], Recipient | None] = {}
        self._hosts: dict[tuple[str, str], set[str]] = defaultdict(set)
        for text, host in set(requests):
            self._hosts[parse(text, host).identity].add(host.removeprefix("www."))
        self.entry = cache(self._entry)

    def _entry(self, said: RecordedRecipient, client_name: str) -> Recipient | None:
        """Call it in a transaction. The directory outlives every case, so it holds nothing of a client's."""
        if links.without_anchor(said.form_url) in self._pages:
            said = replace(said, form_url="")
        if said.engine or names.occur_in([client_name], f"{said.name} {said.email} {said.form_url}"):
            return None
        if said.identity not in self._made:
            self._made[said.identity] = self._listed(said) or self._new(said)
        return self._made[said.identity]

    def _listed(self, said: RecordedRecipient) -> Recipient | None:
        if said.email:
            return next(
                (each for each in self._known.all if each.email.casefold() == said.email.casefold()), None
            )
        if said.form_url:
            return next((each for each in self._known.all if each.form_url == said.form_url), None)
        return next(
            (each for each in self._known.all if words.plain(each.name) == words.plain(said.name)), None
        )

    def _answers_for(self, said: RecordedRecipient) -> list[str]:
        """One that was asked about several sites may be anybody, so it answers only for its own."""
        asked, own = self._hosts[said.identity], said.email.partition("@")[2] or hosts.host_of(said.form_url)
        if not own or said.kind != RecipientKind.SITE:
            return []
        if len(set(map(hosts.site_of, asked))) > 1:
            asked = {host for host in asked if hosts.site_of(host) == hosts.site_of(own.lower())}
        return sorted(host for host in asked if not self._known.for_host(host))

    def _new(self, said: RecordedRecipient) -> Recipient | None:
        plain = words.plain(said.name)
        name = "" if _ANY_SITE.fullmatch(plain) or _ANY_OF_A_KIND.fullmatch(plain) else said.name
        name = name or said.email or hosts.host_of(said.form_url)
        fields = {
            "name": name[: directory.MAX_NAME_CHARACTERS],
            "kind": said.kind,
            "email": said.email,
            "form_url": said.form_url,
            "hosts": self._answers_for(said),
        }
        # Without a name, or with an address that the directory refuses, the notice keeps only the text.
        with suppress(Refused):
            made = directory.write(Recipient(name=""), fields, None)
            self.added += 1
            return made
        return None
