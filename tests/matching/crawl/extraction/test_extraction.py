import gzip
from urllib.parse import quote

import pytest

from matching.crawl.extraction import (
    MediaKind,
    UnreadableDocument,
    Wall,
    decode,
    extract,
    normalise,
    wall_for,
)
from matching.crawl.extraction.traps import looks_endless, shape
from tests.material import evaluation_data

SITE = "http://site.test"


def read(markup, url=f"{SITE}/dir/page"):
    return extract(markup.encode(), "text/html", url)


def paths(urls):
    return [getattr(url, "url", url).removeprefix(SITE) for url in urls]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("HTTP://Site.Test:80/a/../b/./c#top", f"{SITE}/b/c"),
        (" /a\n/%7eb%2f%e3 c ", f"{SITE}/a/~b%2F%E3%20c"),
        ("..\\x?b=2&a=1&utm_source=z&PHPSESSID=1", f"{SITE}/x?b=2&a=1"),
        ("/x;jsessionid=AB12?sid=7", f"{SITE}/x?sid=7"),
        ("/x?sid=0123456789abcdef0123", f"{SITE}/x"),
        ("?page=2", f"{SITE}/dir/page?page=2"),
        ("//例え.test/写", "http://xn--r8jz45g.test/%E5%86%99"),
        *(
            (bad, None)
            for bad in ("javascript:go()", "mailto:a@site.test", "#top", "", "http://[", "data:,x")
        ),
    ],
)
def test_an_address_has_one_spelling(given, expected):
    assert normalise(given, f"{SITE}/dir/page", page=True) == expected


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ('<img src="blank.gif" data-src="/a">', ["/a"]),
        ('<img src="data:image/gif;base64,R0" data-original="/a.jpg" data-lazy="true">', ["/a.jpg"]),
        ('<noscript><img src="/a.jpg"></noscript>', ["/a.jpg"]),
        ('<head><noscript><img src="/a.jpg"></noscript></head>', ["/a.jpg"]),
        ('<img src="/w_1,h_1/a" srcset="/w_1,h_1/a 100w,/w_9,h_9/a 900w, /w_5,h_5/a 500w">', ["/w_9,h_9/a"]),
        ('<img srcset="/a.jpg, /b.jpg 2x">', ["/b.jpg"]),
        (
            '<picture><source data-srcset="/s.webp 1x, /l.webp 2x"><img src="/f.jpg"></picture>',
            ["/l.webp", "/f.jpg"],
        ),
        ('<a href="/full.JPG?k=1&utm_x=2"><img src="/t.jpg"></a>', ["/full.JPG?k=1&utm_x=2", "/t.jpg"]),
        ("<p style='background:url(&quot;/a (1).png&quot;)'>", ["/a%20(1).png"]),
        ("<style>p{background:url(/a)} @font-face{src:url(f.woff2)}</style>", ["/a"]),
        ('<div data-bg="/a"></div><td background="/b.gif"><p data-zoom="/c.jpg">', ["/a", "/c.jpg"]),
        ('<meta property="og:image" content="/a"><meta property="og:image:width" content="9">', ["/a"]),
        (
            '<script type="application/ld+json">[{"image":[{"url":"/a"}],"url":"/x"}]</script>',
            ["/a"],
        ),
        (
            '<script>f({"u": "http:\\/\\/site.test\\/a.jpg?x=1\\u0026y=2"}, "b.jpg"</script>',
            ["/a.jpg?x=1&y=2"],
        ),
        (
            '<template><img src="/a.jpg"></template><iframe srcdoc="<img src=/b.jpg>"></iframe>',
            ["/a.jpg", "/b.jpg"],
        ),
        ('<base href="../files/"><img src="a.jpg"><img src="logo.svg">', ["/files/a.jpg"]),
        ('<audio><source src="/talk"></audio>', []),
    ],
)
def test_pictures_are_found_however_they_are_embedded(markup, expected):
    assert paths(read(markup).media) == expected


def test_smaller_sizes_are_known_but_not_fetched():
    assert read('<img srcset="/s.jpg 1x, /l.jpg 2x">').media_urls == {f"{SITE}/s.jpg", f"{SITE}/l.jpg"}


