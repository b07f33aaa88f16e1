"""From crawl to check, for pictures whose address is no lasting name."""

import base64
import secrets

import pytest

from matching.crawl.models import Media
from matching.models import Decision
from matching.review import decisions
from protection.devtools.demo.drawn_people import portrait
from takedowns.findings import actions
from tests.ledger import drain
from tests.matching.scenery import CLIENT
from tests.sites import Reply, page
from tests.takedowns.builders import checked


@pytest.mark.parametrize(
    "shape", ["/a.jpg?expires=1&token={}", "/a.jpg?k={}", "/dl/{}/a.jpg", "/get.php?f={}"]
)
def test_three_passes_over_a_signed_picture_give_one_finding(world, shape):
    case, valid = world.client(), []

    def post(_request):
        valid.append(shape.format("7" + secrets.token_hex(12)))
        return page(f'<img src="{valid[-1]}">')

    world.post("a")
    world.site.routes["/a"] = post
    world.site.routes["*"] = lambda request: (
        portrait(CLIENT, 3) if request.target in valid[-1:] else Reply(status=404)
    )
    world.search()
    decisions.decide(case.candidates.get(), Decision.REMOVE, actor=world.caseworker)
    for _again in range(2):
        drain()
        world.search_again()
    candidate, finding = case.candidates.get(), checked(case.findings.get(), world.caseworker)
    assert (candidate.state, candidate.locations.count()) == ("confirmed", 1)
    assert (finding.state, finding.reason, finding.file_moved_to) == ("live", "served", None)


def test_a_picture_written_into_its_page_is_found_checked_and_stopped(world):
    case, data = world.client(), base64.b64encode(portrait(CLIENT, 3)).decode()
    world.post("a")
    world.site.routes["/a"] = page(f'<img src="data:image/jpeg;base64,{data}">')
    world.search()
    decisions.decide(case.candidates.get(), Decision.REMOVE, actor=world.caseworker)
    finding = checked(case.findings.get())
    assert (finding.reason, finding.urls, finding.captures.count()) == ("served", [world.site.url("/a")], 1)
    actions.stop_as_minor(finding, actor=world.caseworker)
    world.site.requests.clear()
    world.search_again()
    assert not world.site.hits("/a") and not Media.objects.exists()
