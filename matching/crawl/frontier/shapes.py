"""What each kind of page has yielded: this bounds traps, and tells where the browser pays."""

from matching.crawl.extraction import Extraction, traps
from matching.crawl.extraction.normalisation import kind_by_name
from matching.crawl.frontier.bulk import save_all
from matching.crawl.models import Page, Shape, Source, key_of

# After this many fruitless pages in a row, the rest of their kind wait for the next pass. They are put
# off, not dropped: a run of text posts looks the same as a calendar.
BARREN_PAGES = 250
# Beyond this, new kinds of page share one record, so that random paths cannot escape the count.
MAX_SHAPES = 200
OTHER = "*"
BROWSER_TRIALS = 5
# Where the browser has not paid, or only seldom, one page in this many still gets it.
BROWSER_SAMPLE = 50


class Shapes:
    """One source's shapes, changed in memory and saved together."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._known = {shape.name: shape for shape in Shape.objects.filter(source=source)}
        self._changed: dict[str, Shape] = {}

    def name_for(self, url: str) -> str:
        name = traps.shape(url)
        if name not in self._known and len(self._known) >= MAX_SHAPES:
            name = OTHER
        if name not in self._known:
            self.edit(name)
        return name

    def edit(self, name: str) -> Shape:
        if name not in self._known:
            self._known[name] = Shape.objects.create(source=self._source, name=name)
        self._changed[name] = self._known[name]
        return self._known[name]

    def is_trapped(self, page: Page) -> bool:
        return page.fetched_at is None and all(
            name in self._known and self._known[name].barren >= BARREN_PAGES
            for name in (page.shape, page.via)
        )

    def count(self, page: Page, found: Extraction | None, *, new_media: bool) -> None:
        """Counts a page's first reading."""
        shape = self.edit(page.shape)
        shape.barren += 1
        if found and new_media:
            # A banner with a cache-busting query is new on every page, and must not keep a trap open.
            names = key_of(" ".join(_without_noise(media.url) for media in found.media))
            if names != shape.last_media:
                shape.barren, shape.last_media = 0, names
                if page.via:
                    self.edit(page.via).barren = 0

    def browser_pays(self, page: Page) -> bool:
        shape = self._known.get(page.shape)
        return shape is not None and shape.renders_paid * BROWSER_SAMPLE > shape.renders

    def browser_worth_trying(self, page: Page) -> bool:
        shape = self._known.get(page.shape)
        untried = shape is None or shape.renders < BROWSER_TRIALS
        return untried or self.browser_pays(page) or page.key % BROWSER_SAMPLE == 0

    def save(self) -> None:
        save_all(
            list(self._changed.values()), ["barren", "last_media", "renders", "renders_paid", "skill_paid"]
        )


def _without_noise(url: str) -> str:
    return url.partition("?")[0] if kind_by_name(url) else url
