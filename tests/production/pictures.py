"""The site that is crawled: small drawn pictures, a few of them of clients."""

import functools
import os
import threading

from protection.devtools.demo import drawn_people
from tests.production.installations import CRAWL_SECONDS
from tests.sites import Site, page

IMAGES = int(os.environ.get("PROTECTION_TEST_CRAWL", "120"))
CLIENTS = (0, 1, 2)
SIZE = (160, 160)
ON_A_PAGE = 20
# Of every twenty pictures one shows a client, one a stranger and the rest nobody.
ONE_IN = 20


@functools.cache
def picture(number):
    turn, place = divmod(number, ONE_IN)
    if place == 0:
        return drawn_people.portrait(CLIENTS[turn % len(CLIENTS)], 3 + turn, size=SIZE)
    if place == 1:
        return drawn_people.portrait(100 + turn, size=SIZE)
    return drawn_people.scene(number, size=(64, 64))


class Gallery(Site):
    """Until it is opened it holds back its second half, so that no crawl can end before its fault."""

    def __init__(self, images=IMAGES):
        super().__init__()
        self.images = images
        firsts = range(0, images, ON_A_PAGE)
        self.routes["/"] = page("".join(f'<a href="/posts/{first}">Post</a>' for first in firsts))
        for first in firsts:
            numbers = range(first, min(first + ON_A_PAGE, images))
            self.routes[f"/posts/{first}"] = page("".join(f'<img src="/files/{n}.jpg">' for n in numbers))
        self._opened, self._visited = threading.Event(), threading.Event()
        for number in range(images):
            late = functools.partial(self._late, picture(number))
            self.routes[f"/files/{number}.jpg"] = picture(number) if number < images // 2 else late

    def _late(self, content, _request):
        self._visited.set()
        self._opened.wait(CRAWL_SECONDS)
        return content

    def wait_for_visitor(self):
        assert self._visited.wait(CRAWL_SECONDS), "the crawl never reached the second half"

    def open(self):
        self._opened.set()

    def fetches(self):
        return sum(request.path.startswith("/files/") for request in self.requests)
