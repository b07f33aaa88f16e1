"""What a client pastes, and what they are shown of it."""

import re

import pytest
from django.test import Client

from cases.casework import client_urls, codes
from cases.models.case import ClientChange
from protection.audit.chain import Actor
from tests.cases.builders import new_case
from tests.protection.core import pasted
from tests.protection.core.pasted import FILE, A, safe_link, spelt


@pytest.fixture
def case(caseworker):
    return new_case(caseworker)


@pytest.fixture
def own(case, caseworker):
    client = Client()
    client.post("/status/", {"code": codes.reissue_receipt(case, actor=caseworker)})
    return client


def send(own, text, **answers):
    return own.post("/status/add/", {"urls": text, "adult": "yes", **answers})


def found(case):
    return {row.page_url for row in case.findings.all()}


def test_each_address_becomes_a_finding_with_its_fragment(own, case):
    ways = pasted.SAME | pasted.WRAPPED
    send(own, "\n\n".join(["よろしくお願いします", *ways, pasted.PAIRED[0]]))
    assert found(case) == {*ways.values(), FILE}


def test_the_client_is_shown_once_what_was_understood(own):
    shown = send(own, f"掲示板（https://b.test/写真）です\n{safe_link(A)}").text
    assert re.findall('<li class="url">(.*?)</li>', shown) == ["https://b.test/写真", A]
    assert all(".test/" not in own.get(url).text for url in ("/status/", "/status/add/"))


@pytest.mark.parametrize(
    ("typed", "cause"),
    [("https://b.test/po…", "cut short"), ("htps://b.test/", "broken"), ("https://a:b@b.test/", "password")],
)
def test_a_damaged_address_is_named_and_nothing_is_sent(own, case, typed, cause):
    assert cause in send(own, f"{A}\n{typed}").context["form"].errors["urls"][0]
    assert not case.addresses.exists()


@pytest.mark.parametrize(("answer", "urls"), [("0", {A}), ("1", {spelt(f"{A}の画像")}), ("none", set())])
def test_the_client_is_asked_where_it_could_be_either(own, case, answer, urls):
    asked = send(own, f"{A}の画像")
    (question,) = set(re.findall(r'name="(reading-\w+)"', asked.text))
    assert not case.addresses.exists()
    send(own, f"{A}の画像", **{question: answer})
    assert found(case) == urls


def test_the_intake_form_lists_what_was_understood_before_it_is_sent(db, client):
    client.post("/intake/", {"adult": "yes", "minor_in_images": "no"})
    client.post("/intake/2/", {"threatened": "no"})
    client.post("/intake/3/", {"urls": "https://b.test/#/post/123に載っています"})
    client.post("/intake/4/", {"reach": "email", "contact": "me@mail.test"})
    wordings = re.findall(r'name="(\w+_wording)" value="(\d+)"', client.get("/intake/5/").text)
    client.post("/intake/5/", dict(wordings))
    assert '<li class="url">https://b.test/#/post/123</li>' in client.get("/intake/7/").text


def test_an_address_that_the_first_release_spelt_otherwise_is_still_a_repeat(own, case):
    stored = "https://board.test/%7euser/%e5%86%99"
    client_urls.add(case, [stored], actor=Actor.CLIENT)
    send(own, stored)
    case.refresh_from_db()
    assert (case.addresses.count(), len(found(case))) == (1, 1)
    assert case.client_change == ClientChange.ADDRESS_REPEATED
