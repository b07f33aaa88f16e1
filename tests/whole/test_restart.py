"""The embedded server loses and repeats nothing when it is killed."""

import threading

from protection.devtools.demo.drawn_people import portrait, scene
from tests.sites import Site
from tests.whole.server import Server, gallery, wait_for

CLIENTS = (0, 2)


def test_a_server_killed_mid_crawl_finds_the_same_candidates_after_a_restart_and_none_twice(tmp_path):
    pictures = {}
    for take in range(3, 11):
        pictures |= {f"/{person}-{take}.jpg": portrait(person, take, size=(320, 320)) for person in CLIENTS}
        pictures |= {f"/scene-{take}-{n}.jpg": scene(10 * take + n, size=(200, 200)) for n in range(8)}
    routes, reopened = gallery(pictures), threading.Event()
    # The last page hangs, so that the first run cannot finish before it is killed.
    slow = routes | {"/from/60": lambda _request: reopened.wait(120) and routes["/from/60"]}

    with Site(routes) as undisturbed, Site(slow) as disturbed, Server(tmp_path) as server:
        server.calibrate_for_drawn_people()
        cases = server.enrol(*([portrait(person, take) for take in range(3)] for person in CLIENTS))
        server.add_source(disturbed)
        wait_for(lambda: server.status()["scanned"], "the first pictures")
        server.program.process.kill()
        server.program.process.wait()
        reopened.set()
        server.start().settle()
        assert server.status()["scanned"] == len(pictures)
        after_the_kill = [server.found(case) for case in cases]

        # The same files on a second site add one location to each candidate, and find nothing else.
        server.add_source(undisturbed)
        server.settle()
        assert [server.found(case) for case in cases] == [
            [2 * files for files in own] for own in after_the_kill
        ]
        server.run("verify_audit")

    for person, found in zip(CLIENTS, after_the_kill, strict=True):
        assert len(found) >= 7
        assert all(len(files) == 1 and files[0].startswith(f"/{person}-") for files in found)
        assert len({files[0] for files in found}) == len(found)
