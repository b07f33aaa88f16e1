"""A check that needs the browser, through the real server's queues."""

from protection.devtools.demo.drawn_people import portrait
from tests.chromium import program
from tests.sites import Site, page
from tests.whole.server import Server

SHOW = "name => name && document.body.append(Object.assign(new Image(), {src: name}))"


def test_a_picture_that_a_script_draws_is_followed_until_it_is_gone(tmp_path):
    routes = {"/": page("Home"), "/api": "/a.jpg", "/a.jpg": portrait(1), "/b.jpg": portrait(1)}
    routes["/post"] = page(f'<script>fetch("/api").then(answer => answer.text()).then({SHOW})</script>')
    with Site(routes) as site, Server(tmp_path, PROTECTION_CHROMIUM=program()) as server:
        api, states = server.caseworker, []
        case = api.post("cases/", {"display_name": "Client", "adult": True, "consents": ["removal"]})["id"]
        body = {"page_url": site.url("/post"), "media_url": site.url("/a.jpg")}
        finding = f"findings/{api.post(f'cases/{case}/findings/', body)['id']}/"
        server.settle()
        for deleted, shown in (("/a.jpg", "/b.jpg"), ("/b.jpg", "")):
            del site.routes[deleted]
            site.routes["/api"] = shown
            api.post(f"{finding}recheck/")
            server.settle()
            states.append(api.send("GET", finding).json()["state"])
        assert states == ["live", "removed"]
