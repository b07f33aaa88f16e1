import pytest

from matching.crawl.extraction.sandbox.pool import page_posts
from tests.sites import page

URL = "https://board.example/thread/1"


def posts(body, head=""):
    return page_posts(page(body, head).encode(), "text/html", URL).posts


def files(body):
    return [[url.rsplit("/", 1)[1].removesuffix(".jpg") for url in post.media] for post in posts(body)]


def img(name):
    return f'<img src="/{name}.jpg">'


@pytest.mark.parametrize(
    "post",
    [
        '<div id="post-{n}"><p>Words</p>{files}</div>',
        '<div class="message"><p>Words</p>{files}</div>',
        '<div id="p{n}">{files}</div>',
        "<article><p>Words</p>{files}</article>",
        "<dt>{n}: Words</dt><dd>{files}</dd>",
        '<table><tr><td><a name="{n}"></a>Words</td><td>{files}</td></tr></table>',
    ],
)
def test_each_post_of_a_thread_has_its_own_files(post):
    thread = post.format(n=1, files=img("a") + img("b")) + post.format(n=2, files=img("c"))
    assert files(f"<dl>{thread}</dl>" if "<dt>" in post else thread) == [["a", "b"], ["c"], []]


def test_a_gallery_is_one_post_and_a_blogs_comments_are_not_part_of_it():
    slides = "".join(f'<li id="p{n}">{img(n)}</li>' for n in (1, 2, 3))
    assert files(f"<ul>{slides}</ul>") == [["1", "2", "3"]]
    captioned = "".join(f"<dl><dt>{img(n)}</dt><dd>Words</dd></dl>" for n in (1, 2))
    assert files(captioned) == [["1", "2"]]
    comments = "".join(f'<li id="comment-{n}">Words {img(f"reply{n}")}</li>' for n in (1, 2))
    blog = (
        f'<article id="post-9">{img("a")}{img("b")}</article><ol>{comments}</ol><aside>{img("side")}</aside>'
    )
    assert files(blog) == [["reply1"], ["reply2"], ["a", "b"]]


def test_titles_captions_and_tags_are_read_but_not_what_stands_for_other_pages():
    [post] = posts(
        "<header><h1>Heading</h1><p>Menu</p></header>"
        '<a href="/big.jpg"><img src="/small.jpg" alt="Caption"></a>'
        '<a href="/tag/x">Tag</a><a href="/thread/2"><img src="/next.jpg" alt="Teaser"></a>'
        "<script>Code</script>",
        '<title>Title</title><meta name="description" content="Summary">',
    )
    assert [each.text for each in post.passages] == ["Caption", "Title", "Summary", "Heading", "Tag"]
    assert post.media == ("https://board.example/big.jpg",)
    assert set(post.passages[0].of) == set(post.shows) == {*post.media, "https://board.example/small.jpg"}