def test_videos_players_and_onward_pages_are_told_apart():
    found = read(
        '<link rel="next" href="?p=2"><link rel="alternate" type="application/rss+xml" href="/feed">'
        '<link rel="stylesheet" href="/s.css"><video poster="/p"><source src="/v"></video>'
        '<iframe src="//player.test/e/1"></iframe><script>play({file: "live/a.m3u8"})</script>'
        '<a href="/a.pdf">'
    )
    assert [(paths([m])[0], m.kind) for m in found.media] == [
        ("/p", MediaKind.IMAGE),
        ("/v", MediaKind.VIDEO),
        ("/dir/live/a.m3u8", MediaKind.VIDEO),
    ]
    assert paths(found.links + found.listings + found.stylesheets) == ["/dir/page?p=2", "/feed", "/s.css"]
    assert found.frames == ("http://player.test/e/1",) and found.has_scripts


@pytest.mark.parametrize(
    ("name", "codec"), [("Shift_JIS", "cp932"), ("EUC-JP", "euc_jp"), ("utf-8", "utf-8")]
)
@pytest.mark.parametrize("where", ["header", "meta", "nowhere"])
@pytest.mark.parametrize("word", ["写真", "ソフトの画像"])
def test_japanese_pages_are_read_wherever_the_encoding_is_declared(name, codec, where, word):
    meta = f'<meta charset="{name}">' if where == "meta" else ""
    header = f"text/html; charset={name}" if where == "header" else ""
    # Two kanji alone are as good Korean, so there the site's country decides, as it does in a browser.
    site = "http://site.example.jp" if (where, word, codec) == ("nowhere", "写真", "euc_jp") else SITE
    [link] = extract(f'{meta}<a href="/{word}?q={word}"></a>'.encode(codec), header, site).links
    query = quote(word, safe="\\", encoding=codec).replace("\\", "%5C")
    assert link == f"{site}/{quote(word)}?q={query}"


@pytest.mark.parametrize(
    ("words", "codec"),
    [
        ("掲示板に投稿された写真の一覧です", "cp932"),
        ("掲示板に投稿された写真の一覧です", "euc_jp"),
        ("게시판에 올라온 사진 목록입니다", "cp949"),
        ("Список фотографий на форуме", "cp1251"),
        ("论坛上发布的照片列表", "gb18030"),
    ],
)
def test_a_page_that_declares_no_encoding_is_read(words, codec):
    assert extract(f"<title>{words}</title>".encode(codec), "text/html", SITE).title == words


@pytest.mark.parametrize("charset", ["utf-16", "x-user-defined", "iso-2022-kr", "no-such"])
def test_a_query_can_be_written_whatever_the_page_declares(charset):
    assert "写真".encode(decode(b"<p>", f"text/html; charset={charset}")[1]) == "写真".encode()


def test_shift_jis_includes_microsofts_characters_and_latin_stays_latin():
    assert decode("①髙".encode("cp932"), "text/html; charset=Shift_JIS")[0] == "①髙"
    assert decode("cafés élégants".encode("cp1252"), "text/html; charset=latin1")[0] == "cafés élégants"


@pytest.mark.parametrize(
    ("name", "part"),
    [
        ("ja_eucjp_rakuten", "20120808_2shop_195x60.jpg"),
        ("ja_sjis_reencoded_www.elecom.co.jp", "TK-FCM108BK_01L.jpg"),
        ("readability_citylab-1", "/2019/04/mr1/940.jpg"),
        ("readability_lazy-image-2", "18zu12g5xzyxojpg.jpg"),
        ("readability_seattletimes-1", "/2019/04/120109-"),
        ("readability_theverge", "DSC00889.jpg"),
        ("readability_wordpress", "ChangesinDemand.png?fit=975"),
        ("trafilatura_cbsnews.com.carolina", "south-carolina-voters.jpg"),
    ],
)
def test_saved_pages_give_their_article_images(name, part):
    body = evaluation_data(f"pages/{name}.html").read_bytes()
    found = extract(body, "text/html", SITE)
    assert any(part in media.url for media in found.media)
    assert found.wall is None and found.title and "\ufffd" not in found.title
    undeclared = body.replace(b"charset=", b"")
    assert extract(undeclared, "", SITE).title == found.title


