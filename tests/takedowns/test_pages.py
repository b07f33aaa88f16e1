"""The portal, as a caseworker uses it."""

import html
import io
import re
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from selectolax.lexbor import LexborHTMLParser

from protection.audit.models import Entry
from takedowns.evidence import threat_screenshots
from takedowns.evidence.packs import permission
from takedowns.findings import actions
from takedowns.letters import templates
from takedowns.models import Finding, Notice, Policy, Recipient, Wording
from takedowns.notices import drafts
from takedowns.views.urls import urlpatterns
from tests.cases.builders import new_case
from tests.ledger import drain
from tests.staff import make_staff, portal_as
from tests.takedowns.builders import drafted, listed, picture, recipient, sent, suggest

PAGE, FILE = "https://board.test/post/1?a=<b>", "https://board.test/files/1.jpg"


@pytest.fixture
def portal(caseworker):
    return portal_as(caseworker)


@pytest.fixture
def rows(case):
    return listed(case, (PAGE, FILE), "https://other.test/2")


def url(name, *arguments):
    return reverse(f"takedowns:{name}", args=[getattr(each, "pk", each) for each in arguments])


def words(answer):
    assert answer.status_code == 200
    return html.unescape(" ".join(re.sub(r"<[^>]+>", " ", answer.text).split()))


def press(portal, notice, button="approve", **typed):
    """Submits the draft's form as the page last showed it."""
    shown = portal.get(url("notice", notice))
    form = shown.context["form"]
    data = {name: value for name in form.fields if (value := form[name].value())}
    data |= {"seen": shown.context["review"].letter.digest, button: ""}
    return portal.post(url("notice", notice), data | typed, follow=True)


def test_a_caseworker_goes_from_pasted_addresses_to_a_sent_notice(portal, case):
    text = "List\nhxxps://board[.]test/post/1\nnothing here\nhttps://board.test/post/1"
    preview = portal.post(url("add", case), {"text": text}, follow=True)
    assert "3 Holds no web address nothing here" in words(preview)
    assert "18 or over, in all of them" in words(preview) and "Yes" not in words(preview)
    assert "Please choose an answer" in words(portal.post(preview.wsgi_request.path))
    assert not case.findings.exists()
    portal.post(preview.wsgi_request.path, {"minors": "none"})
    Finding.objects.update(due_at=None)
    assert "Drafting notices: 0 of 1" in words(portal.post(url("draft_all", case), follow=True))
    drain("jobs.casework")
    notice = case.notices.get(step="site")
    assert "abuse@board.test" in words(portal.get(url("whom", notice)))
    guess = portal.get(url("add_recipient", notice, 1)).context["form"].initial
    page = portal.post(url("add_recipient", notice, 1), guess | {"language": "ja"}, follow=True)
    assert all(
        each in words(page)
        for each in ("Nobody has confirmed", "is a guess", "下記URLの画像・動画に写っているご本人")
    )
    portal.post(url("notice_recipient", notice), guess | {"confirmed": "on"})
    assert "Copy into a web form" in words(press(portal, notice))
    assert "https://board.test/post/1" in portal.get(url("export_txt", notice)).text
    archive = portal.post(url("export_notices", case), {"chosen": [notice.pk]})
    assert len(zipfile.ZipFile(io.BytesIO(archive.content)).namelist()) == 3
    page = portal.post(url("notice", notice), {"kind": "sent_by_hand", "text": "Ticket 7"}, follow=True)
    assert all(each in words(page) for each in ("Ticket 7", "This is not a legal deadline"))


def test_approval_is_of_the_text_that_was_read(portal, rows, caseworker):
    notice = drafted(rows, caseworker)
    page = words(press(portal, notice, comment="One more thing"))
    assert "The text has changed" in page and "One more thing" in page
    assert Notice.objects.get().state == "draft"
    press(portal, notice)
    assert Notice.objects.get().state == "approved"
    again = portal.post(url("draft_again", notice), follow=True).context["notice"]
    assert (again.state, again.answers["comment"]) == ("draft", "One more thing")
    assert Notice.objects.get(pk=notice.pk).state == "cancelled"


def test_changing_the_route_asks_for_its_parts_and_keeps_what_fits(portal, rows, caseworker):
    notice = drafted(rows, caseworker, language="ja", answers={"comment": "Kept"})
    page = press(portal, notice, "save", route="dsa")
    assert all(each in words(page) for each in ("Fill in: Why it is illegal", "Article 16", "Kept"))
    assert page.context["notice"].language == "en"


