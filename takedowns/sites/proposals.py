"""Whom a draft could go to, when its host is not in the directory yet."""

from takedowns.models import Lookup, Notice, RecipientKind
from takedowns.sites import hosts, lookups
from takedowns.sites.rdap import Suggestion


def proposals(notice: Notice) -> list[Suggestion]:
    """An entry to fill in by hand, a guess for the site itself, then what the registries said."""
    kind = notice.step if notice.step in RecipientKind.values else RecipientKind.SITE
    kind = {"cloudflare": RecipientKind.CDN, "esafety": RecipientKind.REGULATOR}.get(notice.route, kind)
    site, is_site = hosts.site_of(notice.host) if notice.host else "", kind == RecipientKind.SITE
    of_one_site = kind in (RecipientKind.SITE, RecipientKind.HOST, RecipientKind.CDN, RecipientKind.REGISTRAR)
    found = [Suggestion(kind, site if of_one_site else "", site if is_site else "")]
    if is_site and site and not hosts.is_address(site):
        found.append(Suggestion(kind, site, site, f"abuse@{site}", guessed=True))
    lookup = Lookup.objects.filter(finding=notice.findings.standing().first()).first()
    return found + (lookups.suggestions(lookup) if lookup else [])
