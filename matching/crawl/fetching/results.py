"""What a fetch came to."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from matching.crawl.extraction import Extraction, MediaKind

GONE = ("http_404", "http_410")


class Problem(Exception):
    """`code` is one of those in `matching.crawl.fetching.problems`."""

    def __init__(self, code: str, *, passing: bool = False) -> None:
        super().__init__(code)
        self.code, self.passing = code, passing

    @property
    def is_gone(self) -> bool:
        return self.code in GONE


@dataclass(frozen=True, slots=True)
class PageText:
    """A page's words, for a first quick search, and its markup, for reading the few that hold a term."""

    page_id: int
    url: str
    content_type: str
    words: str = field(repr=False)
    body: bytes = field(repr=False)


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
    cookies: str = ""  # see `net.Cookies.dump`
    inlined: Mapping[str, "FetchedFile"] = field(default_factory=dict)
    text: PageText | None = None
    text_generation: int = 0  # see `TextDemand`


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
    host_rests: bool = False  # it has failed so often in a row that it is left alone
