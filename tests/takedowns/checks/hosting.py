"""A site and its file host, which can serve one item in many ways and change in many more."""

import base64
import io
import json
from dataclasses import dataclass, field

from PIL import Image

from protection.net import AGENT_NAME
from tests.sites import Reply, Site, page, redirect
from tests.takedowns.builders import clip, picture

GONE = Reply(page("Not found"), 404, content_type="text/html")
WORDS = "<p>A post with enough words in it that nobody would take it for an empty shell.</p>"
ENTRY = '<p>あなたは18歳以上ですか？</p><a href="/enter">はい</a>'
ENTRY_COOKIE = "age_ok=1"


def tiny_png(colour="grey", size=(1, 1)):
    file = io.BytesIO()
    Image.new("RGB", size, colour).save(file, "PNG")
    return file.getvalue()


@dataclass(frozen=True)
class Serving:
    markup: str  # one of `Hosting`'s methods
    kind: str = "jpg"
    elsewhere: bool = False  # the file is on the second host
    wants: frozenset = field(default_factory=frozenset)


def serving(markup, kind="jpg", *wants, elsewhere=False):
    return Serving(markup, kind, elsewhere, frozenset(wants))


SERVINGS = {
    "a plain picture": serving("image"),
    "another host wants the site as Referer": serving("image", "jpg", "site", elsewhere=True),
    "another host wants no Referer": serving("image", "jpg", "no referer", elsewhere=True),
    "the file wants the page's cookie": serving("image", "jpg", "cookie"),
    "a signed link": serving("image", "jpg", "signature", elsewhere=True),
    "behind an entry screen": serving("image", "jpg", "entry"),
    "written into the page": serving("inline"),
    "on a viewer page": serving("viewer", "jpg", "own host", elsewhere=True),
    "a framed video wants its player as Referer": serving("frame", "mp4", "player", elsewhere=True),
    "a framed stream behind PNG headers": serving("frame", "m3u8", "player", elsewhere=True),
    "drawn by a script": serving("script"),
    "a signed video after play is pressed": serving("button", "mp4", "signature", "cookie"),
}


class Hosting:
    """The changes are its attributes."""

    def __init__(self, way):
        self.way, self.wants = way, set(way.wants)
        self.site, self.other = Site({"*": self._answer}), Site({"*": self._answer}, host="127.0.0.2")
        self.files = self.other if way.elsewhere else self.site
        self.path, self.name, self.epoch = "/post", "item", 1
        self.moved_by = self.to_us = None
        self.has_page = self.has_file = self.shows_it = True
        self.stand_in = False
        videos = {"mp4": lambda: clip(20), "m3u8": lambda: tiny_png() + clip(20, container="mpegts")}
        self.item = videos.get(way.kind, lambda: picture(1))()

    def close(self):
        self.site.close()
        self.other.close()

    @property
    def link(self):
        signature = f"?expires=18000000{self.epoch:02}&token=a{self.epoch:015}" * ("signature" in self.wants)
        return self.files.url(f"/media/{self.name}.{self.way.kind}{signature}")

    def image(self):
        return f'<img src="{self.link}">'

    def inline(self):
        data = picture(2) if self.stand_in else self.item
        return f'<img src="data:image/jpeg;base64,{base64.b64encode(data).decode()}">' * self.has_file

    def viewer(self):
        return (
            f'<a id="open" href="{self.other.url("/view/k7")}"><img src="{self.other.url("/th/k7.png")}"></a>'
        )

    def frame(self):
        return f'<iframe src="{self.other.url("/player/7")}"></iframe>'

    def script(self):
        show = "link && document.body.append(Object.assign(new Image(), {src: link}))"
        return f'<script>fetch("/api").then(answer => answer.json()).then(link => {show})</script>'

    def button(self):
        start = 'fetch("/api").then(a => a.json()).then(link => document.querySelector("video").src = link)'
        script = f'<script>document.querySelector("button").onclick = () => {start}</script>'
        return f'<video></video><button class="play">▶</button>{script}'

    def _player(self):
        if self.way.kind == "mp4":
            return page(f'<video src="{self.link}" preload="auto"></video>')
        script = f"""const link = "{self.link}";
            fetch(link).then(answer => answer.text()).then(list =>
              list.split("\\n").filter(line => /^\\w/.test(line)).map(line => fetch(new URL(line, link))))"""
        return page(f"<video></video><script>{script}</script>")

    def _answer(self, request):
        if self.to_us and AGENT_NAME in request.headers["User-Agent"]:
            return self.to_us
        path, is_site = request.path, request.headers["Host"] in self.site.origin
        if path.startswith("/media/"):
            return self._file(request)
        if is_site and "entry" in self.wants and ENTRY_COOKIE not in (request.headers["Cookie"] or ""):
            return page(ENTRY)
        if path == self.path and self.has_page:
            body = WORDS + (getattr(self, self.way.markup)() if self.shows_it else "")
            head = '<meta name="referrer" content="no-referrer">' * ("no referer" in self.wants)
            return Reply(page(body, head), headers={"Set-Cookie": f"visit={self.epoch}; Path=/"})
        if path == "/post" and self.moved_by:
            return self.moved_by(self.path)
        routes = {
            "/": lambda: page("Home", "<title>Home</title>") if is_site else GONE,
            "/api": lambda: Reply(json.dumps(self.link if self.shows_it else None)),
            "/player/7": self._player,
            "/view/k7": lambda: page(self.image()),
            "/th/k7.png": lambda: tiny_png("teal", (90, 60)),
            "/unavailable.png": lambda: tiny_png("white", (300, 200)),
        }
        return routes.get(path, lambda: GONE)()

    def _file(self, request):
        referer, cookie = request.headers["Referer"] or "", request.headers["Cookie"] or ""
        allowed = {
            "site": referer.startswith(self.site.origin),
            "own host": referer.startswith(self.files.origin) or "no referer" in self.wants,
            "no referer": not referer,
            "player": referer == self.other.url("/player/7"),
            "cookie": f"visit={self.epoch}" in cookie or self.way.elsewhere,
            "signature": request.target in self.link or request.path.endswith(".png"),
            "entry": ENTRY_COOKIE in cookie,
        }
        names = (f"/media/{self.name}.{self.way.kind}", f"/media/{self.name}-0.png")
        # Many hosts refuse with the same answer that they give for a deleted file.
        if request.path not in names or not all(allowed[want] for want in self.wants):
            return GONE
        if request.path.endswith(".m3u8"):
            return (
                f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{self.name}-0.png\n#EXT-X-ENDLIST\n".encode()
            )
        if self.stand_in and self.way.kind == "jpg":
            return redirect("/unavailable.png")
        return self.item if self.has_file and not self.stand_in else GONE
