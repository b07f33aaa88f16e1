"""Adding a language to a template never replaces one."""

from functools import partial

import pytest

from protection.core.refusals import Conflict, Forbidden
from takedowns.letters import templates
from takedowns.models import Wording
from tests.ledger import race
from tests.staff import portal_as
from tests.takedowns.test_pages import url, words

TEXT = "Subject\n{{urls}}\n{{sender}} {{contact}}"


@pytest.mark.parametrize("language", ["en", "JA", "ko", " Ko "])
@pytest.mark.parametrize("button", ["save", "preview"])
def test_a_language_that_exists_is_refused_and_what_was_typed_stays(supervisor, language, button):
    templates.add("general", "KO", TEXT, actor=supervisor)
    before, typed = templates.Library().own, {"language": language, "text": f"{TEXT} Newer", button: ""}
    page = words(portal_as(supervisor).post(url("template", "general"), typed))
    assert "already exists in that language" in page and "Newer" in page
    assert templates.Library().own == before == {("general", "ko"): TEXT}


def test_a_caseworker_adds_no_language(caseworker):
    with pytest.raises(Forbidden):
        templates.add("general", "ko", TEXT, actor=caseworker)


@pytest.mark.races
@pytest.mark.django_db(transaction=True)
def test_of_two_people_who_add_a_language_at_once_one_is_refused(supervisor, admin):
    texts = [f"{TEXT} First", f"{TEXT} Second"]
    answers = race(
        partial(templates.add, "general", "ko", texts[0], actor=supervisor),
        partial(templates.add, "general", "KO", texts[1], actor=admin),
    )
    assert sum(isinstance(answer, Conflict) for answer in answers) == 1
    assert Wording.objects.get().text == texts[answers.index(None)]
