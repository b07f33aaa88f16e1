"""Finding findings and sites by an address, a host, or a part of either."""

from contextlib import suppress
from itertools import product
from urllib.parse import unquote, urlsplit
from uuid import UUID

from django.db.models import CharField, Count, Max, Q
from django.db.models.functions import Cast
from django.urls import reverse
from django.utils.translation import ngettext

from cases import minors
from cases.casework.filters import folded
from cases.models import Case
from protection.core import links
from protection.portal.search.hits import MOST_HITS, HitKind, SearchHit, SearchResults
from protection.vault import keys
from takedowns.models.desk.sites import site_id
from takedowns.models.findings import FindingQuerySet
from takedowns.sites import hosts, url_keys

# A part of an address is found only by decrypting, so only this many of the newest findings are compared.
MOST_COMPARED = 3000
# Fewer letters are in most host names.
SHORTEST_HOST = 3


def _read(text: str) -> str:
    """The address in its one spelling, however it was pasted. Empty if the text is not one."""
    for attempt in (text, f"https://{text}"):
        with suppress(links.NotOneAddress):
            return links.one(attempt).url
    return ""


def _bare(url: str) -> str:
    plain = folded(unquote(url))
    return plain.removeprefix("https://").removeprefix("http://").removeprefix("www.").rstrip("/")


def _spellings(url: str) -> set[str]:
    """People leave out the scheme, `www.` and the last slash, and add tracking parameters and anchors."""
    rests = {form.partition("://")[2].removeprefix("www.") for form in minors.forms_of(url)}
    rests |= {rest.rstrip("/") + end for rest in rests for end in ("", "/")}
    return {"".join(parts) for parts in product(("https://", "http://"), ("", "www."), rests)}


def _site_names(findings: FindingQuerySet) -> dict[str, str]:
    """From decrypting one finding of each."""
    samples = findings.order_by().values("site_key").annotate(one=Max(Cast("pk", CharField())))
    rows = list(
        findings.filter(pk__in=list(samples.values_list("one", flat=True))).only(
            "case", "site_key", "page_url"
        )
    )
    keys.preload(row.case_id for row in rows)
    return {row.site_key: hosts.site_of(row.host) for row in rows}


def _sites(findings: FindingQuerySet, names: dict[str, str]) -> list[SearchHit]:
    rows = findings.standing().filter(site_key__in=list(names)[: MOST_HITS + 1])
    totals = list(
        rows.values_list("site_key", "case")
        .annotate(count=Count("pk"))
        .order_by("-count", "case")[: MOST_HITS + 1]
    )
    cases = Case.objects.in_bulk(case_id for _key, case_id, _count in totals)
    return [
        SearchHit(
            HitKind.SITE,
            site_id(key),
            reverse("takedowns:findings", args=[case_id], query={"site": key}),
            names[key],
            ngettext("%(count)d address", "%(count)d addresses", count) % {"count": count},
            cases[case_id],
        )
        for key, case_id, count in totals
    ]


def _at(findings: FindingQuerySet, url: str) -> list[UUID]:
    """By keyed hash, which reaches every finding however many there are."""
    wanted = [url_keys.url_key(spelling) for spelling in _spellings(url)]
    fields = ("page_key", "media_key", "whole_page_key", "whole_media_key")
    same = Q(*((f"{name}__in", wanted) for name in fields), _connector=Q.OR)
    return list(findings.filter(same).values_list("pk", flat=True)[: MOST_HITS + 1])


def _holding(findings: FindingQuerySet, parts: set[str], results: SearchResults) -> list[UUID]:
    urls = ("page_url", "media_url", "page_moved_to", "file_moved_to")
    rows = list(findings.only("case", *urls).order_by("-created_at")[: MOST_COMPARED + 1])
    results.incomplete |= len(rows) > MOST_COMPARED
    keys.preload(row.case_id for row in rows)
    spelt = ((row.pk, folded(unquote("\0".join(row.urls)))) for row in rows[:MOST_COMPARED])
    return [pk for pk, text in spelt if any(part in text for part in parts)]


def _findings(findings: FindingQuerySet, ids: list[UUID], *, exact: bool) -> list[SearchHit]:
    rows = findings.filter(pk__in=ids[: MOST_HITS + 1]).select_related("case")
    return [
        SearchHit(
            HitKind.FINDING,
            row.pk,
            reverse("takedowns:finding", args=[row.pk]),
            row.page_url,
            row.state_label,
            row.case,
            exact,
        )
        for row in rows
    ]


def add_to(results: SearchResults, findings: FindingQuerySet, text: str) -> None:
    """`findings` are those that the reader may see. A stopped one's address is hidden, here too."""
    findings, url = findings.filter(stopped=False), _read(text)
    typed, host = _bare(text), hosts.host_of(url)
    parts = {part for part in (typed, _bare(url)) if part}
    is_host = "/" not in typed and not (url and urlsplit(url).path.strip("/"))
    if url and not is_host and (same := _at(findings, url)):
        results.add(_findings(findings, same, exact=True))
        return
    if len(typed) < SHORTEST_HOST or not (url or typed.isascii()):
        return
    names = {url_keys.site_key(url): hosts.site_of(host)} if host else {}
    if not findings.filter(site_key__in=names).exists():
        known = _site_names(findings) if is_host else {}
        wanted = {*parts, *map(folded, names.values())}
        names = {key: name for key, name in known.items() if any(part in folded(name) for part in wanted)}
    if is_host and names:
        results.add(_sites(findings, names))
    # A file's host has no key, and neither has a host below a site's own name.
    below = host.removeprefix("www.") not in ("", *names.values())
    if not is_host or (below and "." in typed):
        near = findings.filter(site_key__in=names) if names else findings
        results.add(_findings(findings, _holding(near, parts, results), exact=False))
