import pytest

from protection.devtools import translations


@pytest.mark.parametrize("label", translations.APPS)
def test_every_string_has_a_japanese_translation_with_the_same_placeholders(label):
    assert translations.faults(translations.Catalogue(label).current()) == []


def test_a_word_is_translated_one_way_unless_its_context_is_given():
    """Django merges the catalogues, so a second translation would silently replace the first."""
    meanings = {}
    for label in translations.APPS:
        for message in translations.Catalogue(label).stored():
            if message.id and message.string:
                meanings.setdefault((message.context, message.id), set()).add(str(message.string))
    assert {key: found for key, found in meanings.items() if len(found) > 1} == {}
