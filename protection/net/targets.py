"""A URL, split into what goes on the wire."""

from dataclasses import dataclass

from protection.core.links import spelling
from protection.net.errors import FetchError, FetchReason


@dataclass(frozen=True, slots=True)
class Target:
    scheme: str
    host: str
    port: int
    path: str  # with the query

    @classmethod
    def parse(cls, url: str) -> "Target":
        try:
            return cls(*spelling.split(url))
        except ValueError:
            raise FetchError(FetchReason.BAD_URL) from None

    @property
    def authority(self) -> str:
        return spelling.authority(self.scheme, self.host, self.port)

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.authority}"

    @property
    def url(self) -> str:
        return self.origin + self.path
