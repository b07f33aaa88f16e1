"""The removal pages on a laptop's screen."""

import pytest
from playwright.sync_api import expect

from takedowns.models import EventKind, Notice
from takedowns.notices import correspondence, drafts
from tests.ledger import drain
from tests.takedowns.builders import drafted, listed, recipient, sent
from tests.takedowns.test_pages import url

LAPTOP = {"width": 1366, "height": 768}


@pytest.mark.parametrize("language", ["en", "ja"])
def test_a_notices_main_button_is_in_view_in_every_state(open_page, case, caseworker, language):
    to = recipient(
        caseworker, "A long name " * 12, form_url="https://board.test/" + "form/" * 60, note="A line\n" * 40
    )
    rows = listed(case, *(f"https://board.test/{number}" for number in range(4)))
    notices = [drafted(rows, caseworker, "jp_platform"), sent(drafted(rows, caseworker), caseworker)]
    for state in ("approved", "uncertain", "cancelled"):
        notices.append(drafts.approve(drafted(rows, caseworker, recipient=to), actor=caseworker))
        correspondence.note(notices[-1], EventKind.MAIL_FAILED, "message\n554 " + "Refused. " * 50)
        Notice.objects.filter(pk=notices[-1].pk).update(state=state)
    page = open_page(caseworker, language=language)
    page.set_viewport_size(LAPTOP)
    for notice in notices:
        page.goto(url("notice", notice))
        expect(page.locator("main button:not([class]):visible")).to_be_in_viewport(ratio=1)


def test_drafts_appear_by_site_without_a_reload_and_cancelling_one_asks_first(open_page, case, caseworker):
    listed(case, "https://board.test/1", "https://other.test/1")
    page = open_page(caseworker)
    page.goto(url("sites", case))
    page.get_by_role("button", name="Draft notices for all sites").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    drain("jobs.casework")
    expect(page.get_by_role("link", name="Read and approve")).to_have_count(2, timeout=30_000)
    page.get_by_role("link", name="Read and approve").first.click()
    page.get_by_role("button", name="More actions").press("Enter")
    page.get_by_role("button", name="Cancel the notice").press("Enter")
    assert not Notice.objects.filter(state="cancelled").exists()
    page.get_by_role("dialog").get_by_role("button", name="Cancel the notice").press("Enter")
    expect(page.get_by_role("button", name="Draft it again")).to_be_visible()
