"""A site, clients and a finished search, for tests of what happens to a match."""

import io
import os
from contextlib import contextmanager
from datetime import timedelta

import av
import pytest
from django.db.models import F
from PIL import Image

from cases.identity import identity_check, terms
from matching.crawl.models import Lap, Media, Source, Sweep
from matching.crawl.sources import approvals
from protection.devtools.demo.drawn_people import portrait
from tests import material
from tests.cases.builders import searching_case, verified_case
from tests.ledger import drain
from tests.sites import Site, page

CLIENT, STRANGER, OTHER_CLIENT = 0, 7, 2


def edited(jpeg, change=lambda picture: picture, quality=70):
    buffer = io.BytesIO()
    change(Image.open(io.BytesIO(jpeg))).save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()


def images(*names):
    return "".join(f'<img src="/{name}.bin">' for name in names)


def let_days_pass(days):
    """For the sweep, and nothing else."""
    by = timedelta(days=days)
    Media.objects.update(analysed_at=F("analysed_at") - by)
    Lap.objects.update(opened_at=F("opened_at") - by)
    Sweep.objects.update(due_at=F("due_at") - by, spent_on=None)


class World:
    def __init__(self, site, caseworker, supervisor):
        self.site, self.caseworker, self.supervisor = site, caseworker, supervisor
        self._posts = []
        site.routes["/"] = lambda _request: page("".join(f'<a href="/{name}">x</a>' for name in self._posts))

    def client(self, person=CLIENT, **details):
        return searching_case(
            self.caseworker, self.supervisor, [portrait(person, 0), portrait(person, 1)], **details
        )

    def client_by_terms(self, *words):
        """Approved without a photo."""
        case = verified_case(self.caseworker, [])
        terms.replace(case, [terms.NewTerm(each, True) for each in words], actor=self.caseworker)
        return identity_check.approve(case, actor=self.supervisor, without_photos=True)

    def post(self, name, content=None, *, file=None, tag="img"):
        """A page at /NAME that shows /NAME.bin, or the file of an earlier post."""
        self._posts.append(name)
        self.site.routes[f"/{name}"] = page(f'<{tag} src="/{file or name}.bin"></{tag}>')
        if content:
            self.site.routes[f"/{name}.bin"] = content

    def show(self, name, markup, head="", **files):
        """A page at /NAME, and each file at /FILE.bin."""
        self._posts.append(name)
        self.site.routes[f"/{name}"] = page(markup, head)
        self.site.routes |= {f"/{file}.bin": content for file, content in files.items()}

    def search(self):
        quick = approvals.Terms(requests_per_second=1000)
        approvals.add(self.site.url("/"), "A test", actor=self.supervisor, terms=quick)
        drain()

    def search_again(self):
        """Reads every page again, also those that have not changed."""
        approvals.scan_now(Source.objects.get(state="active"), actor=self.supervisor)
        drain()

    @contextmanager
    def fetching(self):
        """Yields a list, which afterwards names the files that were asked for until all work had ended."""
        names, before = [], len(self.site.requests)
        yield names
        drain()
        paths = (request.path for request in self.site.requests[before:])
        names += sorted(path[1:-4] for path in paths if path.endswith(".bin"))

    def found(self, case):
        """Each candidate as the sorted names of its posts."""
        names = (
            sorted(place.page_url.rsplit("/", 1)[1] for place in row.locations.all() if place.page_url)
            for row in case.candidates.all()
        )
        return sorted(names)

    def candidate(self, case, name):
        rows = case.candidates.all()
        return next(
            row for row in rows if any(place.page_url.endswith(f"/{name}") for place in row.locations.all())
        )


@pytest.fixture
def world(transactional_db, caseworker, supervisor):
    material.model_dir()
    with Site() as site:
        yield World(site, caseworker, supervisor)


@pytest.fixture
def candidate(world):
    """One open candidate, from the post named "a"."""
    case = world.client()
    world.post("a", portrait(CLIENT, 3))
    world.search()
    return case.candidates.get()


def write_stream(path, container, encrypted=False, **options):
    """Three seconds of the client's face, in one-second segments."""
    face = Image.open(io.BytesIO(portrait(CLIENT, 3))).resize((320, 320))
    path.parent.mkdir()
    if encrypted:
        path.with_name("key").write_bytes(os.urandom(16))
        path.with_name("key-info").write_text(f"key\n{path.with_name('key')}\n")
        options["hls_key_info_file"] = str(path.with_name("key-info"))
    with av.open(str(path), "w", format=container, options=options) as output:
        stream = output.add_stream("libx264", rate=2, width=320, height=320, options={"g": "2"})
        for number in range(6):
            frame = av.VideoFrame.from_image(face)
            frame.pts = number
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return {f"/{file.name}": file.read_bytes() for file in path.parent.iterdir()}
