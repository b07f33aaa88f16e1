"""Presses every button of every form twice. The second press changes nothing, and gets the first answer.

A new form joins by itself. The test fails until a press of it has succeeded, so it may need an entry in
`TYPED`, or a situation in which its page shows it.
"""

import copy
import re
from contextlib import contextmanager
from datetime import timedelta

import pytest
from allauth.mfa.models import Authenticator
from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from django.contrib.messages import ERROR, get_messages
from django.db import connection, transaction
from django.template.library import SimpleNode
from django.template.loader import get_template
from django.test import Client
from django.urls import get_resolver, resolve, reverse
from django.utils import timezone

from cases import minors
from cases.casework import client_urls, codes, details, lifecycle
from cases.consent import authority
from cases.identity import identity_check, terms
from cases.models import Case, MinorStop
from matching.crawl.models import Source
from matching.crawl.sources import approvals
from matching.models import Candidate, Decision
from matching.review import decisions
from matching.watchlist import hash_exchange
from protection.audit.chain import Actor
from protection.devtools.demo.drawn_people import DRAWN_CALIBRATION
from protection.jobs import clock
from protection.jobs.models import Clock, Job
from protection.operations.webhooks import subscriptions
from protection.staff import tokens
from protection.staff.administration import accounts, invitations
from protection.staff.signin import assurance, held_downloads
from protection.vault import keys, master
from takedowns.evidence.packs import permission
from takedowns.letters import templates
from takedowns.models import HolderHost, Policy
from takedowns.notices import correspondence, drafts
from takedowns.notices.batches import web_forms
from takedowns.sites import url_keys
from tests import material
from tests.cases.builders import new_case, submitted_case
from tests.protection.portal.test_every_url import walk
from tests.protection.staff.test_sign_in import code_for
from tests.staff import PASSWORD, make_staff, portal_as
from tests.takedowns.builders import drafted, listed, recipient, sent
from tests.takedowns.inbox.letters import as_sent, bounce, reply, taken
from tests.whole import forms
from tests.whole.test_every_page import NOT_PAGES, addresses

NEW_PASSWORD = "another long practice password"
# What to type where "Some words" will not do, by the name of the route. Bytes are a file's content.
TYPED = {
    "account_login": {"login": "all-roles", "password": PASSWORD},
    "account_reauthenticate": {"password": PASSWORD},
    "account_change_password": {
        "oldpassword": PASSWORD,
        "password1": NEW_PASSWORD,
        "password2": NEW_PASSWORD,
    },
    "staff:welcome": {"password": NEW_PASSWORD, "again": NEW_PASSWORD},
    "audit_verify": {"checkpoint": None},
    "staff:add": {"name": "newcomer"},
    "client:intake": {"adult": "yes", "minor_in_images": "no"},
    "client:addresses": {"urls": "https://board.test/9"},
    "client:add_addresses": {"urls": "https://board.test/9"},
    "client:neutral_mail": {"mail_to": "other@client.test"},
    "crawl:add": {"url": "https://other.test/"},
    "crawl:import": {"file": b"https://other.test/"},
    "matching:import_hashes": {"file": b"a5" * 32},
    "matching:settings": {"file": DRAWN_CALIBRATION.read_bytes()},
    "takedowns:add_mail": {"file": reply("Hello")},
    "takedowns:preview": {"minor": []},
    "takedowns:add": {"text": "https://board.test/9", "file": None},
    "takedowns:ledgers": {"file": b"Client,URL\nClient A,https://board.test/9"},
    "takedowns:ledger": {"may_be_minor": "", "consents": ["removal"]},
    "takedowns:import_recipients": {"file": b"name,email\nOther,abuse@other.test"},
}
# These are sent by the browser's passkey dialogue, with a signature that is good only once.
PASSKEY_FORMS = ("mfa/authenticate.html", "mfa/webauthn/add_form.html")
# Its route exists only in the demo, where `test_demo` presses it.
DEMO_FORMS = ("demo/skip.html",)
ONLY_REDIRECTS = {"mfa_index", "mfa_list_webauthn"}
# Their values are defaults for something new, or a filter's.
PRESETS = {
    "cases:register",
    "mfa_add_webauthn",
    "crawl:write_skill",
    "takedowns:backlogs",
    "takedowns:monthly_report",
}
WRITE = re.compile(r'(?:INSERT INTO|UPDATE|DELETE FROM) "(\w+)"')


