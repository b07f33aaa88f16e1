"""One site of each kind is crawled whole, and no further than one step off it."""

import base64
import io
import itertools
import json
import os
from urllib.parse import quote

import pytest
from PIL import Image

from matching.crawl import handoff
from matching.crawl.browser import rendering
from matching.crawl.models import Media, Page
from tests.chromium import program
from tests.matching.crawl.crawling import (
    MP4_HEADER,
    TS_PACKETS,
    analyse_all,
    crawl,
    fetched,
    open_lap,
    picture,
    places,
    problems,
    scan_again,
)
from tests.sites import Reply, Site, page

pytestmark = pytest.mark.django_db
REFUSED = Reply(status=403)


def html(body, head=""):
    return Reply(page(body, head), content_type="text/html")


def noise(seed=""):
    """A JPEG large enough to count when it is written into a page."""
    file = io.BytesIO()
    Image.frombytes("L", (64, 64), os.urandom(4096)).save(file, "JPEG", comment=seed)
    return file.getvalue()


def inlined(data):
    return f'<img src="data:image/jpeg;base64,{base64.b64encode(data).decode()}">'


def is_complete():
    analyse_all()
    (coverage,) = handoff.coverage(1)
    return coverage.complete


@pytest.fixture
def host():
    """An image host whose viewer pages have a logo, other people's uploads and a way further on."""

    def answer(request):
        name = request.path.rpartition("/")[2].removesuffix(".jpg")
        if request.path.startswith("/v/"):
            others = '<a href="/v/other"><img src="/th/other.jpg"></a><img src="/static/logo.png">'
            return html(f'{others}<div><img src="/full/{name}.jpg"></div><a href="/gallery">More</a>')
        return picture(request.path) if request.path.startswith(("/full/", "/th/")) else Reply(status=404)

    with Site({"*": answer, "/robots.txt": "User-agent: *\nDisallow: /v/closed"}) as site:
        yield site


def test_a_text_board(site, host, elsewhere):
    bare = host.origin.removeprefix("http://")
    posts = [
        f"これ見て http://{bare}/full/1.jpg。",
        f"ttp://{bare}/full/2.jpg<br>ttp://{bare}/v/3.jpg",
        f'<a href="{elsewhere.url("/?" + host.url("/full/4.jpg"))}">jump</a>',
        f'<a href="/jump.php?url={quote(host.url("/full/5.jpg"), safe="")}">jump</a>',
        f"http://{bare}/full/<wbr>6.jpg と http://{bare}/gallery と ttp://{bare}/v/closed.jpg",
    ]
    thread = "".join(f"<dt>{n}</dt><dd>{text}</dd>" for n, text in enumerate(posts))
    site.routes["/"] = page(f'<a href="/read/1">1</a><footer>{host.url("/full/footer.jpg")}</footer>')
    site.routes["/read/1"] = Reply(
        f"<dl>{thread}</dl>".encode("cp932"), content_type="text/html; charset=Shift_JIS"
    )
    crawl(site.url(), robots_override_reason="The board's own, which says nothing of other hosts.")
    assert set(fetched()) == {f"/full/{n}.jpg" for n in range(1, 7)}
    assert places("/full/3.jpg") == ["/read/1", "/v/3.jpg"]
    assert not elsewhere.requests and not host.hits("/gallery") and not host.hits("/v/closed.jpg")


def test_a_forum_with_thumbnails_from_an_image_host(site, host, elsewhere):
    def thumbnail(name, on=host):
        return f'<a href="{host.url(f"/v/{name}")}"><img src="{on.url(f"/th/{name}.jpg")}"></a>'

    def topic(request):
        number = request.query["t"]
        around = f'<div class="sidebar">{thumbnail("side")}</div><p>{thumbnail("everywhere")}</p>'
        own = f'{thumbnail(f"p{number}")}{thumbnail("unrelated", site)}<img src="/file.php?id={number}">'
        return Reply(page(f'{around}<div class="post">{own}</div>'), headers={"Set-Cookie": f"seen={number}"})

    site.routes["/"] = page("".join(f'<a href="/topic?t={n}">x</a>' for n in range(6)))
    site.routes["/topic"] = topic
    site.routes["/file.php"] = lambda r: (
        picture(r.target) if r.headers["Cookie"] == f"seen={r.query['id']}" else REFUSED
    )
    crawl(site.url())
    full = {path for path in fetched() if not path.startswith("/th/")}
    assert full == {each for n in range(6) for each in (f"/full/p{n}.jpg", f"/file.php?id={n}")}
    assert {r.path for r in host.requests if r.path.startswith("/v/")} == {f"/v/p{n}" for n in range(6)}
    assert not host.hits("/th/other.jpg") and not host.hits("/static/logo.png")
    assert places("/full/p2.jpg") == ["/topic?t=2", "/v/p2"] and is_complete()


def test_a_blog(site, elsewhere):
    first, second = noise(), noise()
    elsewhere.routes["*"] = lambda request: REFUSED if request.headers["Referer"] else picture(request.path)
    site.routes = {
        "/": page('<a href="/old">1</a><a href="/2">2</a><a href="/3">3</a><a href="/wp-login.php">in</a>'),
        "/old": page('<script>location.href = "/1"</script>'),
        "/1": page(
            inlined(first)
            + inlined(picture())
            + f'<img referrerpolicy="no-referrer" src="{elsewhere.url("/a")}">'
        ),
        "/2": page(
            f'<img src="{elsewhere.url("/b")}">{inlined(second)}',
            '<meta name="referrer" content="no-referrer">',
        ),
        "/3": Reply(page(f'<img src="{elsewhere.url("/c")}">'), headers={"Referrer-Policy": "same-origin"}),
        "/wp-login.php": page('<input type="password">'),
    }
    crawl(site.url())
    expected = {first, second, *(picture(f"/{name}") for name in "abc")}
    assert set(fetched().values()) == expected and is_complete()
    # A new client needs the bytes again, which only the page has.
    open_lap(2)
    crawl(site.url())
    assert set(fetched().values()) == expected


