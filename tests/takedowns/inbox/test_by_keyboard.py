import pytest
from playwright.sync_api import expect

from takedowns.models import Mail, MailAnswer
from tests.takedowns.inbox.letters import reply, taken

TEXTS = ("削除いたしました。", "We have received it.", "ご要望にはお応えできません。", "Who is this?")


@pytest.mark.parametrize(("language", "count"), [("ja", 40), ("en", 4)])
def test_replies_are_cleared_with_one_key_each(
    notice, caseworker, mailbox, open_page, tmp_path, language, count
):
    for number in range(count):
        taken(reply(TEXTS[number % len(TEXTS)], notice))
    page = open_page(caseworker, language=language)
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto("/inbox/")
    hostile = '<img src="http://127.0.0.1:9/seen.gif"><p>Please send proof of identity. &lt;blink&gt;</p>'
    (tmp_path / "saved.eml").write_bytes(reply(hostile, notice, subtype="html"))
    page.set_input_files("[name=file]", tmp_path / "saved.eml")
    page.click("[data-drop] button")
    expect(page.locator("tbody tr")).to_have_count(count + 1)

    for key in "g" + "d" * (count - 1) + "5":
        with page.expect_navigation():
            page.keyboard.press(key)
    assert Mail.objects.waiting().count() == 1
    assert Mail.objects.order_by("received_at")[count - 1].kind == "acknowledgement"

    expect(page.locator(".words")).to_have_text("Please send proof of identity. <blink>")
    page.keyboard.press("a")
    page.keyboard.type("Dear team, ")
    page.select_option("[data-inserts]", label="No identity documents")
    page.click("[name=answer]")
    expect(page.locator(".empty")).to_be_visible()
    assert MailAnswer.objects.get().text.startswith("Dear team, We act with the agreement")
    assert not any("seen.gif" in url for url in fetched)