def test_a_refused_answer_stays_in_the_form(portal, rows, caseworker):
    page = press(portal, drafted(rows, caseworker), comment="I am Client A")
    assert all(each in words(page) for each in ("identifies the client", "I am Client A"))


def test_search_words_stay_out_of_the_address_and_the_session(portal, case, rows):
    page = portal.post(url("findings", case), {"q": "other.test"}, follow=True)
    assert list(page.context["page"]) == [row for row in rows if "other" in row.page_url]
    assert "other" not in page.redirect_chain[0][0] + str(dict(portal.session))


def test_ticked_findings_are_retracted_only_after_a_second_look(portal, case, rows):
    chosen = {"chosen": [row.pk for row in rows]}
    assert FILE in words(portal.post(url("chosen_findings", case), chosen | {"action": "retract"}))
    assert case.findings.standing().count() == 2
    portal.post(url("chosen_findings", case), chosen | {"action": "really_retract"})
    assert not case.findings.standing().exists()
    assert portal.post(url("chosen_findings", case), {"chosen": "x"}).status_code == 400


def every_page(case, finding, notice, pack):
    """Each address that names something of this case."""
    ids = {"case_id": case, "finding_id": finding, "notice_id": notice, "pack_id": pack}
    suggestion = suggest(finding)
    screenshot = threat_screenshots.attach(case, picture(1), actor=pack.requested_by)
    for entry in urlpatterns:
        for tail in getattr(entry, "url_patterns", [None]):
            route = f"/{entry.pattern}{tail.pattern if tail else ''}"
            if (key := re.search(r"<uuid:(\w+)>", route)) and key[1] in ids:
                route = route.replace("<uuid:suggestion_id>", str(suggestion.pk)).replace(
                    "<slug:name>", "dsa"
                )
                route = route.replace("<uuid:screenshot_id>", str(screenshot.pk))
                yield re.sub(r"<int:\w+>", "1", re.sub(r"<uuid:\w+>", str(ids[key[1]].pk), route))


@pytest.fixture
def addresses(case, rows, caseworker, supervisor):
    recipient(caseworker)
    finding = next(row for row in rows if row.media_url)
    pack = permission.request(case, "Police", "consent", "By phone", actor=caseworker)
    permission.approve(pack, actor=supervisor)
    return list(every_page(case, finding, sent(drafted([finding], caseworker), caseworker), pack))


def test_no_page_opens_for_a_caseworker_of_another_case(addresses):
    stranger = portal_as(make_staff("caseworker"))
    for address in addresses:
        answers = {stranger.get(address).status_code, stranger.post(address).status_code}
        assert answers <= {404, 405} and 404 in answers, address


def test_every_page_that_shows_an_address_escapes_it_and_is_audited(portal, addresses):
    for address in addresses:
        before, answer = Entry.objects.count(), portal.get(address)
        assert answer.status_code in (200, 405), address
        assert b"a=<b>" not in answer.content or "attachment" in answer["Content-Disposition"], address
        assert b"board.test/post" not in answer.content or Entry.objects.count() > before, address


def test_every_page_of_a_case_stands_under_its_header(portal, case, addresses):
    pages = {
        address: portal.get(address)
        for address in addresses
        if not address.endswith(("/removal/", "/counts/"))
    }
    for address, page in pages.items():
        if page.status_code == 200 and "html" in page["Content-Type"]:
            tree = LexborHTMLParser(page.text)
            assert [title.text(strip=True) for title in tree.css("h1")] == [case.display_name], address
            assert not re.search(rf"{case.display_name}|board\.test", tree.css_first("title").text()), address


def test_a_button_that_destroys_something_asks_first(case, rows, caseworker):
    staff = make_staff("caseworker", "supervisor")
    draft, approved = drafted(rows, caseworker), drafts.approve(drafted(rows, caseworker), actor=caseworker)
    pack = permission.request(case, "Police", "consent", "By phone", actor=caseworker)
    templates.save("general", "en", "Subject\n{{urls}} {{sender}} {{contact}}", actor=staff)
    for page, button in (
        (url("notice", draft), f"[action='{url('cancel', draft)}']"),
        (url("notice", draft), f"[action='{url('next_step', draft)}']"),
        (url("notice", approved), f"[action='{url('cancel', approved)}']"),
        (url("notice", approved), f"[action='{url('draft_again', approved)}']"),
        (url("packs", case), f"[action='{url('revoke_pack', pack)}']"),
        (url("template", "general", "en"), "[name=reset]"),
    ):
        tree = LexborHTMLParser(portal_as(staff).get(page).text)
        (dialog,) = (each for each in tree.css("dialog") if each.css(button))
        assert len(tree.css(button)) == 1 and tree.css(f"[command=show-modal][commandfor='{dialog.id}']")


