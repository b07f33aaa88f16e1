"""Searches many stored hashes for one picture, and reads them without searching."""

import sys

import django

django.setup()

from matching.crawl.models import Host, Media, Page, Source
from matching.crawl.sweep import stored
from matching.stops.hashes import Hashes
from matching.vision.copies import Frame
from matching.watchlist import hash_search
from protection.devtools.benchmarks.harness import known_files, subprocesses
from protection.devtools.benchmarks.harness.timing import best_seconds
from protection.runtime import installation

SITE = "https://site.invalid/"


def main(size: int) -> None:
    installation.prepare()
    source = Source.objects.create(url=SITE, key=0, state=Source.State.PAUSED)
    start = Page.objects.create(source=source, host=Host.objects.create(due_at=None), key=0, due_at=None)
    known_files.add(start, SITE, size)
    picture = known_files.random_fingerprint()
    known_files.analysed(start, f"{SITE}copy", picture, faces=0).save()
    sought = Hashes([(0, [Frame(0, picture)], False)])

    def search() -> None:
        if [pk for pk, _ in hash_search.hits(sought, 0, 1)] != [Media.objects.latest("pk").pk]:
            raise RuntimeError("The search did not find exactly the copy.")

    subprocesses.answer(best_seconds(search, lambda: sum(map(len, stored.pictures(0, 1)))))


if __name__ == "__main__":
    main(int(sys.argv[1]))
