"""What stands around every staff page: the notice of a lost connection, and Help."""

import re

import pytest
from playwright.sync_api import expect

from cases.views.frame import TABS
from protection.portal.views import guide
from tests import material
from tests.staff import portal_as


@pytest.mark.django_db(transaction=True)
def test_a_lost_connection_is_shown_until_it_is_back(open_page, admin):
    page, line = open_page(admin), {"state": "up"}

    def relay(socket):
        """A line that can be closed, or fall silent as a cut cable does."""
        if line["state"] == "closed":
            return socket.close()
        line["socket"], server = socket, socket.connect_to_server()
        return server.on_message(lambda message: line["state"] == "up" and socket.send(message))

    page.route_web_socket("**/live/", relay)
    page.clock.install()
    page.goto("/help/")
    page.wait_for_selector("body[data-live]")
    notice = page.get_by_role("alert").filter(has_text="The connection to the server is lost")
    expect(notice).to_be_hidden()
    line["state"] = "closed"
    line["socket"].close()
    expect(notice).to_be_in_viewport()
    line["state"] = "up"
    expect(notice).to_be_hidden()
    line["state"] = "silent"
    with page.expect_websocket():
        page.clock.run_for(17_000)


@pytest.mark.django_db
def test_help_is_the_guide_in_the_readers_language(reviewer):
    portal = portal_as(reviewer)
    english, japanese = (portal.get("/help/", headers={"Accept-Language": code}) for code in ("en", "ja"))
    assert "May be a minor" in english.text and "未成年" not in english.text
    assert "未成年" in japanese.text
    assert not re.search(r'href="[^"]*\.md|\]\(|\*\*', english.text + japanese.text)


def test_every_link_to_the_guide_leads_to_a_section_in_both_languages():
    english, japanese = ([section.name for section in guide.sections(code)] for code in ("en", "ja"))
    assert english == japanese
    files = [*(material.ROOT / "templates").rglob("*.html")]
    files += [
        file
        for app in ("protection", "cases", "matching", "takedowns")
        for file in (material.ROOT / app).glob("**/views/*.py")
    ]
    pattern = r'\b(?:help|section)(?:=|": )"([\w-]+)"'
    linked = {name for file in files for name in re.findall(r"(?<!:)" + pattern, file.read_text())}
    assert len(linked) > 8
    assert linked | {tab.help for tab in TABS} <= set(english)
