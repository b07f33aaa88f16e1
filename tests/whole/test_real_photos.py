"""The real server, with its shipped calibration, on photos of real people."""

import random

from tests import material
from tests.sites import Site
from tests.whole.server import Server, gallery

CLIENTS, GIVEN, POSTED = 20, 3, 1000


def test_twenty_clients_are_found_among_a_thousand_photos(tmp_path):
    everyone = [
        sorted(person.iterdir()) for person in sorted(material.evaluation_data("faces/wild").iterdir())
    ]
    chance = random.Random(0)
    clients = chance.sample([photos for photos in everyone if len(photos) > GIVEN + 1], CLIENTS)
    posted = [photo for photos in clients for photo in photos[GIVEN:]]
    strangers = [photos[0] for photos in everyone if photos not in clients]
    posted += chance.sample(strangers, POSTED - len(posted))
    chance.shuffle(posted)
    path = {photo: f"/{number}.jpg" for number, photo in enumerate(posted)}

    with (
        Site(gallery({path[photo]: photo.read_bytes() for photo in posted})) as site,
        Server(tmp_path) as server,
    ):
        cases = server.enrol(*([photo.read_bytes() for photo in photos[:GIVEN]] for photos in clients))
        server.add_source(site)
        server.settle()
        assert server.status()["scanned"] == POSTED
        found = {(case, file) for case in cases for files in server.found(case) for file in files}

    true = {
        (case, path[photo]) for case, photos in zip(cases, clients, strict=True) for photo in photos[GIVEN:]
    }
    print(f"Found {len(found & true)} of {len(true)}, with {len(found - true)} false")
    assert len(found & true) >= 0.95 * len(true)
    assert len(found - true) <= 3
