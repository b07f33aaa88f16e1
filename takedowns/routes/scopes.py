"""Whom each route is for. It decides what a page offers first; staff and the API may still choose any."""

from dataclasses import dataclass

from takedowns.routes.catalogue import ROUTES

_EU = "AT BE BG CY CZ DE DK EE ES FI FR GR HR HU IE IT LT LU LV MT NL PL PT RO SE SI SK EU"
EU = frozenset(_EU.split())
US, UK, JAPAN = frozenset({"US"}), frozenset({"GB", "UK"}), frozenset({"JP"})


@dataclass(frozen=True)
class Addressee:
    """What is known of whoever a notice goes to. An empty text means that it is not known."""

    # A `RecipientKind`.
    kind: str
    name: str = ""
    country: str = ""
    language: str = ""
    designated: bool = False


@dataclass(frozen=True)
class RouteScope:
    # The kinds of recipient that it binds. With none, it is for all.
    kinds: tuple[str, ...] = ()
    # Where it is law. With none, it is for every country.
    countries: frozenset[str] = frozenset()
    # A recipient that works in this language serves that country's public, wherever it is.
    language: str = ""
    # It also binds the platforms that Japan has designated, wherever they are.
    designated: bool = False
    # It is worth trying on a recipient whose country is not known.
    when_unplaced: bool = False
    # It is one company's own form. These are the words in that company's name.
    company: tuple[str, ...] = ()

    def covers(self, to: Addressee) -> bool:
        if self.kinds and to.kind not in self.kinds:
            return False
        if self.company:
            return not to.name or any(word in to.name.casefold() for word in self.company)
        return (
            not self.countries
            or to.country in self.countries
            or (self.when_unplaced and not to.country)
            or (self.designated and to.designated)
            or (bool(self.language) and to.language == self.language)
        )


_JAPANESE_LAW = RouteScope(("site", "host"), JAPAN, language="ja")
SCOPES = {
    "general": RouteScope(),
    "take_it_down": RouteScope(("site",), US, when_unplaced=True),
    "dmca": RouteScope(("site", "host", "cdn", "search"), US, when_unplaced=True),
    "dsa": RouteScope(("site", "host"), EU),
    "gdpr": RouteScope(("site", "search"), EU),
    "uk_osa": RouteScope(("site",), UK),
    "jp_private_image": _JAPANESE_LAW,
    "jp_platform": RouteScope(("site", "host"), JAPAN, language="ja", designated=True),
    "jp_av": _JAPANESE_LAW,
    "esafety": RouteScope(("regulator",), frozenset({"AU"}), when_unplaced=True),
    "google": RouteScope(("search",), company=("google", "グーグル")),
    "bing": RouteScope(("search",), company=("bing", "microsoft", "マイクロソフト")),
    "cloudflare": RouteScope(("cdn",), company=("cloudflare", "クラウドフレア")),
}
# Any other ending of a host name, such as .tv or .to, says nothing about which of these laws applies.
COUNTRIES = frozenset(country for scope in SCOPES.values() for country in scope.countries)


def covering(to: Addressee) -> list[str]:
    return [route_id for route_id in ROUTES if SCOPES[route_id].covers(to)]
