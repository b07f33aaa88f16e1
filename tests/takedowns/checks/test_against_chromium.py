"""Every way of serving, with every change: each verdict is held against what a real Chromium is shown."""

import base64
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest
from playwright.sync_api import Error, sync_playwright

from matching.crawl.browser import rendering
from matching.crawl.models import Source
from takedowns.findings import actions, picking
from tests import material
from tests.chromium import QUIET, program
from tests.sites import Reply, page
from tests.takedowns.builders import checked
from tests.takedowns.checks.hosting import ENTRY_COOKIE, GONE, SERVINGS, Hosting

pytestmark = pytest.mark.repeat


def moves(way):
    return {"path": "/new/7", "moved_by": way}


def by_refresh(to):
    return page("", f'<meta http-equiv="refresh" content="0; URL={to}">')


def by_script(to):
    return page(f'<script>location.replace("{to}")</script>')


def by_hidden_script(to):
    return page(f'<p>Wait…</p><script>location = atob("{base64.b64encode(to.encode()).decode()}")</script>')


# What changes, and the verdicts that are right. "wants" is added to what the host already asks for.
CHANGES = {
    "nothing": ({}, "live"),
    "links and cookies expire": ({"epoch": 2}, "live"),
    "it starts to want its page's cookie": ({"wants": "cookie"}, "live"),
    "it starts to refuse other sites": ({"wants": "own host"}, "live"),
    "it starts to sign its links": ({"wants": "signature", "epoch": 2}, "live"),
    "the file is renamed": ({"name": "other"}, "live"),
    "the page moves by meta refresh": (moves(by_refresh) | {"name": "other"}, "live"),
    "the page moves by a script": (moves(by_script) | {"epoch": 2}, "live"),
    "the page moves by an obscure script": (moves(by_hidden_script) | {"name": "other"}, "live"),
    "both hosts answer 404 to us alone": ({"to_us": GONE}, "unknown"),
    "both hosts answer 503 to us alone": ({"to_us": Reply(status=503)}, "unknown"),
    "the page is deleted": ({"has_page": False}, "partly_removed removed"),
    "it is taken off the page": ({"shows_it": False}, "partly_removed removed"),
    "the file is deleted": ({"has_file": False, "epoch": 2}, "removed"),
    "the file gives way to a stand-in": ({"stand_in": True, "epoch": 2}, "removed"),
    "page and file are deleted": ({"has_page": False, "has_file": False, "epoch": 2}, "removed"),
}


class Public:
    """An ordinary Chromium, in a thread of its own because its driver runs an event loop."""

    def __init__(self):
        self._thread = ThreadPoolExecutor(1)
        self._thread.submit(self._start, program()).result()

    def _start(self, path):
        self._playwright = sync_playwright().start()
        self._browser = self._playwright.chromium.launch(executable_path=path or None, args=QUIET)

    def close(self):
        self._thread.submit(lambda: (self._browser.close(), self._playwright.stop())).result()
        self._thread.shutdown()

    def is_shown(self, hosting, *urls):
        return self._thread.submit(self._is_shown, hosting, urls).result()

    def _is_shown(self, hosting, urls):
        with closing(self._browser.new_context()) as context:
            name, value = ENTRY_COOKIE.split("=")
            context.add_cookies([{"name": name, "value": value, "url": hosting.site.url()}])
            tab, sizes = context.new_page(), []
            tab.on(
                "response", lambda answer: answer.ok and sizes.append(answer.headers.get("content-length"))
            )
            for url in urls:
                with suppress(Error):  # a playlist is a download
                    tab.goto(url)
                for _step in range(8):
                    tab.wait_for_timeout(60)
                    with suppress(Error):  # it is on its way to another page
                        tab.evaluate("document.querySelector('#open, .play:not(.pressed)')?.click()")
                        tab.evaluate("document.querySelector('.play')?.classList.add('pressed')")
                        if base64.b64encode(hosting.item).decode() in tab.content():
                            return True
                    if str(len(hosting.item)) in sizes:
                        return True
            return False


@pytest.fixture(scope="module")
def public():
    with closing(Public()) as browser:
        yield browser


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("way", SERVINGS)
def test_the_verdict_agrees_with_what_the_public_sees(
    case, caseworker, public, settings, monkeypatch, way, change
):
    material.model_dir()
    settings.CHROMIUM = program()
    monkeypatch.setattr(rendering, "QUIET_STEPS_WHILE_EMPTY", rendering.QUIET_STEPS)
    monkeypatch.setattr(rendering, "STEP_MILLISECONDS", 60)
    with closing(Hosting(SERVINGS[way])) as hosting:
        post, link = hosting.site.url("/post"), hosting.link
        site = hosting.site.origin.removeprefix("http://")
        Source.objects.create(url=post, key=1, site=site, state="paused", cookie=ENTRY_COOKIE, due_at=None)
        if way == "written into the page":
            finding = checked(actions.add(case, post, actor=caseworker))
            (finding,) = picking.pick(finding, picking.offered(finding), actor=caseworker)
        else:
            finding = actions.add(case, post, link, actor=caseworker)
        assert checked(finding).state == "live"

        changed, right = CHANGES[change]
        wants = hosting.wants | {changed["wants"]} if "wants" in changed else hosting.wants
        vars(hosting).update(changed | {"wants": wants})
        finding = checked(finding, caseworker)

        on_page = public.is_shown(hosting, post)
        if on_page:
            assert finding.state == ("unknown" if hosting.to_us else "live"), finding.reason
        elif way != "written into the page" and public.is_shown(hosting, link):
            assert finding.state in ("live", "partly_removed"), finding.reason
        if not on_page and right == "live":
            # The change shut the page's own visitors out as well.
            assert change == "it starts to refuse other sites"
        else:
            assert finding.state in right.split(), finding.reason
        if hosting.moved_by:
            assert finding.page_moved_to == hosting.site.url(hosting.path)
