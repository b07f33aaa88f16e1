"""Opens every page in Chromium at a phone's width. For screenshots, see docs/programmer/contributing.md."""

import itertools
import os
import re
from pathlib import Path

from axe_playwright_python.base import AXE_SCRIPT
from django.urls import URLResolver, get_resolver

from cases.casework import codes
from cases.models import Case
from protection.staff.signin import access_control, assurance

PHONE = 360
SCREENSHOTS = os.environ.get("PROTECTION_TEST_SCREENSHOTS")
PARAMETER = re.compile(r"([\w-]+/)?<(?:\w+:)?(\w+)>")
WORDS = {"name": ["general", "thanks-ja"], "language": ["ja"], "place": [1]}
# Files, fragments of pages, and addresses that would end the visit.
NOT_PAGES = re.compile(
    r"\.\w+$|^/(healthz|readyz|metrics|language/|intake/leave/|review/waiting/)"
    r"|/(removal|long-actions|erasures|counts)/$"
)
AXE = "axe.run(document, {resultTypes: ['violations'], preload: false})"


def patterns(entries, prefix="/"):
    for entry in entries:
        if isinstance(entry, URLResolver):
            yield from patterns(entry.url_patterns, prefix + str(entry.pattern))
        elif not access_control.checks_its_token(entry.callback):
            yield prefix + str(entry.pattern)


def addresses(office):
    """A page whose address names something that the office lacks is opened with a made-up id."""
    for pattern in patterns(get_resolver().url_patterns):
        if not NOT_PAGES.search(pattern):
            options = [
                WORDS.get(name) or office.members.get(collection.strip("/"), [0])
                for collection, name in PARAMETER.findall(pattern)
            ]
            template = PARAMETER.sub(r"\1{}", pattern)
            yield from (template.format(*values) for values in itertools.product(*options))


class Inspector:
    def __init__(self, page):
        self.page = page
        self.seen, self.shapes, self.faults, self.errors = set(), set(), [], []
        page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.add_init_script(AXE_SCRIPT)

    def visit(self, address):
        probe = self.page.request.get(address, max_redirects=0)
        assert probe.status < 500, address
        if probe.status != 200 or not probe.headers["content-type"].startswith("text/html"):
            return
        self.seen.add(address)
        # Many pages are one template with other words, and each look costs time.
        shape = tuple(re.findall(r'<\w+|class="[^"]*"', probe.text()))
        if shape not in self.shapes or SCREENSHOTS:
            self.shapes.add(shape)
            self.page.goto(address)
            self.inspect()

    def inspect(self):
        page = self.page
        address = page.url.split("/", 3)[3]
        faults, self.errors[:] = list(self.errors), []
        if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            faults.append("wider than the screen")
        if page.locator("blink").count():
            faults.append("a user's text became markup")
        for violation in page.evaluate(AXE)["violations"]:
            if violation["impact"] in ("serious", "critical"):
                faults.append(f"{violation['id']}: {violation['nodes'][0]['html'][:120]}")
        self.faults += [f"/{address}: {fault}" for fault in faults]
        if folder := SCREENSHOTS:
            name = re.sub(r"\W+", "-", re.sub(r"(\w{4})\w{4}-[\w-]{27}", r"\1", address))
            language, width = page.evaluate("[document.documentElement.lang, innerWidth]")
            page.screenshot(path=Path(folder, f"{language}-{width}", f"{name}.png"), full_page=True)


def as_a_client(inspector, office):
    page = inspector.page
    page.goto("/intake/")
    page.locator("main form button").first.click()
    inspector.inspect()  # with its errors
    for answers in (["[name=adult][value=yes]", "[name=minor_in_images][value=no]"], ["[value=no]"], []):
        for answer in answers:
            page.check(answer)
        page.locator("main form button").first.click()
    for answer in ("[type=radio] >> nth=0", "[name=search]"):
        page.check(answer)
        page.locator("main form button").first.click()
    inspector.visit("/status/")
    page.fill(
        "[name=code]",
        codes.reissue_receipt(Case.objects.get(pk=office.members["cases"][0]), actor=office.staff),
    )
    page.locator("main form button").first.click()


def test_every_page_is_accessible_fits_a_phone_and_logs_no_error(office, open_page, monkeypatch):
    # However slow the machine, no page may be passed over because it asks for the password again.
    monkeypatch.setattr(assurance, "is_fresh", lambda *arguments: True)
    width = int(os.environ.get("PROTECTION_TEST_WIDTH", PHONE))
    scheme = os.environ.get("PROTECTION_TEST_SCHEME", "light")
    options = {
        "language": os.environ.get("PROTECTION_TEST_LANGUAGE", "ja"),
        "width": width,
        "color_scheme": scheme,
    }
    desk, phone = (Inspector(open_page(who, **options)) for who in (office.staff, None))
    phone.visit("/accounts/login/")
    as_a_client(phone, office)
    for address in addresses(office):
        (phone if address.startswith(("/intake/", "/status/")) else desk).visit(address)
    assert desk.faults + phone.faults == []
    assert len(desk.seen) > 100
    assert len(phone.seen) > 20
