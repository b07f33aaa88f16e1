import pytest
from playwright.sync_api import expect

from tests.ledger import drain
from tests.takedowns.ledgers.ledgers import by_page, cases

LEDGER = "台帳\n方,掲載URL,担当\n相談者あ,https://board.test/1,x\n,https://board.test/2\n相談者い,切れたURL\n"
WORDS = {
    "en": ("Import a ledger", "Correct the columns", "Read the file again", "Import this ledger"),
    "ja": ("台帳を取り込む", "列を修正する", "ファイルを読み直す", "この台帳を取り込む"),
}


@pytest.mark.repeat
@pytest.mark.parametrize("language", WORDS)
def test_a_supervisor_moves_in(open_page, supervisor, language):
    start, correct, read_again, confirm = WORDS[language]
    page = open_page(supervisor, language=language)
    page.goto("/cases/")
    page.get_by_role("link", name=start).click()
    page.set_input_files(
        "[name=file]", {"name": "a.csv", "mimeType": "text/csv", "buffer": LEDGER.encode("cp932")}
    )
    page.locator("main form button").click()
    page.get_by_role("link", name=correct).first.click()
    page.get_by_label("方", exact=True).select_option("client")
    page.get_by_role("button", name=read_again).click()
    expect(page.locator(".ledger-rows")).to_contain_text("切れたURL")
    page.check("[name=consents][value=removal]")
    page.check("[name=adult]")
    page.fill("[name=may_be_minor]", "４、９")
    page.get_by_role("button", name=confirm).click()
    expect(page.locator(".error-summary")).to_contain_text("9")
    page.fill("[name=may_be_minor]", "４")
    page.get_by_role("button", name=confirm).click()
    expect(page.locator("progress")).to_be_visible()
    drain("jobs.casework")
    expect(page.locator("#ledger .banner.success")).to_be_visible(timeout=15_000)
    assert {name: row.stopped for name, row in by_page(cases()["相談者あ"]).items()} == {
        "1": False,
        "2": True,
    }
