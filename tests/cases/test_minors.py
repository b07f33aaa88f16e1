"""The client's URLs, and the stop for an item that may show a minor."""

import pytest

from cases import minors
from cases.casework import client_urls, details, lifecycle
from cases.models import Policy
from cases.privacy import erasure
from protection.audit.chain import Actor
from tests.cases.builders import new_case, submitted_case
from tests.cases.checks import refused
from tests.staff import make_staff

ONE, TWO = "http://127.0.0.1:9/one", "http://127.0.0.1:9/two"


def test_an_untriaged_intakes_urls_are_not_passed_on(supervisor, heard):
    passed = heard("urls_added")
    case, _code = submitted_case(urls=[ONE])
    client_urls.add(case, [ONE, TWO], actor=Actor.CLIENT)
    with refused("wrong_state"):
        client_urls.pass_on(case, [address.pk for address in case.addresses.all()], actor=supervisor)
    assert passed == []
    lifecycle.accept(case, actor=supervisor)
    assert passed == [(case, [ONE, TWO], supervisor)]


def test_where_age_is_in_doubt_staff_decide_on_each_url(supervisor, heard):
    passed = heard("urls_added")
    case, _code = submitted_case(urls=[ONE, f"{TWO}?utm_source=a"], age_in_doubt=True)
    lifecycle.accept(case, actor=supervisor)
    assert passed == []
    adult, doubtful = sorted(client_urls.waiting(case), key=lambda address: address.url)
    client_urls.pass_on(case, [adult.pk], actor=supervisor)
    client_urls.stop_as_minor(case, [doubtful.pk], actor=supervisor)
    assert passed == [(case, [ONE], supervisor)] and minors.stopped_among([ONE, TWO]) == {TWO}


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("example.org/a#top", "https://example.org/a#top"),
        ("\ufeff「https://example.org/a」、 <example.org/a>,", "https://example.org/a"),
        ("Ｅｘａｍｐｌｅ．ｏｒｇ／ａ", "https://example.org/a"),
        ("ｈｔｔｐｓ：／／ｅｘａｍｐｌｅ．ｏｒｇ／ａ", "https://example.org/a"),
        ("\r\n HTTP://Example.ORG:80/あ　", "http://example.org/%E3%81%82"),
    ],
)
def test_an_address_is_read_as_people_type_it(typed, url):
    assert client_urls.parse(f"{typed}\n{typed}") == [url]


@pytest.mark.parametrize(
    "typed", ["javascript:alert(1)", "file:///a", "hello", "https://a:b@example.org/", "http://["]
)
def test_what_is_not_a_web_address_is_refused(typed):
    with refused("bad_url"):
        client_urls.parse(typed)


def test_a_stop_holds_in_every_case_and_outlives_erasure(
    caseworker, reviewer, heard, django_assert_num_queries
):
    case, passed = new_case(caseworker), heard("urls_added")
    minors.stop(case, [ONE], actor=reviewer)
    erasure.erase(case, actor=caseworker)
    client_urls.add(new_case(caseworker), [f"{ONE}?utm_source=a", TWO], actor=Actor.CLIENT)
    assert [urls for _case, urls, _actor in passed] == [[TWO]]
    with django_assert_num_queries(1):
        assert minors.stopped_among([ONE, TWO]) == {ONE}


def test_a_stop_follows_the_admins_policy_and_seals_under_a_legal_hold(supervisor, heard):
    case, stopped = new_case(supervisor), heard("minor_stopped")
    minors.stop(case, [ONE], actor=supervisor)
    minors.stop(details.set_legal_hold(new_case(supervisor), True, actor=supervisor), [ONE], actor=supervisor)
    Policy.objects.create(pk=1, purge_minors=False)
    minors.stop(case, [TWO], actor=supervisor)
    assert [stop.purge for (stop,) in stopped] == [True, False, False]


def test_lifting_takes_two_people_and_evidence_of_age(caseworker, supervisor, heard):
    stop, lifted = minors.stop(new_case(caseworker), [ONE], actor=caseworker), heard("minor_lifted")
    with refused("evidence_needed"):
        minors.lift(stop, actor=supervisor)
    with refused("evidence_needed"):
        minors.propose_lift(stop, " ", actor=supervisor)
    minors.propose_lift(stop, "The original file is dated.", actor=supervisor)
    with refused("second_person_needed"):
        minors.lift(stop, actor=supervisor)
    with refused("role_needed"):
        minors.lift(stop, actor=caseworker)
    assert minors.stopped_among([ONE]) and not lifted
    minors.lift(stop, actor=make_staff("supervisor"))
    assert not minors.stopped_among([ONE]) and lifted == [(stop,)]


def test_lifting_one_stop_leaves_another_on_the_same_url(caseworker, supervisor):
    stop, _other = (minors.stop(new_case(caseworker), [ONE], actor=caseworker) for _ in range(2))
    minors.lift(minors.propose_lift(stop, "Dated.", actor=caseworker), actor=supervisor)
    assert minors.stopped_among([ONE]) == {ONE}


def test_a_doubt_about_age_holds_addresses_back_until_a_supervisor_clears_it(caseworker, supervisor):
    case = new_case(caseworker, age_in_doubt=True)
    client_urls.add(case, [ONE], actor=Actor.CLIENT)
    assert client_urls.waiting(case).count() == 1
    with refused("role_needed"):
        details.edit(case, actor=caseworker, age_in_doubt=False)
    assert not details.edit(case, actor=supervisor, age_in_doubt=False).age_in_doubt
