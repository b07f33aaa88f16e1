from django.urls import reverse
from playwright.sync_api import expect

from cases.team import assignment
from protection.staff.administration import accounts
from protection.staff.roles import Role
from tests.cases.builders import new_case


def test_a_case_leaves_the_screen_of_somebody_who_may_no_longer_see_it(
    open_page, admin, supervisor, caseworker
):
    def showing(case):
        page = open_page(caseworker)
        page.goto(reverse("cases:notes", args=[case.pk]))
        expect(page.locator("body")).to_have_attribute("data-live", "on")
        expect(page.locator("main")).to_contain_text(case.display_name)
        return page

    handed_over, kept = new_case(caseworker, name="Client A"), new_case(caseworker, name="Client B")
    first, second = showing(handed_over), showing(kept)
    second.locator("textarea").first.fill("Half a note")
    assignment.assign(handed_over, [supervisor], actor=supervisor)
    expect(first.locator("h1")).to_have_text("Today")
    expect(second.locator("textarea").first).to_have_value("Half a note")

    accounts.change(caseworker, [Role.REVIEWER], "", actor=admin)
    expect(second.locator("h1")).to_have_text("Today")
