import gzip
from urllib.parse import quote

import pytest

from matching.crawl import handoff
from tests.matching.crawl.crawling import (
    MP4_HEADER,
    TS_PACKETS,
    crawl,
    fetched,
    picture,
    places,
    problems,
    scan_again,
)
from tests.sites import Reply, page, redirect

pytestmark = pytest.mark.django_db


def any_picture(request):
    return picture(request.path) if request.path.startswith("/p/") else Reply(status=404)


def test_a_site_that_uses_every_technique_yields_all_its_pictures(site, elsewhere):
    head = """<link rel="stylesheet" href="/style"><link rel="next" href="/?page=2">
        <link rel="alternate" type="application/atom+xml" href="/feed">
        <meta property="og:image" content="/p/og">
        <script type="application/ld+json">{"image": "/p/ld"}</script>
        <style>p {background: url(/p/style)}</style>"""
    body = f"""<img src="/p/img"><img srcset="/p/small 1x, /p/w_1,h_2/srcset 2x"><img data-src="/p/lazy">
        <picture><source srcset="/p/picture"></picture><noscript><img src="/p/noscript"></noscript>
        <a href="/p/full.jpg">full</a><a href="/p/download">file</a>
        <div style="background:url(/p/inline)"></div>
        <video poster="/p/poster" src="/film"></video><iframe src="{elsewhere.url("/player")}"></iframe>
        <a href="/old">moved</a><a href="/sjis">日本語</a><a href="/File:wiki.jpg">wiki</a>
        <img src="{elsewhere.url("/p/cdn")}"><video><source src="/dash.mpd"></video>"""
    site.routes = {
        "*": any_picture,
        "/": page(body, head),
        "/?page=2": page('<img src="/p/paged">'),
        "/style": Reply('@import "/more.css"; p {background: url(p/sheet)}', content_type="text/plain"),
        "/more.css": "p {background: url(p/imported)}",
        "/feed": '<feed><entry><link href="/from-feed"/></entry></feed>',
        "/from-feed": page('<img src="/p/feed">'),
        "/robots.txt": f"Sitemap: {site.url('/index.xml')}",
        "/index.xml": "<sitemapindex><sitemap><loc>/map.xml.gz</loc></sitemap></sitemapindex>",
        "/map.xml.gz": gzip.compress(
            b"<urlset><url><loc>/orphan</loc><image><loc>/p/map</loc></image></url></urlset>"
        ),
        "/orphan": page('<img src="/p/orphan">'),
        "/old": redirect("/new/place"),
        "/new/place": page('<img src="based">', '<base href="../p/">'),
        "/sjis": Reply('<a href="/写真の部屋">部屋</a>'.encode("cp932"), content_type="text/html"),
        "/写真の部屋": Reply('<img src="/p/ソファの写真">'.encode("euc_jp"), content_type="text/html"),
        "/File:wiki.jpg": Reply(page('<img src="/p/wiki">'), content_type="text/html"),
        "/film": MP4_HEADER + b"film",
        "/dash.mpd": """<MPD mediaPresentationDuration="PT4S"><Period><AdaptationSet mimeType="video/mp4">
            <SegmentTemplate initialization="init" media="part$Number$" duration="2"/><Representation/>
            </AdaptationSet></Period></MPD>""",
        "/init": MP4_HEADER,
        "/part1": b"one",
        "/part2": b"two",
    }
    elsewhere.routes = {
        "*": any_picture,
        "/player": page('<script>play({file: "/master.m3u8"})</script><a href="/more">more videos</a>'),
        "/master.m3u8": "#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1\nlist\n",
        "/list": "#EXTM3U\n#EXTINF:1,\none.jpg\n#EXTINF:1,\ntwo\n#EXT-X-ENDLIST\n",
        "/one.jpg": picture() + TS_PACKETS,
        "/two": TS_PACKETS,
    }

    source = crawl(site.url())

    planted = "og ld style img w_1,h_2/srcset lazy picture noscript full.jpg download inline poster cdn paged"
    planted += f" sheet imported feed map orphan based wiki {quote('ソファの写真')}"
    assert fetched() == {f"/p/{name}": picture(f"/p/{name}") for name in planted.split()} | {
        "/film": MP4_HEADER + b"film",
        "/dash.mpd": MP4_HEADER + b"onetwo",
        "/master.m3u8": TS_PACKETS * 2,
    }
    assert handoff.waiting_videos().filter(cut_short=False).count() == 3
    assert (
        places("/master.m3u8")
        == places("/p/sheet")
        == places("/p/imported")
        == places("/p/download")
        == ["/"]
    )
    assert (places("/p/map"), places("/p/based")) == (["/orphan"], ["/new/place"])
    assert elsewhere.hits("/more") == []
    assert elsewhere.hits("/two")[0].headers["Referer"] == elsewhere.url("/player")
    assert (source.health, source.pass_started_at, bool(source.last_pass_at)) == ("good", None, True)
    assert source.requests == len(site.requests) + len(elsewhere.requests)


def test_a_host_that_swaps_pictures_without_a_referer_gets_the_embedding_site(site, elsewhere):
    site.routes["/post"] = page(f'<img src="{elsewhere.url("/a")}">')
    elsewhere.routes["/a"] = lambda request: picture(str(request.headers["Referer"]))
    crawl(site.url("/post"))
    assert fetched() == {"/a": picture(site.url("/"))}


def test_pages_come_only_from_the_approved_source(site, elsewhere):
    links = f'<a href="{elsewhere.url()}"></a><a href="/a/out"></a><a href="/b/"></a><a href="/ab"></a>'
    site.routes = {"/a/": page(links), "/a/out": redirect(elsewhere.url())}
    crawl(site.url("/a/"), within_path=True)
    assert elsewhere.requests == site.hits("/b/") == site.hits("/ab") == []
    assert problems() == {"/a/out": "left_source"}


def test_frames_cannot_lead_the_crawler_on_for_ever(site, elsewhere):
    site.routes["/"] = page(f'<iframe src="{elsewhere.url("/f")}"></iframe>')
    elsewhere.routes["*"] = lambda request: page(f'<iframe src="{request.path}f"></iframe>')
    crawl(site.url())
    assert [request.path for request in elsewhere.requests] == ["/robots.txt", "/f", "/ff"]


def test_a_player_embedded_again_later_gives_its_video_a_new_place(site, elsewhere):
    embed = f'<iframe src="{elsewhere.url("/player")}"></iframe>'
    site.routes = {"/": page(embed + '<a href="/later"></a>'), "/later": page(embed)}
    elsewhere.routes = {"/player": page('<video src="/v"></video>'), "/v": MP4_HEADER}
    source = crawl(site.url())
    site.routes |= {"/": page('<a href="/repost"></a>'), "/repost": page(embed)}
    scan_again(source)
    assert places("/v") == ["/", "/later", "/repost"]
