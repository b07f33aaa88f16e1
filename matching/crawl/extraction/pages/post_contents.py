"""What each post of a page shows and says, without what the site puts around it."""

from collections.abc import Iterator
from dataclasses import replace

from selectolax.lexbor import LexborHTMLParser, LexborNode

from matching.crawl.extraction.links import outward
from matching.crawl.extraction.normalisation import normalise
from matching.crawl.extraction.pages import own_part, posts
from matching.crawl.extraction.pages.elements import TreeReader, base_of, parse
from matching.crawl.extraction.results import PagePosts, Passage, Post

_DESCRIPTIONS = ", ".join(
    f'meta[{attribute}="{name}" i]'
    for name in ("description", "keywords", "og:title", "og:description", "twitter:title")
    for attribute in ("name", "property")
)
_UNSEEN = ["script", "style", "noscript"]


def read(text: str, url: str, encoding: str) -> PagePosts:
    tree = parse(text)
    page = _Page(url, base_of(tree, url), encoding)
    titles = [node.text() for node in tree.css("title")]
    titles += [node.attributes.get("content") or "" for node in tree.css(_DESCRIPTIONS)]
    # A page's heading often lies in a header, which goes with the furniture.
    titles += [node.text() for node in tree.css("h1")[:1]]
    named = page.files_in(tree)
    own_part.remove_furniture(tree)
    found = []
    for anchor, nodes in posts.all_of(tree):
        found.append(page.post(parse("".join(node.html or "" for node in nodes)), anchor, []))
        own_part.remove(nodes)
    rest = page.post(tree, "", titles)
    if found and (found[0].media or found[0].documents) and not (rest.media or rest.documents):
        # A thread's title is about its opening post.
        found[0] = replace(found[0], passages=(*found[0].passages, *map(Passage, titles)))
    return PagePosts((*found, rest), frozenset(named))


class _Page:
    def __init__(self, url: str, base: str, encoding: str) -> None:
        self._url, self._base, self._encoding = url, base, encoding

    def _walked(self, tree: LexborHTMLParser) -> TreeReader:
        reader = TreeReader(self._base, self._encoding)
        reader.walk(tree)
        return reader

    def files_in(self, tree: LexborHTMLParser) -> tuple[str, ...]:
        reader = self._walked(tree)
        return (*reader.media, *reader.renditions)

    def post(self, tree: LexborHTMLParser, anchor: str, titles: list[str]) -> Post:
        teasers, thumbnails = own_part.teasers_and_thumbnails(tree, self._url, self._base)
        own_part.remove(teasers)
        shows, captions = self.files_in(tree), list(self._captions(tree))
        own_part.remove(thumbnails)
        reader = self._walked(tree)
        tree.strip_tags(_UNSEEN)
        reader.words(tree)
        media = tuple(found.url for found in reader.media.values() if found.content)
        linked = (normalise(found.url, page=True) for found in reader.media.values() if found.linked)
        documents = (*reader.frames, *reader.viewers, *filter(None, linked))
        if not (media or documents):
            # This is a list of other pages, and each of those is read for itself.
            own_part.remove(filter(self._stays_on_site, tree.css("a[href]")))
        words = tree.body.text(separator=" ") if tree.body else ""
        passages = [*captions, *map(Passage, titles), Passage(words)]
        said = (Passage(" ".join(each.text.split()), each.of) for each in passages if each.text.strip())
        return Post(anchor, media, (*shows, *media), documents, tuple(said))

    def _captions(self, tree: LexborHTMLParser) -> Iterator[Passage]:
        for node in tree.css("body [alt], body [title], figcaption"):
            is_caption = node.tag == "figcaption"
            labels = [node.text() if is_caption else "", *map(node.attributes.get, ("alt", "title"))]
            if text := " | ".join(filter(None, labels)):
                around = node.parent if node.parent and (is_caption or node.parent.tag == "a") else node
                is_picture = is_caption or node.tag in ("img", "video", "a")
                yield Passage(text, self.files_in(parse(around.html or "")) if is_picture else ())

    def _stays_on_site(self, link: LexborNode) -> bool:
        target = normalise(link.attributes["href"] or "", self._base, page=True)
        return target not in (None, self._url) and outward.site_of(target or "") == outward.site_of(self._url)
