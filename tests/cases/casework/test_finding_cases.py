"""Finding a case by its name or reference."""

import pytest

from cases.casework import filters
from cases.models import Case
from tests.cases.builders import new_case


@pytest.fixture
def wanted(caseworker):
    case, other = new_case(caseworker, name="Client-North テスト"), new_case(caseworker, name="Other")
    Case.objects.filter(pk=case.pk).update(reference="CF2-HJK")
    Case.objects.filter(pk=other.pk).update(reference="WXY-789")
    return case


@pytest.mark.parametrize(
    "text", ["client north", "CLIENT–NORTH", "ﾃｽﾄ", "てすと", "hjk", "ｆ２ーｈ", "#cf2 hjk"]
)
def test_a_search_forgives_case_width_and_hyphens_and_takes_part_of_a_reference(wanted, text):
    assert filters.matching(Case.objects.all(), text) == [wanted.pk]


@pytest.mark.parametrize("text", ["-", " ", "2", "相談者 F2"])
def test_a_hyphen_one_character_or_the_digits_in_a_name_match_no_reference(wanted, text):
    assert filters.matching(Case.objects.all(), text) == []


def test_a_case_is_found_by_its_id(wanted):
    assert filters.matching(Case.objects.all(), str(wanted.pk)) == [wanted.pk]
