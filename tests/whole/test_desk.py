"""A busy office on a laptop's screen: what is in view before any scrolling."""

import pytest
from playwright.sync_api import expect

from protection.staff.signin import assurance
from tests.whole import busy
from tests.whole.test_every_page import addresses

LAPTOP = {"width": 1366, "height": 768}
LEAST_ROWS = 14
ROWS_IN_VIEW = """[...document.querySelectorAll("main .list tbody tr")]
    .filter(row => row.getBoundingClientRect().bottom <= innerHeight).length"""
# The page's filled button, where it has one.
MAIN_ACTION_IN_VIEW = """[...document.querySelectorAll("main :is(button, .button)")]
    .filter(button => !button.matches(".secondary, .danger, .link, .plain") && button.checkVisibility())
    .slice(0, 1).every(button => button.getBoundingClientRect().bottom <= innerHeight)"""


@pytest.mark.parametrize("language", ["en", "ja"])
def test_lists_are_long_and_the_main_action_is_in_view(office, world, open_page, monkeypatch, language):
    monkeypatch.setattr(assurance, "is_fresh", lambda *arguments: True)
    case = busy.fill(office.staff, world.caseworker)
    page = open_page(office.staff, language=language)
    page.set_viewport_size(LAPTOP)
    lists = ["/", "/cases/", "/recipients/", "/sources/", "/audit/"]
    lists += [f"/cases/{case.pk}/{name}/" for name in ("sites", "findings", "notices", "timeline")]
    for address in lists:
        page.goto(address)
        assert page.evaluate(ROWS_IN_VIEW) >= LEAST_ROWS, address

    one_each = {name: members[:1] for name, members in office.members.items()}
    notices = [case.notices.filter(state=state).first().pk for state in ("draft", "approved", "sent")]
    office.members = one_each | {"cases": [case.pk], "notices": notices}
    seen, hidden = 0, []
    for address in addresses(office):
        probe = page.request.get(address, max_redirects=0)
        if probe.status == 200 and 'class="desk' in probe.text():
            page.goto(address)
            seen += 1
            hidden += [] if page.evaluate(MAIN_ACTION_IN_VIEW) else [address]
    assert hidden == []
    assert seen > 70

    notice = case.notices.last()
    page.goto("/help/")
    page.keyboard.type(f"/{notice.reference.lower()}\n")
    expect(page.locator("main .heading", has_text=notice.reference)).to_be_visible()