@contextmanager
def undone(client=None):
    cookies = client and copy.deepcopy(client.cookies)
    with transaction.atomic():
        yield
        transaction.set_rollback(True)
    keys.clear_cache()
    if client:
        client.cookies = cookies


@contextmanager
def tables_written():
    tables = set()

    def note(execute, sql, *rest):
        tables.update(WRITE.findall(sql)[:1])
        return execute(sql, *rest)

    with connection.execute_wrapper(note):
        yield tables
    tables.discard("web_submission")


def succeeded(answer):
    if answer.status_code == 302:
        return all(message.level != ERROR for message in get_messages(answer.wsgi_request))
    is_file = "Content-Disposition" in answer
    return answer.status_code == 200 and (is_file or not re.search("error-summary|banner error", answer.text))


def assert_stale_forms_are_merged(page):
    """A staff form that opens with stored values must not write them back over a colleague's."""
    if (form := page.context and page.context.get("form")) and page.resolver_match.view_name not in PRESETS:
        has_values = any(form.initial.get(field.name) for field in form.visible_fields())
        assert (
            not has_values or page.resolver_match.namespace == "client" or 'name="as_shown"' in page.text
        ), page.resolver_match.view_name


class Presser:
    def __init__(self):
        self.opened, self.wanted, self.done, self.failed = set(), set(), set(), {}

    def visit(self, client, *pages, **typed):
        for address in pages:
            with undone(client):
                if (page := client.get(address)).status_code == 200:
                    self.opened.add(page.resolver_match.view_name)
                    self.read(client, page, address, typed)
                    assert_stale_forms_are_merged(page)

    def read(self, client, page, address, typed):
        for press in forms.presses(page.text, address) if "html" in page["Content-Type"] else ():
            name = resolve(press.action.partition("?")[0]).view_name
            what = name, press.button, press.origin
            self.wanted.add(what)
            if what in self.done:
                continue
            for field, value in (TYPED.get(name, {}) | typed).items():
                if field in press.files or isinstance(value, bytes):
                    press.files = {field: value} if value and field in press.files else {}
                elif field in press.values:
                    press.values[field] = value(page) if callable(value) else value
            with undone(client):
                self.twice(client, press, what)

    def twice(self, client, press, what):
        # The first answer never reaches the browser, so neither do its cookies.
        cookies = copy.deepcopy(client.cookies)
        first = press.send(client)
        if not succeeded(first):
            self.failed[what] = first.status_code, re.findall(r"(?:error.>|—) ([^<]+)<", first.text)[:3]
            return
        expected, client.cookies = client.cookies, cookies
        with tables_written() as tables:
            second = press.send(client)
        if "Content-Disposition" in first or getattr(first, "repeatable", False):
            assert second.status_code == 200, what  # it only reads, and each reading is on record
        else:
            assert tables == set(), what
            assert (second.status_code, second.get("Location"), second.content) == (
                first.status_code,
                first.get("Location"),
                first.content,
            ), what
            assert {k: v.value for k, v in client.cookies.items()} == {
                k: v.value for k, v in expected.items()
            }, what
        self.done.add(what)
        if first.status_code == 200 and "html" in first["Content-Type"]:
            self.read(client, first, press.action, {})


@pytest.fixture
def origins(monkeypatch):
    """Marks each form with where it comes from, and gives every such place."""
    render = SimpleNode.render

    def marked(node, context):
        origin = f"{node.origin.template_name}:{node.token.lineno}"
        mark = f'<i data-origin="{origin}"></i>' if node.func.__name__ == "csrf_token" else ""
        return str(render(node, context)) + mark

    monkeypatch.setattr(SimpleNode, "render", marked)
    folder, found = material.ROOT / "templates", set()
    for file in folder.rglob("*.html"):
        name = str(file.relative_to(folder))
        # As Django gets it, since components shift the lines.
        text = get_template(name).template.source
        posting = re.findall(r'<form\s[^>]*method="(?:post|{{)', text)
        assert text.count("{% csrf_token %}") == len(posting), file
        lines = enumerate(text.splitlines(), 1)
        found |= {f"{name}:{number}" for number, line in lines if "{% csrf_token %}" in line}
    return found


