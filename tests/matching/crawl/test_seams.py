"""The crawl together with analysis, cases and takedowns."""

import pytest
from django.urls import reverse
from django.utils import timezone

from matching.crawl.models import Media, Source
from tests.matching.scenery import write_stream
from tests.sites import Reply, page
from tests.staff import api_as, portal_as


@pytest.mark.parametrize(
    ("name", "container", "options"),
    [
        ("live.m3u8", "hls", {"hls_time": "1"}),
        ("live.m3u8", "hls", {"hls_time": "1", "encrypted": True}),
        ("live.mpd", "dash", {"seg_duration": "1"}),
    ],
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
    shown = portal_as(world.caseworker).get(reverse("matching:search", args=[case.pk])).text
    searched_at = f"{timezone.localtime(Source.objects.get().last_pass_at):%Y-%m-%d}"
    assert f"{world.site.url('/')}</td>" in shown and "1 / 1" in shown and searched_at in shown


@pytest.mark.parametrize(
    ("key", "problem"), [(page("Members only"), "encrypted_stream"), (Reply(status=403), "http_403")]
)
def test_an_encrypted_stream_whose_key_is_withheld_is_shown_as_not_searched(world, tmp_path, key, problem):
    files = write_stream(tmp_path / "stream" / "live.m3u8", "hls", encrypted=True, hls_time="1")
    world.client()
    world.site.routes |= files | {"/key": key}
    world.post("film", files["/live.m3u8"], tag="video")
    world.search()
    assert Media.objects.get().problem == problem


def test_a_finding_on_a_new_host_proposes_that_host_and_nothing_is_crawled_there(world, elsewhere):
    case = world.client()
    for path in ("/post/1", "/post/2"):
        answer = api_as(world.caseworker).post(
            f"/api/v1/cases/{case.pk}/findings/", {"page_url": elsewhere.url(path)}, format="json"
        )
        assert answer.status_code == 201
    assert list(Source.objects.values_list("url", "state")) == [(elsewhere.url("/"), "proposed")]
    assert elsewhere.hits("/") == []
