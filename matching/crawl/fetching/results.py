"""What a fetch came to."""

from dataclasses import dataclass, field

from matching.crawl.extraction import Extraction, MediaKind


class Problem(Exception):
    """`code` is one of those in `matching.crawl.fetching.problems`."""

    def __init__(self, code: str, *, passing: bool = False) -> None:
        super().__init__(code)
        self.code, self.passing = code, passing


@dataclass(frozen=True, slots=True)
class FetchedPage:
    """A page that was read. `found` is None if it has not changed."""

    url: str
    etag: str = ""
    last_modified: str = ""
    digest: int | None = None
    found: Extraction | None = None
    problem: str = ""
    skill_found: int | None = None  # None if no skill ran


@dataclass(frozen=True, slots=True)
class FetchedFile:
    """Media in the scratch store."""

    kind: MediaKind
    name: str
    size: int
    cut_short: bool = False


@dataclass(slots=True)
class FetchResult:
    result: FetchedPage | FetchedFile | Problem | None = None  # None if it was postponed
    requests: int = 0
    received: int = 0
    sitemaps: list[str] = field(default_factory=list)