def as_a_client(presser, case, staff, settings):
    phone = Client()
    presser.visit(phone, "/intake/", "/intake/help/", "/intake/also/", "/status/help/")
    for step in ("", "2/", "3/", "4/", "5/", "6/", "7/"):
        presser.visit(phone, f"/intake/{step}")
        press = next(
            each
            for each in forms.presses(phone.get(f"/intake/{step}").text, f"/intake/{step}")
            if not each.button
        )
        press.send(phone, **TYPED["client:intake"])
        presser.visit(phone, f"/intake/{step}")
    presser.visit(phone, "/intake/sent/")
    settings.NEUTRAL_MAIL_FROM, settings.NEUTRAL_SMTP = "notice@plain.test", {"host": "mail.test"}
    phone, code = Client(), codes.reissue_receipt(case, actor=staff)
    presser.visit(phone, "/status/", code=code)
    phone.post("/status/", {"code": code})
    presser.visit(
        phone, *(route.url for route in walk(get_resolver().url_patterns) if route.url.startswith("/status/"))
    )


def signing_in(presser, staff):
    browser = Client()
    presser.visit(browser, "/accounts/login/", invitations.issue(make_staff("reviewer")))
    browser.post("/accounts/login/", TYPED["account_login"])
    presser.visit(browser, "/accounts/second-factor/")
    activate = "/accounts/2fa/totp/activate/"
    presser.visit(browser, activate, code=lambda page: code_for(page.context["form"].secret))
    secret = browser.get(activate).context["form"].secret
    browser.post(activate, {"code": code_for(secret)})
    browser, recovery = portal_as(staff), RecoveryCodes.activate(staff).get_unused_codes()
    passkey = Authenticator.objects.create(user=staff, type="webauthn", data={"name": "A key"})
    presser.visit(browser, "/accounts/2fa/totp/deactivate/", "/accounts/2fa/recovery-codes/new/")
    presser.visit(browser, "/accounts/2fa/recovery-codes/", f"/accounts/2fa/passkeys/{passkey.pk}/remove/")
    passkey.delete()
    other = Client()
    other.post("/accounts/login/", TYPED["account_login"])
    presser.visit(other, "/accounts/2fa/authenticate/", code=recovery[0])


def cases_in_other_states(presser, desk, case, staff, colleague):
    def pages(of, *names):
        presser.visit(desk, *(f"/cases/{of.pk}/{name}/" for name in names), reference=of.reference)

    pages(case, "erase")
    session = desk.session
    session[held_downloads.RELEASED] = {
        "method": "POST",
        "address": f"/cases/{case.pk}/export/",
        "fields": [],
    }
    session.save()
    presser.visit(desk, "/accounts/me/")
    desk.get("/accounts/me/")
    presser.visit(desk, f"/recipients/{recipient(staff, 'Unused').pk}/delete/")
    pages(submitted_case()[0], "accept")
    pages(lifecycle.pause(new_case(colleague), actor=colleague), "resume")
    doubtful = new_case(colleague, age_in_doubt=True)
    client_urls.add(doubtful, ["https://board.test/8"], actor=Actor.CLIENT)
    hash_exchange.import_hashes(doubtful, b"a5" * 32, actor=colleague)
    for each in (doubtful, case):
        terms.replace(each, [terms.NewTerm("QXZ-481", True)], actor=colleague)
    pages(identity_check.verify(doubtful, "in_person", actor=colleague), "addresses", "approve")
    hash_exchange.import_hashes(case, b"a5" * 32, actor=colleague)
    pages(case, "watch-list/approve", "terms/approve", "search")
    stop = minors.propose_lift(MinorStop.objects.get(), "Dated", actor=colleague)
    pages(case, f"stops/{stop.pk}/lift")


