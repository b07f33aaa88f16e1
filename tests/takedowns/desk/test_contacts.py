"""Finding and confirming contacts, and the page of a site."""

import json

import pytest

from cases.privacy import erasure
from takedowns.contacts import published, site_pages
from takedowns.findings import actions
from takedowns.models import Contact, ContactSource, HolderHost, Policy, Recipient, SiteProfile
from takedowns.models.desk.sites import site_id
from takedowns.models.memory import Memory
from takedowns.notices import bulk_drafting, drafts
from takedowns.sites import directory, url_keys
from tests.cases.builders import new_case
from tests.ledger import drain
from tests.sites import Reply, Site, page, redirect
from tests.staff import api_as, make_staff, portal_as
from tests.takedowns.builders import (
    checked,
    drafted,
    follow_up,
    let_days_pass,
    listed,
    posted,
    recipient,
    sent,
)
from tests.takedowns.desk.web import FORM, WORDS
from tests.takedowns.sites.test_recipients import entity


def sites(api):
    return {each["host"]: each for each in api.get("/api/v1/sites/").json()["results"]}


def confirm(api, *contacts):
    return api.post(
        "/api/v1/sites/contacts/confirm/", {"contacts": [str(each) for each in contacts]}, format="json"
    )


def contact(host, **fields):
    fields = {"source": ContactSource.PAGE, "name": host} | fields
    return Contact.objects.create(host_id=url_keys.key_of_host(host), **fields).pk


def test_a_sites_own_contact_is_found_once_and_addresses_the_waiting_draft(site, case, caseworker, api):
    terms = "".join(f'<a href="/terms/{n}">利用規約</a>' for n in range(9))
    footer = f'<footer>{terms}<a href="/c">お問い合わせ</a><a href="/d">削除依頼</a></footer>'
    site.routes |= {"/": page(WORDS + footer), "/c": page(FORM), "*": page(WORDS)}
    site.routes["/d"] = page("<p>削除のごいらいは、こちらのあてさきまでおねがいします：sakujo★board.test</p>")
    findings = [checked(actions.add(case, site.url(f"/post/{n}"), actor=caseworker)) for n in range(2)]
    draft, before = drafted(findings, caseworker), len(site.requests)
    drain()
    assert len(site.requests) - before == 1 + site_pages.MAX_POLICY_PAGES
    best, form = sites(api)["127.0.0.1"]["contacts"]
    assert (best["email"], best["found_on"], best["confirmed"]) == (
        "sakujo@board.test",
        site.url("/d"),
        False,
    )
    assert (form["email"], form["form_url"]) == (None, site.url("/c"))
    assert confirm(api_as(make_staff("caseworker")), best["id"]).status_code == 404
    for _again in range(2):
        assert confirm(api, best["id"]).status_code == 200
    draft.refresh_from_db()
    assert (draft.recipient, draft.language) == (Recipient.objects.get(confirmed_by=caseworker), "ja")
    assert [each["confirmed"] for each in sites(api)["127.0.0.1"]["contacts"]] == [True, False]
    assert sites(api_as(make_staff("caseworker"))) == {}


def test_no_contact_gives_a_findings_address_away(site, case, caseworker, api):
    links = '<a href="/report?post=4711">Report</a> <a href="/4711/abuse">Abuse</a>'
    footer = f"<footer>abuse@board.test {links}</footer>"
    site.routes |= {"/post/4711": page(WORDS + footer), "/report": page(FORM), "/4711/abuse": page(FORM)}
    checked(actions.add(case, site.url("/post/4711"), actor=caseworker))
    drain()
    found = sites(api)["127.0.0.1"]["contacts"]
    assert {each["email"] or each["form_url"] for each in found} == {"abuse@board.test", site.url("/report")}
    assert "4711" not in json.dumps([{**each, "id": ""} for each in found]).replace(str(site.port), "")


def test_no_page_is_read_for_a_contact_without_consent_to_removal(site, caseworker, organisation):
    posted(site, new_case(caseworker, ["evidence"]), caseworker)
    before = len(site.requests)
    drain()
    assert len(site.requests) == before and not Contact.objects.exists()


def test_one_blogs_contact_answers_for_no_other_and_is_shown_to_no_stranger(case, caseworker, api):
    colleague = make_staff("caseworker")
    listed(case, "https://one.blogs.test/1")
    listed(new_case(colleague), "https://two.blogs.test/1")
    confirm(api, contact("one.blogs.test", email="owner@one.test"))
    assert directory.Directory().for_host("two.blogs.test") is None
    assert "one." not in json.dumps(sites(api_as(colleague)))
    address = f"/sites/{sites(api)['blogs.test']['id']}/"
    shown = portal_as(colleague).get(address).text
    assert "blogs.test" in shown and not any(each in shown for each in ("one.blogs", case.reference))
    assert portal_as(make_staff("caseworker")).get(address).status_code == 404


def test_a_better_contact_corrects_the_recipient_and_holds_back_what_was_approved(case, caseworker, api):
    old = recipient(caseworker)
    approved = drafts.approve(drafted(listed(case, "https://board.test/1"), caseworker), actor=caseworker)
    confirm(api, contact("board.test", email="new@board.test"))
    assert [(each.pk, each.email) for each in Recipient.objects.all()] == [(old.pk, "new@board.test")]
    assert api.post(f"/api/v1/notices/{approved.pk}/send/").json()["missing"] == ["recipient_changed"]