def test_an_image_host_that_signs_its_links(site):
    visits, valid = itertools.count(1), set()

    def viewer(request):
        valid.add(token := f"{request.path[-1]}{next(visits):016}")
        return page(f'<img src="/i/{request.path[-1]}.jpg?token={token}">')

    site.routes = {"/": page('<a href="/v/1">1</a><a href="/v/2">2</a>'), "/v/1": viewer, "/v/2": viewer}
    site.routes["*"] = lambda request: (
        picture(request.path) if request.query.get("token") in valid else REFUSED
    )
    source = crawl(site.url())
    analyse_all()
    for _again in range(2):
        scan_again(source)
    assert Media.objects.count() == 2 and len(site.hits("/i/1.jpg")) == 1
    # By the time that a new client needs them, the links have expired, and one upload is deleted.
    valid.clear()
    site.routes["/v/2"] = page("Deleted")
    open_lap(2)
    crawl(site.url("/v/1"))
    assert list(fetched().values()) == [picture("/i/1.jpg")]
    analyse_all(2)
    assert handoff.coverage(2)[0].complete
    handoff.bar([Media.objects.get(url__contains="/i/1.jpg").url])
    scan_again(source)
    assert not Media.objects.filter(url__contains="/i/1.jpg").exists()


@pytest.mark.repeat
def test_a_video_site_with_a_framed_player(site, elsewhere, settings, monkeypatch):
    settings.CHROMIUM = program()
    monkeypatch.setattr(rendering, "QUIET_STEPS_WHILE_EMPTY", rendering.QUIET_STEPS)
    related = '<a href="/watch/1"><img src="/th/1.jpg"><video src="/preview/1.mp4"></video></a>'
    ask = 'fetch("/source", {method: "POST"}).then(a => a.json()).then(link => fetch(link))'
    players = {
        "1": '<div id="player"></div><script>var settings = {video_url: "/get/1234.mp4/?br=480"}</script>',
        "2": '<div id="player"></div><script>document.body.append(Object.assign('
        'document.createElement("video"), {src: atob("L2dldC8y")}))</script>',
        "3": f'<div class="player"><iframe src="{elsewhere.url("/go/3")}"></iframe></div>',
        "4": f'<iframe src="{elsewhere.url("/embed/4")}"></iframe>',
    }
    site.routes = {f"/watch/{n}": page(player + related) for n, player in players.items()}
    site.routes["/"] = page("".join(f'<a href="{path}">x</a>' for path in site.routes))
    site.routes |= {"/get/1234.mp4/": MP4_HEADER + b"1", "/get/2": MP4_HEADER + b"2"}
    site.routes |= {"/th/1.jpg": picture(), "/preview/1.mp4": MP4_HEADER}

    def only_from(player, body):
        return lambda r: (
            body if r.headers["Referer"] == player and "t=1" in str(r.headers["Cookie"]) else REFUSED
        )

    def framed(body):
        reply = Reply(page(body), headers={"Set-Cookie": "t=1; Path=/"})
        return lambda r: (
            reply if (r.headers["Referer"] or "").startswith((site.origin, elsewhere.origin)) else REFUSED
        )

    elsewhere.routes = {
        "/go/3": page("", '<meta http-equiv="refresh" content="0;url=/embed/3">'),
        "/embed/3": framed('<video src="/3.mp4"></video>'),
        "/3.mp4": only_from(elsewhere.url("/embed/3"), MP4_HEADER + b"3"),
        "/embed/4": framed(
            f"<div class='player'><button class='play' onclick='{ask}'></button></div><script></script>"
        ),
        "/source": Reply(json.dumps("/4.m3u8")),
        "/4.m3u8": only_from(elsewhere.url("/embed/4"), b"#EXTM3U\n#EXTINF:2,\n4.ts\n#EXT-X-ENDLIST\n"),
        "/4.ts": only_from(elsewhere.url("/embed/4"), TS_PACKETS),
    }
    crawl(site.url())
    assert set(fetched()) == {
        "/get/1234.mp4/?br=480",
        "/get/2",
        "/3.mp4",
        "/4.m3u8",
        "/th/1.jpg",
        "/preview/1.mp4",
    }
    assert (places("/3.mp4"), places("/4.m3u8"), problems()) == (["/watch/3"], ["/watch/4"], {})
    assert is_complete()


def test_a_viewer_leads_no_further_than_its_file(site, host, elsewhere):
    site.routes["/"] = page("".join(f'<a href="{host.url(f"/go/{n}.jpg")}">x</a>' for n in "ab"))
    host.routes["/go/a.jpg"] = html("", f'<meta http-equiv="refresh" content="0;url={elsewhere.url("/a")}">')
    host.routes["/go/b.jpg"] = html(
        f'<iframe src="{elsewhere.url("/b")}"></iframe><a href="/full/b.jpg">b</a>'
    )
    crawl(site.url())
    assert list(fetched()) == ["/full/b.jpg"] and not elsewhere.requests


def test_a_signed_frame_is_one_frame(site, elsewhere):
    visits = itertools.count(1)
    site.routes["/"] = lambda _: page(f'<iframe src="{elsewhere.url(f"/e/7?sig={next(visits)}")}"></iframe>')
    elsewhere.routes = {"/e/7": page('<img src="/a">'), "/a": picture()}
    scan_again(crawl(site.url()))
    assert Page.objects.get(role=Page.Role.FRAME).url.endswith("sig=2")