def notices_in_other_states(presser, desk, case, staff, colleague, settings):
    settings.EMAIL_HOST = "127.0.0.1"
    Policy.objects.update_or_create(pk=1, defaults={"send_by_mail": True, "ask_registries": True})
    rows = listed(case, "https://board.test/7")
    approved = drafts.approve(drafted(rows, staff, recipient=recipient(staff, "Second")), actor=staff)
    listed(case, "https://board.test/6")
    permission.request(case, "A lawyer", "consent", "In person", actor=colleague)
    presser.visit(
        desk, f"/notices/{approved.pk}/", f"/notices/{approved.pk}/recipient/", f"/cases/{case.pk}/packs/"
    )
    presser.visit(desk, f"/cases/{case.pk}/notices/", f"/notices/{approved.pk}/whom/")
    correspondence.suspend(case, actor=staff)
    details.edit(case, look_alike=True, actor=staff)
    presser.visit(desk, f"/cases/{case.pk}/notices/", f"/findings/{rows[0].pk}/")
    templates.save("general", "en", templates.Library().text("general", "en") + "\nThank you.", actor=staff)
    presser.visit(desk, "/settings/templates/general/en/")
    presser.visit(desk, "/settings/templates/general/", language="ko")


def the_desk_in_other_states(presser, desk, case, staff, settings):
    settings.EMAIL_HOST, here = "127.0.0.1", f"/cases/{case.pk}"
    Policy.objects.update_or_create(pk=1, defaults={"send_by_mail": True, "ask_registries": True})
    rows = listed(case, *(f"https://forms.test/{number}" for number in range(3)))
    to = recipient(staff, "Form", ["forms.test"], email="", form_url="https://forms.test/form")
    drafts.approve(drafted(rows, staff), actor=staff)
    web_forms.remember(to, [], 2, actor=staff)
    authority.sign(case, "Client A", actor=staff)
    to_engine = sent(
        drafted(rows, staff, "google", answers={"intimate": True, "no_consent": True, "unpaid": True}), staff
    )
    drafted(listed(case, "https://board.test/5"), staff)
    rows[0].change(state="unknown", reason="probably_removed")
    host = HolderHost.objects.get(pk=url_keys.key_of_host("board.test"))
    host.moved_to = "https://moved.test"
    host.save()
    listed(case, "https://board.test/4")
    pages = [f"{here}/desk/{name}/" for name in ("contacts", "approve", "web-forms", "probably-removed")]
    pages += ["/desk/web-forms/", "/desk/contacts/", f"/sites/{host.site_id}/", f"/notices/{to_engine.pk}/"]
    presser.visit(desk, "/desk/", *pages, f"/notices/{drafted(rows, staff).pk}/")


def the_inbox_in_other_states(presser, desk, case, staff, settings):
    settings.EMAIL_HOST = "127.0.0.1"
    Policy.objects.update_or_create(pk=1, defaults={"send_by_mail": True})
    notice = case.notices.get(state="sent")
    other = drafted(listed(new_case(staff), "https://board.test/3"), staff)
    mails = [taken(reply("Hello", notice)), taken(reply(other.reference, notice))]
    presser.visit(desk, *(f"/inbox/{mail.pk}/" for mail in mails), reference=other.reference)
    taken(bounce(as_sent(notice)))
    presser.visit(desk, f"/notices/{notice.pk}/")


