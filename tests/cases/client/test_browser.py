"""From a client's phone to an approved search, in Chromium."""

from playwright.sync_api import expect

from cases.identity import photos
from cases.models import Case
from protection.devtools.demo.drawn_people import portrait
from tests.staff import make_staff


def press(page, name):
    page.get_by_role("button", name=name, exact=True).or_(
        page.get_by_role("link", name=name, exact=True)
    ).click()


def test_a_request_sent_from_a_phone_without_javascript_is_checked_and_approved(open_page):
    phone = open_page(width=360, java_script_enabled=False)
    phone.goto("/intake/")
    for answers in (["I am 18 or over", "I was 18 or over in all of them"], ["No"], []):
        for answer in answers:
            phone.get_by_label(answer, exact=True).check()
        press(phone, "Continue")
    phone.get_by_label("Do not contact me").check()
    press(phone, "Continue")
    for consent in ("Searching with photos of the face", "Sending removal requests"):
        phone.get_by_label(consent).check()
    press(phone, "Continue")
    phone.set_input_files(
        "[type=file]", {"name": "me.jpg", "mimeType": "image/jpeg", "buffer": portrait(1, 0)}
    )
    press(phone, "Continue")
    press(phone, "Send")
    code, case = phone.locator(".secret").inner_text(), Case.objects.get()

    desk = open_page(make_staff("supervisor"))
    desk.goto(f"/cases/{case.pk}/")
    for name in ("Accept the intake", "Accept the intake", "Record the identity check"):
        press(desk, name)
    for answer in ("On a video call", "with no document", "they were alone", "as an adult"):
        desk.get_by_label(answer).check()
    press(desk, "Record the identity check")
    expect(desk.get_by_text("The photos are being checked")).to_be_visible()
    photos.record_check(case.photos.get())
    expect(desk.get_by_text("from their own account")).to_be_visible()

    second = open_page(make_staff("supervisor"))
    second.goto(f"/cases/{case.pk}/")
    press(second, "Review and approve")
    press(second, "Approve the search")
    expect(second.get_by_text("The search is running")).to_be_visible()

    press(phone, "I have kept the code")
    press(phone, "Close my page")
    phone.get_by_label("Your receipt code").fill(code)
    press(phone, "Open my page")
    expect(phone.get_by_text("We are ready to search for you")).to_be_visible()
