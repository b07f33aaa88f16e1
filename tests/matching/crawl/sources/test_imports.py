import pytest

from matching.crawl.models import Source
from matching.crawl.sources import approvals, imports
from matching.crawl.sources.imports import Listed
from protection.core.refusals import Forbidden, Refused
from protection.documents import tables

ROWS = [["https://a.test/", "相談者から", "0.5"], ["b.test/x", "", ""]]
EXPECTED = [Listed("https://a.test/", "相談者から", 0.5), Listed("https://b.test/x", "", 1)]


@pytest.mark.parametrize(
    "data",
    [
        tables.to_csv(["url", "reason", "rate"], ROWS),
        tables.to_xlsx([tables.Sheet("Sites", ["URL", "理由", "頻度"], ROWS)]),
        "url,reason,rate\na.test,相談者から,5E-01\nb.test/x,,1E+00\n".encode(),
        "一覧\r\n\r\n理由;頻度;URL\r\n相談者から;0,5;https://a.test\r\n;;ｂ．ｔｅｓｔ／ｘ\r\n".encode(
            "cp932"
        ),
    ],
    ids=["csv", "xlsx", "exponents", "as saved in Japan"],
)
def test_a_table_reads_the_same_however_it_was_saved(data):
    assert imports.read(data) == EXPECTED


def test_plain_lines_keep_their_commas_and_lose_comments_and_repeats():
    text = "# sites\nhttps://a.test/t/a,b?x=1;2\n\n https://b.test \nhttps://b.test/#top\n"
    assert [row.url for row in imports.read(text.encode("utf-16"))] == [
        "https://a.test/t/a,b?x=1;2",
        "https://b.test/",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("https://a.test\nnot an address\n", "Row 2: Give one web address"),
        ('url,rate\nhttps://a.test,"1,000"\n', "Row 2: Write the rate as a plain number"),
        ("https://a.test/,a reason\n", "Row 1 has several columns"),
        ("url\n", "no web addresses"),
        ("".join(f"https://a.test/{n}\n" for n in range(1001)), "over 1,000"),
    ],
    ids=["address", "rate", "columns", "empty", "long"],
)
def test_a_bad_list_is_refused_with_its_row(text, message):
    with pytest.raises(Refused) as caught:
        imports.read(text.encode())
    assert message in caught.value.detail


def test_an_import_approves_new_sites_and_leaves_decided_ones_alone(supervisor, caseworker):
    approvals.decline(approvals.propose_source("https://a.test/post"), actor=supervisor)
    data = b"a.test\nb.test\n"
    with pytest.raises(Forbidden):
        imports.import_list(data, "Known sites.", actor=caseworker)
    assert imports.import_list(data, "Known sites.", actor=supervisor) == imports.ImportedSources(
        added=1, known=1
    )
    assert dict(Source.objects.values_list("site", "state")) == {"a.test": "declined", "b.test": "active"}
