import json
import shutil

import pytest

from matching.crawl.browser import chromium, rendering
from matching.crawl.frontier import shapes
from matching.crawl.models import Shape
from protection.net import USER_AGENT
from tests.chromium import NAMES, PLAYWRIGHTS_OWN, program
from tests.matching.crawl.crawling import crawl, fetched, picture, places, problems
from tests.sites import Reply, page

pytestmark = [pytest.mark.django_db, pytest.mark.repeat]

GALLERY = """
const show = name => document.body.insertAdjacentHTML("beforeend", `<img height=2000 src="/p/${name}">`);
let next = 0, busy = false;
async function more() {
  if (busy || next > 2 || scrollY + innerHeight < document.body.scrollHeight - 50) return;
  busy = true;
  show(await (await fetch("/api", {method: "POST", body: next++})).json());
  busy = false;
}
addEventListener("scroll", more);
more();
fetch("/p/" + "blob");
new Image().src = "/p/" + "unattached";
document.body.insertAdjacentHTML("afterbegin", `<a href="/${"drawn"}">more</a>`);
"""


@pytest.fixture(autouse=True)
def _with_chromium(settings, _own_scratch):
    usable = program((*chromium.PROGRAMS, *NAMES))
    default = next(filter(None, map(shutil.which, chromium.PROGRAMS)), PLAYWRIGHTS_OWN)
    # The crawler is left to find it, where it can.
    settings.CHROMIUM = "" if usable == default else usable


def test_a_page_that_scripts_draw_is_scrolled_and_yields_what_it_loads(site):
    site.routes = {
        "/": page('<img src="/p/logo"><script src="/app.js"></script>'),
        "/app.js": GALLERY,
        "/api": lambda request: Reply(json.dumps(f"batch{request.body.decode()}")),
        "/drawn": page('<img src="/p/plain"><script></script>'),
        "*": lambda request: picture() if request.path.startswith("/p/") else Reply(status=404),
    }
    source = crawl(site.url())
    assert set(fetched()) == {
        f"/p/{name}" for name in ["logo", "batch0", "batch1", "batch2", "blob", "unattached", "plain"]
    }
    assert (places("/p/batch2"), source.health, len(site.hits("/p/batch2"))) == (["/"], "good", 1)
    assert list(Shape.objects.filter(renders__gt=0).values_list("name", "renders_paid")) == [("/", 1)]
    assert {request.headers["User-Agent"] for request in site.requests} == {USER_AGENT}


def test_the_browser_reaches_nothing_that_the_guard_or_robots_txt_forbids(site, elsewhere, settings):
    settings.ONLY_ORIGINS = [site.origin]
    script = f"""const there = "{elsewhere.origin}";
        fetch(there + "/fetch"); navigator.sendBeacon(there + "/beacon"); fetch("/jump"); fetch("/private");
        new WebSocket(there.replace("http", "ws")); new EventSource(there + "/events");
        open(there + "/popup");
        new Worker(URL.createObjectURL(new Blob([`fetch("${{there}}/w"); new WebSocket("${{there}}/ws")`])));
        fetch("/ran"); new Image().src = "/" + "a"; setTimeout(() => location = there + "/away", 200);"""
    markup = (
        f'<link rel="preconnect" href="{elsewhere.origin}"><link rel="prefetch" href="{elsewhere.url()}">'
    )
    site.routes = {
        "/": page(f"{markup}<script>{script}</script>"),
        "/jump": Reply(status=302, headers={"Location": elsewhere.url("/redirected")}),
        "/robots.txt": "User-agent: *\nDisallow: /private",
        "/a": picture(),
    }
    crawl(site.url())
    assert site.hits("/ran") and list(fetched()) == ["/a"]
    assert elsewhere.requests == site.hits("/private") == []


def test_a_source_learns_where_the_browser_does_not_pay(site, monkeypatch):
    monkeypatch.setattr(shapes, "BROWSER_TRIALS", 2)
    monkeypatch.setattr(shapes, "BROWSER_SAMPLE", 2**62)
    monkeypatch.setattr(rendering, "QUIET_STEPS_WHILE_EMPTY", 1)
    site.routes = {f"/text/{n}": page("Words.<script>1</script>") for n in range(8)}
    site.routes["/"] = page("".join(f'<a href="{path}">x</a>' for path in site.routes))
    crawl(site.url())
    assert Shape.objects.values_list("renders", "renders_paid").get(name="/text/*") == (2, 0)


def test_a_page_that_hangs_the_browser_costs_only_itself(site, elsewhere, monkeypatch):
    site.routes["/"] = page("<script>while (true) {}</script>")
    with monkeypatch.context() as patch:
        patch.setattr(rendering, "SECONDS", 1)
        patch.setattr(rendering, "GRACE_SECONDS", 0.5)
        crawl(site.url())
    assert problems() == {"/": "browser_failed"}
    elsewhere.routes = {"/": page('<script>new Image().src = "/" + "a"</script>'), "/a": picture()}
    crawl(elsewhere.url())
    assert list(fetched()) == ["/a"]


def test_without_chromium_the_source_says_so_and_the_rest_works(site, settings):
    settings.CHROMIUM = "off"
    site.routes = {
        "/": page('<a href="/app"></a><img src="/a">'),
        "/app": page("<script></script>"),
        "/a": picture(),
    }
    crawl(site.url())
    assert (problems(), list(fetched())) == ({"/app": "no_browser"}, ["/a"])


def test_a_script_sees_the_entry_cookie_and_a_short_retry_after_is_waited_out(site):
    script = (
        'if (document.cookie == "ok=1") new Image().src = "/" + "a"; fetch("/api").then(() => fetch("/x"))'
    )
    answers = [Reply(status=429, headers={"Retry-After": 1})]
    site.routes = {"/": page(f"<script>{script}</script>"), "/a": picture()}
    site.routes["/api"] = lambda request: answers.pop() if answers else "[]"
    crawl(site.url(), cookie="ok=1")
    refused, again = site.hits("/api")
    assert list(fetched()) == ["/a"] and again.at - refused.at >= 0.99
