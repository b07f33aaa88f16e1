from django.urls import reverse
from playwright.sync_api import expect

from tests.staff import PASSWORD, make_staff


def test_passkey_is_added_and_signs_in_under_the_content_security_policy(open_page, portal_url):
    staff, page, errors = make_staff("caseworker"), open_page(), []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    devtools = page.context.new_cdp_session(page)
    devtools.send("WebAuthn.enable")
    key = {"protocol": "ctap2", "transport": "usb", "hasUserVerification": True, "isUserVerified": True}
    devtools.send("WebAuthn.addVirtualAuthenticator", {"options": key})

    def give_password():
        page.get_by_label("Name").fill(staff.username)
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()

    page.goto(portal_url.replace("127.0.0.1", "localhost"))
    give_password()
    page.get_by_role("link", name="Add a passkey").click()
    page.get_by_role("button", name="Add a passkey").click()
    expect(page.locator("h1")).to_have_text("Recovery codes")
    page.get_by_role("button", name="Sign out").click()
    give_password()
    page.get_by_role("button", name="Use a passkey").click()
    expect(page.locator("h1")).to_have_text("Today")

    # Signing in on the way to a file must not end on the passkey's page.
    page.get_by_role("button", name="Sign out").click()
    page.goto(portal_url.replace("127.0.0.1", "localhost") + reverse("takedowns:export_recipients"))
    give_password()
    with page.expect_download():
        page.get_by_role("button", name="Use a passkey").click()
    expect(page.locator("h1")).to_have_text("Today")
    assert errors == []
