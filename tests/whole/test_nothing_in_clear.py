"""After a full run with markers, searches everything that the server wrote for them."""

import base64
import io
import re
import sqlite3
import uuid
from contextlib import closing
from urllib.parse import quote

import httpx
from PIL import Image

from protection.devtools.demo.drawn_people import portrait
from tests.sites import Site, page
from tests.whole.server import Server

NAME, CONTACT, NOTE, MESSAGE, DRAFT, SIGNATURE, KNOWN, CRAWLED, METADATA = (
    f"marker{word}"
    for word in ["name", "contact", "note", "message", "draft", "signature", "known", "crawled", "metadata"]
)
TERM, BESIDE_THE_TERM, ELSEWHERE = "markerterm", "markerbeside", "markerelsewhere"
# The only tables that may hold a visited address.
CRAWL_TABLES = "crawl_"


def marked_photo(take):
    """Large enough that Django would spill it to a temporary file, if it were allowed to."""
    file = io.BytesIO()
    Image.open(io.BytesIO(portrait(0, take))).save(file, "JPEG", quality=95, comment=METADATA)
    return file.getvalue() + METADATA.encode() * 250_000


def forms(marker):
    """As it would stand in text, or at any offset in Base64."""
    plain = marker.encode() if isinstance(marker, str) else marker
    shifted = [base64.b64encode(b" " * shift + plain)[4:-4] for shift in range(3)]
    return [plain, plain.hex().encode(), *shifted]


def start_an_intake(origin):
    with httpx.Client(base_url=origin, follow_redirects=True, trust_env=False) as browser:
        shown = browser.get("/intake/")
        for answers in (
            {"adult": "yes", "minor_in_images": "no"},
            {"threatened": "no"},
            {"urls": f"https://a.test/{DRAFT}"},
        ):
            token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', shown.text)[1]
            shown = browser.post(shown.url, data=answers | {"csrfmiddlewaretoken": token})
        assert shown.url.path == "/intake/4/"
        assert DRAFT in browser.get("/intake/3/").text


def work_a_case(server, site):
    api = server.caseworker
    (case,) = server.enrol([marked_photo(0), portrait(0, 1)], name=NAME)
    api.send("PATCH", case, json={"contact": CONTACT})
    api.post(f"{case}notes/", {"text": NOTE})
    api.post(f"{case}messages/", {"text": MESSAGE})
    api.post(f"{case}authority/", {"signed_name": SIGNATURE})
    api.post(f"{case}findings/", {"page_url": site.url(f"/{KNOWN}"), "media_url": site.url(f"/{KNOWN}.jpg")})
    api.send("PUT", f"{case}terms/", json={"terms": [{"text": TERM, "search": True}]})
    server.supervisor.post(f"{case}approve/", {})
    server.add_source(site)
    server.settle()
    by_words, candidate = sorted(api.rows(f"{case}candidates/"), key=lambda row: row["kind"] == "face")
    assert BESIDE_THE_TERM in by_words["words"][2]
    api.post(f"candidates/{candidate['id']}/decide/", {"decision": "remove"})
    server.settle()
    findings = api.rows(f"{case}findings/")
    assert [finding["state"] for finding in findings] == ["live", "live"]
    body = {"findings": [finding["id"] for finding in findings], "route": "general", "language": "ja"}
    notice = api.post("notices/", body)["id"]
    assert CRAWLED in api.send("GET", f"notices/{notice}/export.txt").text
    for export in (f"notices/{notice}/export.pdf", f"{case}export.zip", f"cases/?q={quote(NAME)}"):
        api.send("GET", export)
    return uuid.UUID(case.split("/")[1])


def test_no_name_contact_note_address_or_photo_is_written_in_clear(tmp_path):
    routes = {
        "/": page(f'<a href="/{CRAWLED}">A post</a><a href="/words">{ELSEWHERE}</a>'),
        "/words": page(f"<p>{TERM} {BESIDE_THE_TERM}</p>"),
        f"/{CRAWLED}": page(f'<img src="/{CRAWLED}.jpg">'),
        f"/{CRAWLED}.jpg": marked_photo(3),
        f"/{KNOWN}": page(f'<img src="/{KNOWN}.jpg">'),
        f"/{KNOWN}.jpg": marked_photo(4),
    }
    server = Server(tmp_path, PROTECTION_SCRATCH_DIR=str(tmp_path / "scratch"))
    with Site(routes) as site, server:
        server.calibrate_for_drawn_people()
        start_an_intake(server.origin)
        case_id = work_a_case(server, site)
        # Read while the server runs, so that its journal and temporary files are among them.
        written = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    database = tmp_path / "data" / "protection.sqlite3"
    assert {database, server.program.log} < set(written)
    assert sum("files" in path.parts for path in written) >= 4
    # The last is the header of every JPEG that the product makes, so it catches any picture.
    secrets = [NAME, CONTACT, NOTE, MESSAGE, DRAFT, SIGNATURE, KNOWN, METADATA, b"JFIF\0\1\1\0\0\1\0\1\0\0"]
    secrets += [TERM, BESIDE_THE_TERM, ELSEWHERE]
    for path, content in written.items():
        hidden = secrets if path.name.startswith(database.name) else [*secrets, CRAWLED]
        assert [marker for marker in hidden if any(form in content for form in forms(marker))] == [], path

    with closing(sqlite3.connect(database)) as connection:
        names = [
            name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        ]
        tables = {name: repr(connection.execute(f'SELECT * FROM "{name}"').fetchall()) for name in names}
    visited = {name for name, rows in tables.items() if CRAWLED in rows}
    of_the_case = {name for name, rows in tables.items() if case_id.hex in rows or str(case_id) in rows}
    assert visited
    assert all(name.startswith(CRAWL_TABLES) for name in visited)
    assert not any(name.startswith(CRAWL_TABLES) for name in of_the_case)