def test_an_admin_is_led_to_the_missing_contact_details_and_others_to_an_admin(
    rows, caseworker, organisation
):
    organisation.delete()
    page = url("notice", drafted(rows, caseworker))
    assert "Ask an admin" in words(portal_as(caseworker).get(page))
    shown = portal_as(make_staff("caseworker", "supervisor", "admin")).get(page)
    assert reverse("organisation:edit") in shown.text and "an admin" not in words(shown)


def test_no_page_shows_the_address_of_a_possible_minor(portal, case, addresses, caseworker):
    actions.stop_as_minor(next(row for row in case.findings.all() if row.media_url), actor=caseworker)
    for address in [*addresses, f"{url('findings', case)}?show=stopped"]:
        assert b"files/1.jpg" not in portal.get(address).content, address


def test_the_case_page_and_today_show_the_work(portal, case, rows, caseworker):
    drafts.approve(drafted(rows[:1], caseworker), actor=caseworker)
    page = words(portal.get(reverse("cases:detail", args=[case.pk])))
    assert all(each in page for each in ("Still up 2", "board.test", "Draft notices for all sites (1)"))
    assert "A notice was approved" in page
    today = [row.url for row in portal.get("/").context["page"]]
    assert today == [url("notice", case.notices.get()), f"{url('findings', case)}?show=unrequested"]
    assert "Approved, to send" in words(portal.get(url("worklist")))


def test_a_recipient_can_be_deleted_from_its_own_page_and_from_a_notices(portal, rows, caseworker):
    host = recipient(caseworker)
    notice = drafted(rows, caseworker, recipient=host)
    for address in (url("recipient", host), f"{url('notice', notice)}recipient/"):
        assert url("delete_recipient", host) in portal.get(address).text, address


def test_the_directory_takes_a_file_and_names_its_bad_rows(portal):
    file = SimpleUploadedFile("list.csv", b"Name;Email\nGood;a@b.test\nBad;a@b.test c@d.test\n")
    assert "Row 3:" in words(portal.post(url("import_recipients"), {"file": file}))
    assert "Good" in words(portal.get(url("recipients")))
    portal.post(url("delete_recipient", Recipient.objects.get()))
    assert "The directory is empty" in words(portal.get(url("recipients")))


def test_a_template_is_previewed_before_it_is_saved(supervisor, organisation):
    portal, text = portal_as(supervisor), "제목\n삭제 <i> {{urls}}\n{{sender}} {{contact}}"
    typed = {"language": "KO", "text": text}
    assert "삭제 <i> https://example.org/post/1" in words(portal.post(url("template", "general"), typed))
    assert "does not know" in words(portal.post(url("template", "general"), typed | {"text": text + "{{x}}"}))
    assert not Wording.objects.exists()
    assert "한국어" in words(portal.post(url("template", "general"), typed | {"save": ""}, follow=True))
    portal.post(url("template", "general", "ko"), {"reset": ""})
    assert not Wording.objects.exists()


def test_an_admin_sets_the_policy(admin):
    portal, typed = portal_as(admin), {"reminder_days": 3, "ask_registries": "on"}
    assert "not a web address" in words(portal.post(url("settings"), typed | {"timestamp_url": "x"}))
    portal.post(url("settings"), typed)
    policy = Policy.current()
    assert (policy.reminder_days, policy.ask_registries, policy.send_by_mail) == (3, True, False)


def test_the_list_of_backlogs_holds_each_of_the_readers_cases_that_has_one(caseworker):
    cases = [new_case(caseworker) for _ in range(4)]
    for case in cases[:3]:
        listed(case, PAGE)
    assert [row.case for row in portal_as(caseworker).get(url("backlogs")).context["page"]] == cases[:3]
    assert not portal_as(make_staff("caseworker")).get(url("backlogs")).context["page"]