def test_the_registries_are_asked_about_all_unknown_hosts_at_once(case, caseworker, api, settings):
    for finding in listed(case, "https://a.test/secret", "https://b.test/secret"):
        finding.change(memory=Memory(servers={finding.host: "127.0.0.8"}).dump())
    assert api.post("/api/v1/sites/lookups/").json()["code"] == "switched_off"
    Policy.objects.create(pk=1, ask_registries=True)
    with Site() as registry:
        settings.RDAP_BOOTSTRAP = registry.url()
        registry.routes = {
            "/dns.json": json.dumps({"services": [[["test"], [registry.url()]]]}),
            "/ipv4.json": json.dumps({"services": [[["127.0.0.0/8"], [registry.url()]]]}),
            "/ip/127.0.0.8": json.dumps({"name": "Racks", "entities": [entity("abuse", "", "a@racks.test")]}),
        }
        assert api.post("/api/v1/sites/lookups/").json() == {"changed": 2}
        drain("jobs.casework")
        assert api.post("/api/v1/sites/lookups/").json() == {"changed": 0}
        assert not any("secret" in request.target for request in registry.requests)
    found = [each for site in sites(api).values() for each in site["contacts"]]
    assert {(each["kind"], each["email"], each["origin"]) for each in found} == {
        ("host", "a@racks.test", "registry")
    }
    confirm(api, *(each["id"] for each in found))
    assert Recipient.objects.get(kind="host").hosts == ["a.test", "b.test"]


def test_every_built_in_entry_becomes_a_recipient_once(case, api):
    listed(case, "https://board.test/1")
    entries = published.for_all_sites()
    for _again in range(2):
        confirm(api, *(entry.id for entry in entries))
    assert sorted(each.form_url for each in Recipient.objects.all()) == sorted(e.form_url for e in entries)
    assert directory.Directory().for_route("google").name == "Google"


@pytest.mark.parametrize("note", ["Asked for client  a twice", "さくら女子高校の件は早かった"])
def test_a_sites_notes_refuse_a_clients_name_and_lose_one_at_erasure(case, caseworker, api, note):
    colleague = make_staff("caseworker")
    for each in (case, new_case(colleague, name="Somebody Else")):
        (finding,) = listed(each, "https://board.test/1")
    api.put(f"/api/v1/cases/{case.pk}/terms/", {"terms": [{"text": "サクラ女子高校"}]}, format="json")
    address, body = f"/api/v1/sites/{site_id(finding.site_key)}/", {"notes": f"Slow.\n{note}"}
    assert api.patch(address, body, format="json").json()["code"] == "name_not_allowed"
    # A refusal would tell the colleague who else is a client.
    assert api_as(colleague).patch(address, body, format="json").status_code == 200
    erasure.erase(case, actor=caseworker)
    assert SiteProfile.objects.get().notes == "Slow.\n…"
    assert HolderHost.objects.count() == 1
    erasure.erase(finding.case, actor=colleague)
    assert not HolderHost.objects.exists()


def test_steps_that_never_work_on_a_site_are_skipped_for_good(case, caseworker, api):
    (finding,) = listed(case, "https://board.test/1")
    address = f"/api/v1/sites/{site_id(finding.site_key)}/"
    assert api.patch(address, {"skipped_steps": ["lawyer"]}, format="json").status_code == 400
    api.patch(address, {"skipped_steps": ["site", "reminder", "registrar"]}, format="json")
    bulk_drafting.start(case, actor=caseworker)
    drain("jobs.casework")
    (draft,) = case.notices.exclude(step="search")
    assert draft.step == "host" and "earlier" not in api.get(f"/api/v1/notices/{draft.pk}/export.txt").text


def test_a_move_is_noticed_and_applied_to_all_findings_in_one_action(site, case, caseworker, api):
    finding = posted(site, case, caseworker)
    site.routes["/other"] = site.routes["/post"]
    other = checked(actions.add(case, site.url("/other"), site.url("/a.jpg"), actor=caseworker))
    to = recipient(caseworker, hosts=["127.0.0.1"])
    sent(drafted([finding, other], caseworker), caseworker)
    with Site(dict(site.routes), host="127.0.0.2") as new:
        site.routes = {"*": lambda request: redirect(new.url(request.target), 301)}
        checked(finding, caseworker)
        old = sites(api)["127.0.0.1"]
        assert old["moved_to"] == new.origin and not bulk_drafting.unrequested(case.findings.all())
        assert "has moved to" in portal_as(caseworker).get(f"/cases/{case.pk}/sites/").text
        assert api.post(f"/api/v1/sites/{old['id']}/move/").json() == {"changed": 2}
        site.routes = {"*": Reply(status=503)}
        drain()
        assert list(sites(api)) == ["127.0.0.2"] and not bulk_drafting.unrequested(case.findings.all())
        let_days_pass(8)
        follow_up()
        reminder = case.notices.get(step="reminder")
        text = api.get(f"/api/v1/notices/{reminder.pk}/export.txt").text
        assert reminder.recipient == to and new.url("/other") in text and site.origin not in text
        assert directory.Directory().for_host("127.0.0.2") == to
        new.routes["/a.jpg"] = Reply(status=404)
        assert checked(other, caseworker).state == "removed"
