"""One word for how a source is doing. Being kept out must never look like "nothing found"."""

from collections import Counter

from django.db.models import Count
from django.utils.translation import gettext_lazy as _

from matching.crawl.extraction import Wall
from matching.crawl.fetching.results import FetchResult, Problem
from matching.crawl.models import Media, Page, Source
from matching.crawl.models.frontier import UNREAD

Health = Source.Health

# A pass that ends in one of these did not search the site.
SHUT_OUT = frozenset({Health.UNREACHABLE, Health.MOVED, Health.ROBOTS, *map(Health, Wall)})
# Most sites have a sign-in page and some dead links; this share of all pages is more than that.
TROUBLE_SHARE = 0.5
# Below this share of pages unread, a source is not put before a supervisor. Coverage counts every one.
PARTIAL_SHARE = 0.1
_USUAL = ("", "robots", "no_browser", "postponed")
_NO_ANSWER = ("connection_failed", "dns_failed", "unknown_host")
ADVICE = {
    Health.PARTIAL: _(
        "Part of this site was not searched. Raise its page limit if that was reached, or see the "
        "reasons below."
    ),
    Health.EMPTY: _(
        "The pages opened, but no pictures were found. If the site has some, write a skill for it."
    ),
    Health.ERRORS: _(
        "More than half of the pages or files could not be searched. The reasons are listed below."
    ),
    Health.UNREACHABLE: _(
        "The site does not answer, or its start page does not open, so it is not being searched. "
        "Check its address."
    ),
    Health.MOVED: _("The address leads to another site. Approve that site as a new source."),
    Health.ROBOTS: _("The site asks crawlers to stay out. A supervisor may override that, giving a reason."),
    Health.LOGIN: _(
        "The site asks for a login. The crawler never logs in, so what is behind it is not searched."
    ),
    Health.CAPTCHA: _(
        "The site shows a CAPTCHA. The crawler never solves one, so what is behind it is not searched."
    ),
    Health.BLOCKED: _("The site refuses our requests, so it is not being searched. A slower rate may help."),
    Health.ENTER_SCREEN: _(
        "The site shows an entry screen. A supervisor can set its cookie in the crawl settings."
    ),
    Health.NEEDS_BROWSER: _(
        "These pages may be drawn by scripts. Reading them needs Playwright and Chromium on the server."
    ),
}


def _named(problem: str, otherwise: Health) -> Health:
    if problem in SHUT_OUT:
        return Health(problem)
    return {"left_source": Health.MOVED, "no_browser": Health.NEEDS_BROWSER}.get(problem, otherwise)


def after_request(source: Source, outcome: FetchResult) -> str:
    """A site that dies in the middle of a pass says so at once, and so does one that comes back."""
    if isinstance(outcome.result, Problem):
        return (
            Health.UNREACHABLE if outcome.host_rests or outcome.result.code in _NO_ANSWER else source.health
        )
    if source.health == Health.UNREACHABLE and Page.objects.filter(source=source, key=source.key, problem=""):
        return Health.GOOD
    return source.health


def after_start_page(source: Source, page: Page) -> str:
    if page.problem:
        return _named(page.problem, Health.UNREACHABLE)
    return Health.GOOD if source.health in (Health.UNKNOWN, *SHUT_OUT) else source.health


def after_pass(source: Source) -> Health:
    pages = Page.objects.filter(source=source)
    found_any = pages.filter(has_content=True).exists()
    # What opened in an earlier pass says nothing about whether we are let in today.
    opened = pages.filter(role=Page.Role.PAGE, problem="", fetched_at__gte=source.pass_started_at)
    let_in = opened.filter(has_content=True).exists()
    counted = pages.filter(role=Page.Role.PAGE).exclude(problem="postponed")
    faults = Counter(dict(counted.values_list("problem").annotate(Count("pk"))))
    total, fine = faults.total(), faults.pop("", 0)
    start = pages.filter(key=source.key).values_list("problem", flat=True).first()
    if source.health == Health.UNREACHABLE and faults.keys() & set(_NO_ANSWER):
        return Health.UNREACHABLE
    if start and not let_in:
        return _named(start, Health.UNREACHABLE)
    if not found_any and (
        walls := [problem for problem, _count in faults.most_common() if problem in tuple(Wall)]
    ):
        return Health(walls[0])
    # Sites close parts of themselves and link out through redirects; neither is a fault.
    faults.pop("left_source", None)
    if faults and faults.total() > TROUBLE_SHARE * total:
        worst = _named(faults.most_common(1)[0][0], Health.ERRORS)
        if worst is not Health.ROBOTS or fine <= 1:
            return worst
    media = Media.objects.filter(source=source)
    refused = media.filter(
        stage__in=(Media.Stage.FETCH, Media.Stage.FAILED),
        problem__in=("http_401", "http_403", "http_451", "robots"),
    )
    if (count := refused.count()) > TROUBLE_SHARE * source.media_found:
        return Health.ROBOTS if refused.filter(problem="robots").count() * 2 > count else Health.BLOCKED
    if (
        media.filter(stage=Media.Stage.FAILED).exclude(problem__in=("is_page", "no_longer_shown")).count()
        > TROUBLE_SHARE * source.media_found
    ):
        return Health.ERRORS
    if found_any or source.media_found > 2:
        unread = pages.filter(UNREAD).exclude(problem__in=_USUAL).count()
        return Health.PARTIAL if source.cut_off or unread > PARTIAL_SHARE * total else Health.GOOD
    return Health.NEEDS_BROWSER if faults["no_browser"] else Health.EMPTY
