"""The demo's sites get real mail, act on the posts that it names, and answer into the real inbox."""

import smtplib
from datetime import timedelta

import pytest
from django.http import HttpResponse
from django.urls import resolve
from django.utils import timezone

from protection.devtools.demo import practice_clock
from protection.devtools.demo.drawn_people import scene
from protection.devtools.demo.operators import Conduct, Operator
from protection.devtools.demo.pages import outside_links
from protection.devtools.demo.post_office import PostOffice
from protection.devtools.demo.practice_site import PracticeSite
from protection.organisation import details
from takedowns import policy
from takedowns.inbox import receiving
from takedowns.models import Mail
from takedowns.notices.batches import approval
from tests.cases.builders import new_case
from tests.ledger import drain
from tests.staff import portal_as
from tests.takedowns.builders import drafted, listed, recipient


@pytest.fixture
def ask(transactional_db, settings, caseworker, admin):
    """Mails a real notice about the first of a site's two posts, and gives the site."""
    # The post office sets these, and they must be put back afterwards.
    settings.EMAIL_HOST, settings.EMAIL_PORT, settings.EMAIL_USE_TLS = "", 0, False
    settings.DEFAULT_FROM_EMAIL = "desk@office.test"
    details.update(actor=admin, name="An office", email="desk@office.test")
    policy.change(actor=admin, send_by_mail=True)

    def ask_(conduct, language="en"):
        with PracticeSite([], name="board", language=language) as site:
            url, _other = (site.publish(scene(number, size=(32, 32))) for number in range(2))
        post = PostOffice([Operator(site, conduct)], receiving.take)
        post.open()
        to = recipient(caseworker, hosts=[site.host], email=site.email, language=language)
        notice = drafted(listed(new_case(caseworker), url), caseworker, recipient=to)
        approval.approve_all([notice.pk], send=True, actor=caseworker)
        drain("jobs.casework")
        assert post.deliver_waiting()
        assert all(mail.notice == notice for mail in Mail.objects.all())
        return site

    return ask_


@pytest.mark.parametrize(
    ("conduct", "language", "kinds", "is_gone"),
    [
        (Conduct.REMOVES, "en", ["removed"], True),
        (Conduct.REMOVES, "ja", ["removed"], True),
        (Conduct.REFUSES, "en", ["refused"], False),
        (Conduct.REFUSES, "ja", ["refused"], False),
        (Conduct.BOUNCES, "en", ["bounce"], False),
        (Conduct.IGNORES, "en", [], False),
    ],
)
def test_each_site_acts_and_answers_as_its_name_says(ask, conduct, language, kinds, is_gone):
    site = ask(conduct, language)
    assert [mail.kind for mail in Mail.objects.all()] == kinds
    assert (site.is_gone(0), site.is_gone(1)) == (is_gone, False)


def test_a_repost_comes_after_some_days(ask, monkeypatch):
    site, later = ask(Conduct.REPOSTS), timezone.now() + timedelta(days=4)
    assert site.is_gone(0)
    monkeypatch.setattr(timezone, "now", lambda: later)
    assert not site.is_gone(0)


def test_mail_to_anybody_else_goes_nowhere(settings):
    settings.EMAIL_HOST, settings.EMAIL_PORT, settings.EMAIL_USE_TLS = "", 0, False
    post = PostOffice([], receiving.take)
    post.open()
    with smtplib.SMTP(settings.EMAIL_HOST, settings.EMAIL_PORT, "localhost") as server:
        server.sendmail("desk@office.test", ["abuse@elsewhere.test"], "Subject: A notice\n\nText")
    assert settings.EMAIL_HOST == "127.0.0.1" and not post.deliver_waiting()


@pytest.mark.parametrize(
    ("path", "link", "is_kept"),
    [
        ("/", "https://forms.test/report?a=1", False),
        ("/", "http://localhost.elsewhere.test/", False),
        ("/", "http://blog-removes.localhost:81/posts/0", True),
        ("/", "/cases/", True),
        ("/intake/", "https://helpline.test/", True),
    ],
)
def test_staff_are_given_a_stand_in_for_a_real_site(rf, settings, path, link, is_kept):
    settings.ONLY_ORIGINS, request = ["http://127.0.0.1:82"], rf.get(path)
    request.resolver_match = resolve(path)
    respond = outside_links.middleware(lambda _request: HttpResponse(f'<a class="x"\n href="{link}">'))
    assert f'href="{link if is_kept else "http://127.0.0.1:82/outside"}"' in respond(request).text


def test_a_real_installation_has_no_list_and_keeps_the_real_date(db, caseworker):
    portal = portal_as(caseworker)
    assert 'id="tour"' not in portal.get("/").text
    assert portal.post("/practice/skip/", {"skip": "day"}).status_code == 404
    with pytest.raises(RuntimeError, match="practice"):
        practice_clock.start(timedelta(days=1))