def the_office_in_other_states(presser, desk, office, world, settings):
    staff, settings.ONLY_ORIGINS = office.staff, []
    presser.visit(desk, "/sources/new/", "/sources/import/")
    presser.visit(desk, "/settings/key-copy/", key=master.encode(master.load()))
    subscriptions.add(world.site.url("/hook"), list(subscriptions.EVENTS)[:1], actor=staff)
    presser.visit(desk, "/settings/webhooks/", url=world.site.url("/other-hook"))
    tokens.issue(staff, actor=staff)
    job = Job.objects.create(name="cases.delete_files", queue="casework", died_at=timezone.now(), due_at=None)
    # These routes are on no page, so another form lends them its token.
    for name in ("portal:replay", "portal:discard"):
        press = forms.main_form(desk, "/settings/failed-jobs/")
        press.action = reverse(name, args=[job.pk])
        with undone(desk):
            presser.twice(desk, press, (name, "", None))
    make_staff("supervisor")
    leaver = make_staff("reviewer")
    accounts.disable(leaver, actor=staff)
    source = Source.objects.get(state="active")
    presser.visit(desk, "/accounts/tokens/", "/settings/failed-jobs/", "/", f"/settings/staff/{leaver.pk}/")
    settings.SKILL_MODEL_URL = world.site.url("/model")
    presser.visit(
        desk,
        f"/sources/{source.pk}/",
        f"/sources/{source.pk}/skills/new/",
        code="img @src",
        page_url=world.site.url("/open"),
    )
    approvals.pause(source, actor=staff)
    presser.visit(desk, f"/sources/{source.pk}/")
    Candidate.objects.filter(state="open").update(claimed_by=None, claimed_until=None)
    decided = decisions.decide(Candidate.objects.filter(state="open").first(), Decision.LEAVE, actor=staff)
    presser.visit(desk, f"/review/?decided={decided.pk}")
    seen = Candidate.objects.get(state="confirmed")
    Candidate.objects.filter(pk=seen.pk).update(view="left")
    presser.visit(desk, f"/review/?decided={seen.pk}")
    with undone(desk):
        Candidate.objects.filter(state="open").update(kind="same_post", beside=seen.locations.get().pk)
        presser.visit(desk, "/review/same-post/", exceptions=[])
    Candidate.objects.filter(state="open").update(score=0.5, rank=0.5, claimed_by=None, claimed_until=None)
    presser.visit(desk, "/review/grid/")
    on_the_sheet = forms.presses(desk.get("/review/grid/").text, "/review/grid/")
    rejected = next(press for press in on_the_sheet if press.action == "/review/grid/").send(desk)
    presser.visit(desk, rejected["Location"])
    Candidate.objects.filter(state="confirmed").update(state="reposted")
    presser.visit(desk, "/review/reposts/")
    clock.observe()
    Clock.objects.update(trusted_at=timezone.now() - timedelta(days=400))
    presser.visit(desk, "/settings/clock/")


@pytest.mark.repeat
def test_every_form_acts_once_when_it_is_sent_twice(office, world, origins, settings, monkeypatch):
    monkeypatch.setattr(assurance, "is_fresh", lambda *arguments: True)
    for number in range(3):  # pages for a language model to write a skill from
        world.post(f"text/{number}")
        world.site.routes[f"/text/{number}"] = f"<p>Words alone, on page {number}</p>"
    world.search()
    presser, staff, desk = Presser(), office.staff, portal_as(office.staff)
    case = Case.objects.get(pk=office.members["cases"][0])
    presser.visit(
        desk, *(each for each in addresses(office) if not each.startswith(("/intake/", "/status/")))
    )
    situations = (
        lambda: as_a_client(presser, case, staff, settings),
        lambda: signing_in(presser, staff),
        lambda: cases_in_other_states(presser, desk, case, staff, world.caseworker),
        lambda: notices_in_other_states(presser, desk, case, staff, world.caseworker, settings),
        lambda: the_desk_in_other_states(presser, desk, case, staff, settings),
        lambda: the_inbox_in_other_states(presser, desk, case, staff, settings),
        lambda: the_office_in_other_states(presser, desk, office, world, settings),
    )
    for situation in situations:
        with undone(desk):
            situation()

    assert {what: presser.failed[what] for what in presser.wanted - presser.done} == {}
    unseen = origins - {origin for _name, _button, origin in presser.done}
    assert sorted(origin.partition(":")[0] for origin in unseen) == [*DEMO_FORMS, *PASSKEY_FORMS], unseen
    met = presser.opened | {name for name, _button, _origin in presser.done}
    routes = [
        route
        for route in walk(get_resolver().url_patterns)
        if not (route.is_api or NOT_PAGES.search(route.url))
    ]
    assert {route.name for route in routes} - met == ONLY_REDIRECTS
