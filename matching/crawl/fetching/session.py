"""A few requests outside a visit, on the same terms as one."""

from typing import Self

from matching.crawl.fetching.politeness import Fetcher, HostPoliteness
from matching.crawl.frontier import scheduling
from matching.crawl.frontier.bulk import frontier_lock
from matching.crawl.models import Host, Source
from matching.crawl.scope import host_of


class FetchSession:
    def __init__(self, source: Source) -> None:
        self.source = source
        self._politeness: dict[str, HostPoliteness] = {}

    def fetcher(self, url: str) -> Fetcher:
        name = host_of(url)
        if name not in self._politeness:
            with frontier_lock():
                host = Host.objects.get(pk=scheduling.host_ids([name])[name])
            self._politeness[name] = HostPoliteness(host)
        return Fetcher(self._politeness[name], self.source)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for politeness in self._politeness.values():
            politeness.pacer.close()
