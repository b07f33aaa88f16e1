"""A few requests outside a visit, on the same terms as one."""

from typing import Self

from matching.crawl.fetching.politeness import Errand, HostManners
from matching.crawl.frontier import scheduling
from matching.crawl.frontier.bulk import frontier_lock
from matching.crawl.models import Host, Source
from matching.crawl.scope import host_of


class Outing:
    def __init__(self, source: Source) -> None:
        self.source = source
        self._manners: dict[str, HostManners] = {}

    def errand(self, url: str) -> Errand:
        name = host_of(url)
        if name not in self._manners:
            with frontier_lock():
                host = Host.objects.get(pk=scheduling.host_ids([name])[name])
            self._manners[name] = HostManners(host)
        return Errand(self._manners[name], self.source)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for manners in self._manners.values():
            manners.pacer.close()
