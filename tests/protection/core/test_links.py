import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from matching.crawl.extraction import normalise
from protection.core import links
from tests.protection.core import pasted
from tests.protection.core.pasted import FILE, A, B


def understood(text, **options):
    found = list(links.find(text, **options))
    assert not [link for link in found if link.fault or link.doubt]
    return [link.url for link in found]


@pytest.mark.parametrize("cell", [False, True])
@pytest.mark.parametrize(("typed", "url"), pasted.SAME.items())
def test_the_address_alone_is_taken_and_reads_the_same_again(typed, url, cell):
    assert understood(typed, cell=cell) == understood(url) == [url]


@pytest.mark.parametrize(("typed", "url"), pasted.WRAPPED.items())
def test_a_wrapped_link_gives_its_target(typed, url):
    link = links.one(f"<{typed}>")
    assert (link.url, link.wrapper, link.doubt) == (url, typed, None)


@pytest.mark.parametrize("layout", pasted.SEVERAL)
def test_addresses_side_by_side_are_told_apart(layout):
    assert understood(layout.format(A, B)) == [A, B]


@pytest.mark.parametrize("typed", pasted.PAIRED)
def test_a_picture_inside_a_link_is_that_pages_file(typed):
    assert [(link.url, link.file) for link in links.find(typed)] == [(A, FILE)]


@pytest.mark.parametrize(("typed", "fault"), pasted.DAMAGED.items(), ids=lambda value: value[:60])
def test_a_damaged_address_is_reported_and_never_used(typed, fault):
    assert [(link.url, link.fault) for link in links.find(typed)] == [("", fault)]
    with pytest.raises(links.NotOneAddress):
        links.one(typed)


@pytest.mark.parametrize(("typed", "readings"), pasted.UNSURE.items())
def test_what_could_be_either_is_left_to_a_person(typed, readings):
    (link,) = links.find(typed)
    assert link.is_unsure and list(link.readings) == readings


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        (viewer := f"https://viewer.test/show?url={pasted.encoded(A)}", viewer),
        (f'<a href="https://short.test/x">{A}</a>', "https://short.test/x"),
    ],
)
def test_of_two_whole_addresses_both_are_offered_and_the_outer_is_kept(typed, first):
    link = links.one(typed)
    assert (link.url, link.readings, link.is_unsure) == (first, (first, A), False)


@pytest.mark.parametrize(
    "text",
    ["photo.jpg", "clip.mov", "staff@desk.test", "It ended.So we wrote", "v1.2", "12/3", "写真.jpg", ""],
)
def test_other_words_are_no_addresses(text):
    assert understood(text) == []


def test_only_in_a_cell_may_any_words_after_a_space_belong_to_the_address():
    assert understood("https://b.test/my album") == ["https://b.test/my"]
    assert understood("https://b.test/my album/2", cell=True) == ["https://b.test/my%20album/2"]
    (link,) = links.find("https://b.test/my album", cell=True)
    assert link.readings == ("https://b.test/my%20album", "https://b.test/my")


@pytest.mark.parametrize("text", ["", f"{A} {B}", f"{A}の画像", "https://b.test/my album"])
def test_a_field_takes_one_clear_address(text):
    with pytest.raises(links.NotOneAddress):
        links.one(text)


def test_each_link_knows_its_line():
    assert [link.line for link in links.find(f"title\r\n{A}\n\n[url={B}]\nx[/url] {FILE}")] == [1, 3, 4]


@pytest.mark.parametrize(
    ("fragment", "route", "key"),
    [("/post/1", True, False), ("!/post/1", True, False), ("p101", False, False), ("k3Y_x9Qz", False, True)],
)
def test_a_fragment_is_a_route_a_key_or_a_place(fragment, route, key):
    url = f"{A}#{fragment}"
    assert (links.has_route(url), links.has_key(url)) == (route, key)
    assert links.without_anchor(url) == (url if route else A)


PIECES = [
    *(
        "https://",
        "b.test",
        "/",
        "/a",
        "/..",
        "/.",
        "//",
        "?",
        "=",
        "&",
        "#",
        "%",
        "%7e",
        "%2f",
        "%3A",
        "\\",
        ";",
    ),
    *(
        "[",
        "]",
        "(",
        ")",
        "<",
        ">",
        "[url=",
        "[/url]",
        "[img]",
        "[/img]",
        "<a href=",
        "</a>",
        '"',
        " ",
        "\n",
        ":",
    ),
    *(
        "写真",
        "に",
        "です",
        "、",
        "（",
        "）",
        "ｈ",
        "…",
        "@",
        "/url?q=",
        "/v3/__",
        "__;",
        "!",
        "*",
        "aHR0c",
        "\ud800",
    ),
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.characters(), max_size=14).map("".join)


@settings(max_examples=500, derandomize=True, deadline=None, database=None)
@given(TEXTS, st.booleans())
def test_any_text_gives_only_faults_and_addresses_that_can_be_fetched(text, cell):
    for link in links.find(f"{text} https://b.test/{text}", cell=cell):
        assert bool(link.fault) != bool(link.url)
        assert all(normalise(url) for url in (link.url, link.file, *link.readings) if url)


@settings(max_examples=500, derandomize=True, deadline=None, database=None)
@given(TEXTS.filter(str.isprintable))
def test_the_spelling_is_the_crawlers_so_that_stored_addresses_are_recognised(text):
    url = f"https://b.test/{text}".partition("#")[0].strip()
    assert links.canonical(url) == normalise(url)
