"""The crawl together with analysis, cases and takedowns."""

import io

import av
import pytest
from django.urls import reverse
from django.utils import timezone
from PIL import Image

from matching.crawl.models import Source
from protection.demo.people import portrait
from tests.matching.scenery import CLIENT
from tests.staff import api_as, portal_as


def write_stream(path, container, **options):
    """Three seconds of the client's face, in one-second segments."""
    face = Image.open(io.BytesIO(portrait(CLIENT, 3))).resize((320, 320))
    path.parent.mkdir()
    with av.open(str(path), "w", format=container, options=options) as output:
        stream = output.add_stream("libx264", rate=2, width=320, height=320, options={"g": "2"})
        for number in range(6):
            frame = av.VideoFrame.from_image(face)
            frame.pts = number
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return {f"/{file.name}": file.read_bytes() for file in path.parent.iterdir()}


@pytest.mark.parametrize(
    ("name", "container", "options"),
    [("live.m3u8", "hls", {"hls_time": "1"}), ("live.mpd", "dash", {"seg_duration": "1"})],
)
def test_a_client_is_found_in_a_real_stream_and_the_case_says_where_we_looked(
    world, tmp_path, name, container, options
):
    case, files = world.client(), write_stream(tmp_path / "stream" / name, container, **options)
    assert len(files) > 3
    world.site.routes |= files
    world.post("film", files[f"/{name}"], tag="video")
    world.search()
    assert world.found(case) == [["film"]]
    shown = portal_as(world.caseworker).get(reverse("cases:detail", args=[case.pk])).text
    searched_at = f"{timezone.localtime(Source.objects.get().last_pass_at):%Y-%m-%d}"
    assert f"{world.site.url('/')}</td>" in shown and "1 / 1" in shown and searched_at in shown


def test_a_finding_on_a_new_host_proposes_that_host_and_nothing_is_crawled_there(world, elsewhere):
    case = world.client()
    for path in ("/post/1", "/post/2"):
        answer = api_as(world.caseworker).post(
            f"/api/v1/cases/{case.pk}/findings/", {"page_url": elsewhere.url(path)}, format="json"
        )
        assert answer.status_code == 201
    assert list(Source.objects.values_list("url", "state")) == [(elsewhere.url("/"), "proposed")]
    assert elsewhere.hits("/") == []
