"""No page may crash a batch, or cost more than itself."""

import os
import random
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from matching.crawl.extraction import UnreadableDocument, extract, normalise, traps
from matching.crawl.extraction.playlists import plan_dash, plan_hls
from matching.crawl.extraction.reading import read
from matching.crawl.extraction.sandbox import codec, pool
from matching.crawl.scope import Scope
from protection.net import Target
from tests.matching.crawl.crawling import crawl, fetched, picture, problems
from tests.sites import Reply, page

SITE = "http://site.test/dir/page"
ROUNDS = int(os.environ.get("PROTECTION_FUZZ_ROUNDS", 1500))
PIECES = [
    *"/.:?#%[]@\\ ,;&=\0\t'\"<>(){}$-あ０²ß\u2028\u3000",
    *(
        "//",
        "http://",
        "https://",
        "..",
        "%2e",
        "%2F",
        "%00",
        ":0",
        ":99999",
        "[::1]",
        "xn--",
        "a",
        "1",
        "9" * 30,
    ),
    *(".jpg", ".m3u8", ";jsessionid=1", "utm_x=", "year=0000", "&#0;", "&#xD800;", "\\ud800", "url(", " 2x"),
    *("nan", "inf", "-1", "1e999", "0001-01-01T00:00+23:59", "$Number%099d$", "utf-16", "hex", "cp037"),
]
DOCUMENTS = [
    '<meta charset="~"><base href="~"><a href="~"></a><img src="~" srcset="~" data-src="~" width="~">',
    '<p style="background:url(~)" data-bg="~" onclick="~"><iframe src="~" srcdoc="~"></iframe>'
    '<video src="~">',
    '<meta http-equiv=refresh content="0;url=~"><link rel=stylesheet href="~"><style>@import "~"</style>',
    '<script type="application/ld+json">{"image": ["~", {"url": "~"}], "embedUrl": "~"}</script>',
    '<script>play("/~.mp4")</script><template><option value="/~"></template><svg><image href="~"/></svg>',
    '<?xml version="1.0" encoding="~"?><urlset><url><loc>~</loc><lastmod>~</lastmod><!--~--></url></urlset>',
    '<rss><item><link>~</link><pubDate>~</pubDate><enclosure url="~"/>'
    "<description>&lt;img src=~></description>",
    "<sitemapindex><sitemap><loc>~</loc></sitemap></sitemapindex>",
    "http://~\nhttps://site.test/~",
]
MANIFESTS = [
    (plan_hls, '#EXTM3U\n#EXT-X-MAP:URI="~",BYTERANGE="~"\n#EXTINF:1~,\n#EXT-X-BYTERANGE:~\n~\n'),
    (plan_hls, '#EXTM3U\n#EXT-X-MEDIA-SEQUENCE:~\n#EXT-X-KEY:METHOD=AES-128,URI="~"\n#EXTINF:1,\nf\n'),
    (plan_hls, '#EXTM3U\n#EXT-X-KEY:METHOD=AES-128,URI="k",IV=0x~\n#EXTINF:1,\nf\n'),
    (plan_hls, '#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1~,RESOLUTION=1x1~,CODECS="~"\n~\n'),
    (
        plan_dash,
        '<MPD mediaPresentationDuration="PT1~S"><Period><AdaptationSet mimeType="video/mp4">'
        "<BaseURL>~</BaseURL>"
        '<SegmentTemplate media="~" duration="1~"/>'
        '<Representation height="1~"/></AdaptationSet></Period></MPD>',
    ),
]


def spoiled(template, chance):
    first, *rest = template.split("~")
    text = first + "".join("".join(chance.choices(PIECES, k=chance.randrange(5))) + part for part in rest)
    body = bytearray(text.encode(chance.choice(["utf-8"] * 6 + ["cp932", "utf-16"]), "replace"))
    for _ in range(chance.choice([0, 0, 0, 3])):
        body[chance.randrange(len(body))] = chance.randrange(256)
    return bytes(body)


def assert_usable(url):
    assert url.isascii() and url.isprintable() and Target.parse(url).url == url
    assert Scope.of(url).on_site(url) and traps.shape(url) and traps.looks_endless(url) in (True, False)


@settings(max_examples=ROUNDS // 10, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES) | st.characters(), max_size=10).map("".join), st.booleans())
def test_any_reference_gives_a_usable_address_or_none_and_normalising_twice_changes_nothing(text, is_page):
    if url := normalise(text, SITE, page=is_page):
        assert_usable(url)
        assert normalise(url, page=is_page) == url


def test_a_spoiled_document_is_read_or_refused_by_name():
    chance, addresses = random.Random(1), 0
    for _ in range(ROUNDS):
        body = spoiled(chance.choice(DOCUMENTS), chance)
        with suppress(UnreadableDocument):
            found = read(
                body, f"text/{chance.choice(['html', 'css'])}; charset={chance.choice(PIECES)}", SITE
            )
            assert codec.unpack(codec.pack(found)) == found
            listed = [entry.url for entry in found.entries]
            for url in (*found.media_urls, *found.links, *found.frames, *found.listings, *listed):
                assert_usable(url)
                addresses += 1
    assert addresses > ROUNDS / 2


def test_a_spoiled_manifest_is_planned_or_refused_by_name():
    chance, plans = random.Random(2), 0
    for _ in range(ROUNDS):
        plan, template = chance.choice(MANIFESTS)
        with suppress(UnreadableDocument):
            for segment in plan(spoiled(template, chance), SITE).segments[:3]:
                assert_usable(segment.url)
            plans += 1
    assert plans > 0


def test_a_site_of_spoiled_pages_is_crawled_to_the_end(db, site, settings):
    settings.ONLY_ORIGINS, chance = [site.origin], random.Random(3)
    site.routes = {f"/page/{n}": spoiled(chance.choice(DOCUMENTS), chance) for n in range(40)}
    site.routes["/"] = page("".join(f'<a href="{path}"></a>' for path in site.routes) + '<img src="/real">')
    site.routes["/robots.txt"] = Reply(
        spoiled("User-agent: *\nDisallow: /x~\nRequest-rate: ~\nSitemap: ~", chance)
    )
    site.routes["/real"] = picture()
    assert crawl(site.url()).pass_started_at is None
    assert list(fetched()) == ["/real"] and "internal_error" not in problems().values()


def test_a_page_that_takes_minutes_to_parse_costs_only_itself(db, site, monkeypatch):
    monkeypatch.setattr(pool, "SECONDS", 0.5)
    monkeypatch.setattr(pool, "SECONDS_A_MEGABYTE", 0)
    site.routes = {"/slow": "<article>" * 300_000, "/fine": page('<img src="/a">'), "/a": picture()}
    site.routes["/"] = page('<a href="/slow"></a><a href="/fine"></a>')
    crawl(site.url())
    assert (problems(), list(fetched())) == ({"/slow": "too_complex"}, ["/a"])


def test_a_small_page_that_makes_millions_of_nodes_is_refused(monkeypatch):
    monkeypatch.setattr(pool, "_idle", [])
    monkeypatch.setattr(pool, "MEMORY_BYTES", 200 << 20)
    misnested = "<p>" + "".join(f"<em a={n}>" for n in range(3000)) + "</p>" + "<p>x</p>" * 3000
    with pytest.raises(UnreadableDocument, match="too_complex"):
        extract(misnested.encode(), "", SITE)
