"""The site that is crawled: small drawn pictures, a few of them of clients."""

import functools
import os

from protection.demo import people
from tests.sites import Site, page

IMAGES = int(os.environ.get("PROTECTION_TEST_CRAWL", "150"))
CLIENTS = (0, 1, 2)
SIZE = (160, 160)
ON_A_PAGE = 10
# Of every ten pictures one shows a client, one a stranger and the rest nobody.
ONE_IN = 10


@functools.cache
def picture(number):
    turn, place = divmod(number, ONE_IN)
    if place == 0:
        return people.portrait(CLIENTS[turn % len(CLIENTS)], 3 + turn, size=SIZE)
    if place == 1:
        return people.portrait(100 + turn, size=SIZE)
    return people.scene(number, size=SIZE)


class Gallery(Site):
    def __init__(self, images=IMAGES):
        super().__init__()
        self.images = images
        firsts = range(0, images, ON_A_PAGE)
        self.routes["/"] = page("".join(f'<a href="/posts/{first}">Post</a>' for first in firsts))
        for first in firsts:
            numbers = range(first, min(first + ON_A_PAGE, images))
            self.routes[f"/posts/{first}"] = page("".join(f'<img src="/files/{n}.jpg">' for n in numbers))
        self.routes.update({f"/files/{number}.jpg": picture(number) for number in range(images)})
