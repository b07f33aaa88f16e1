import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from matching.crawl.fetching import problems
from matching.crawl.models import Skill, Source
from matching.crawl.sources import approvals
from matching.vision.results import Code
from protection.audit.models import Entry
from tests.matching.crawl.crawling import crawl, fetched, picture, settle
from tests.sites import page
from tests.staff import portal_as

pytestmark = pytest.mark.django_db
TERMS = {"requests_per_second": 1000, "revisit_hours": 24}


def test_a_supervisor_approves_a_proposed_source_and_sees_why_a_page_was_not_searched(site, supervisor):
    site.routes = {"/": page('<a href="/dead"></a><img src="/a">'), "/a": picture()}
    proposed, portal = approvals.propose_source(site.url("/post")), portal_as(supervisor)
    assert "Awaiting approval" in portal.get(reverse("crawl:sources"), {"show": "attention"}).text
    portal.post(reverse("crawl:add"), {"url": proposed.url, "reason": "<b>Seen</b>", **TERMS})
    settle()
    shown = portal.get(reverse("crawl:source", args=[proposed.pk])).text
    assert "status 404" in shown and site.url("/dead") in shown and "&lt;b&gt;Seen" in shown
    assert "No source matches" in portal.get(reverse("crawl:sources"), {"show": "attention"}).text


def test_a_wall_is_explained_in_japanese(site, caseworker):
    site.routes["/"] = page('<input type="password">')
    url = reverse("crawl:source", args=[crawl(site.url()).pk])
    assert "ログインは行わない" in portal_as(caseworker).get(url, headers={"Accept-Language": "ja"}).text


def test_only_a_supervisor_changes_a_source_and_an_override_is_recorded(site, supervisor, caseworker):
    source = crawl(site.url())
    urls = [reverse(f"crawl:{name}", args=[source.pk]) for name in ("terms", "pause", "ask_model")]
    urls += [reverse("crawl:add"), reverse("crawl:import")]
    assert {portal_as(caseworker).post(url).status_code for url in urls} == {403}
    portal_as(supervisor).post(urls[0], {**TERMS, "max_pages": 9, "robots_override_reason": "Agreed."})
    portal_as(supervisor).post(urls[1])
    assert Source.objects.values_list("state", "robots_override_reason").get() == ("paused", "Agreed.")
    assert Entry.objects.filter(action="source.changed").count() == 1


def test_a_bad_list_is_shown_with_its_row_and_a_good_one_is_imported(supervisor):
    def upload(data):
        form = {"file": SimpleUploadedFile("sites.txt", data), "reason": "Known."}
        return portal_as(supervisor).post(reverse("crawl:import"), form, follow=True).text

    assert "Row 2" in upload(b"a.test\n???\n") and not Source.objects.exists()
    assert "Sources added: 2" in upload(b"a.test\nb.test\n")


def test_selectors_are_tried_saved_and_approved_through_the_pages(site, supervisor):
    site.routes = {"/": page('<p data-k="one"></p>'), "/one": picture()}
    portal, url = portal_as(supervisor), reverse("crawl:write_skill", args=[crawl(site.url()).pk])
    form = {"language": "css", "code": "p @data-k", "page_url": site.url()}
    assert "no @attribute" in portal.post(url, form | {"code": "p"}).text
    assert "Opens as a picture" in portal.post(url, form).text and not Skill.objects.exists()
    assert "Approve and use" in portal.post(url, form | {"save": ""}, follow=True).text
    portal.post(reverse("crawl:decide_skill", args=[Skill.objects.get().pk]), {"approve": ""})
    settle()
    assert list(fetched()) == ["/one"]


def test_a_proposed_source_is_on_the_supervisors_list_for_today(supervisor, caseworker):
    approvals.propose_source("http://new.test/post")
    assert "Sources that need attention" in portal_as(supervisor).get("/", follow=True).text
    assert "Sources that need attention" not in portal_as(caseworker).get("/", follow=True).text


def test_every_fault_of_a_file_is_put_in_words():
    about_faces = {Code.NO_FACE, Code.FACE_TOO_SMALL, Code.BLURRED, Code.SEVERAL_FACES}
    assert set(Code) - about_faces <= problems.EXPLANATIONS.keys()
    assert problems.explain("http_503") == "The server has a fault or is busy (status 503)"