def test_sitemaps_give_pages_dates_and_pictures_even_packed_or_unescaped():
    sitemap = b"""<?xml version="1.0"?><urlset xmlns="s" xmlns:image="i"><url><loc>http://site.test/a?x=1&y=2</loc>
        <lastmod>2024-05-01</lastmod><image:image><image:loc>/a.jpg</image:loc></image:image></url></urlset>"""
    [entry] = extract(gzip.compress(sitemap), "", SITE).entries
    assert (paths([entry, *entry.media]), entry.modified.month) == (["/a?x=1&y=2", "/a.jpg"], 5)
    index = b"<sitemapindex><sitemap><loc>/s1.xml</loc></sitemap></sitemapindex>"
    assert paths(extract(index, "", SITE).listings) == ["/s1.xml"]
    assert paths(extract(b"http://site.test/a\r\nhttp://site.test/b", "text/plain", SITE).entries) == [
        "/a",
        "/b",
    ]


@pytest.mark.parametrize(
    "feed",
    [
        '<rss><channel><item><link>/記事</link><enclosure url="/a.jpg"/></item></channel></rss>',
        '<rss><item><title>&#55357;&#56832;</title><link>/記事</link><enclosure url="/a.jpg"/></item></rss>',
        '<feed xmlns="a"><entry><link href="/記事"/><link rel="enclosure" href="/a.jpg"/></entry></feed>',
        '<rdf:RDF xmlns:rdf="r"><item><link>/記事</link>'
        '<description><![CDATA[<img src="/a.jpg">]]></description></item>',
    ],
)
def test_feeds_give_their_posts_and_pictures(feed):
    [entry] = extract(f'<?xml version="1.0" encoding="Shift_JIS"?>{feed}'.encode("cp932"), "", SITE).entries
    assert paths([entry, *entry.media]) == [quote("/記事"), "/a.jpg"]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (b'<!DOCTYPE urlset [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><urlset>&b;</urlset>', "xml_entities"),
        ('<!DOCTYPE rss [<!ENTITY a SYSTEM "other.xml">]><rss>&a;</rss>'.encode("utf-16"), "xml_entities"),
        (gzip.compress(bytes(60 << 20), 1), "too_large"),
        (b"<div>" * 100_000, "too_deep"),
    ],
    ids=["nested", "external", "bomb", "deep"],
)
def test_hostile_documents_are_refused_by_name(body, reason):
    with pytest.raises(UnreadableDocument, match=reason):
        extract(body, "", SITE)


@pytest.mark.parametrize(
    ("markup", "wall"),
    [
        ('<form><input type="password"></form>', Wall.LOGIN),
        ('<div class="g-recaptcha"></div>', Wall.CAPTCHA),
        ("<h1>アクセスが制限されています</h1>", Wall.BLOCKED),
        ('あなたは18歳以上ですか <a href="/in">はい</a>', Wall.ENTER_SCREEN),
        ('<input type="password"><img src="/post.jpg">', None),
        ('<div class="g-recaptcha"></div>' + "A long article. " * 200, None),
        ("<p>Nothing yet.</p>", None),
        ('<img src="/captcha.php"><input name="captcha">', Wall.CAPTCHA),
        ('<img src="/puzzle">画像認証', Wall.CAPTCHA),
        ('<img src="/hero.jpg">Log in to view this album', Wall.LOGIN),
        ('<img src="/hero.jpg">Are you over 18? <a href="/in">Enter</a>', Wall.ENTER_SCREEN),
        ('<img src="/post.jpg">18歳未満禁止', None),
        ('<img src="/post.jpg"><div class="g-recaptcha"></div>Protected by reCAPTCHA', None),
    ],
)
def test_walls_are_told_from_pages_that_merely_have_a_form(markup, wall):
    assert read(markup).wall == wall


def test_a_status_can_be_a_wall():
    assert [wall_for(401), wall_for(403), wall_for(503, Wall.CAPTCHA), wall_for(404, Wall.LOGIN)] == [
        Wall.LOGIN,
        Wall.BLOCKED,
        Wall.CAPTCHA,
        None,
    ]


def test_made_up_addresses_are_known_by_sight_and_ordinary_ones_pass():
    assert all(looks_endless(SITE + path) for path in ("/a/b" * 4, "/c?year=2999", "/calendar/1850/01"))
    assert not any(
        looks_endless(SITE + path) for path in ("/2019/04/post", "/p/2999/1", "/1/1/1/1", "/?page=9000")
    )
    assert shape(f"{SITE}/posts/12?page=3") == shape(f"{SITE}/posts/hello?page=4") == "/posts/*?page"
