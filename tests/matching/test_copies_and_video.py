import io

import av
import pytest
from PIL import Image, ImageDraw

from cases.identity import identity_check
from matching.crawl.models import Media
from matching.models import Decision, PieceFrames, PieceMatch
from matching.review import decisions
from matching.watchlist import hash_exchange
from protection.core.refusals import Conflict, Refused
from protection.devtools.demo.drawn_people import portrait, scene
from tests.cases.builders import new_case
from tests.ledger import drain
from tests.matching.scenery import CLIENT, STRANGER, edited, let_days_pass

SIZE = (320, 240)


def video(shots, *, rate=2, quality=23):
    """`shots` are (JPEG, seconds)."""
    buffer = io.BytesIO()
    with av.open(buffer, "w", format="mp4") as container:
        stream = container.add_stream(
            "libx264", rate=rate, options={"crf": str(quality), "preset": "ultrafast"}
        )
        stream.width, stream.height = SIZE
        for jpeg, seconds in shots:
            picture = Image.open(io.BytesIO(jpeg)).resize(SIZE)
            for _ in range(seconds * rate):
                container.mux(stream.encode(av.VideoFrame.from_image(picture)))
        container.mux(stream.encode())
    return buffer.getvalue()


def cover_the_face(picture):
    ImageDraw.Draw(picture).ellipse((110, 130, 370, 420), "black")
    return picture


@pytest.fixture
def watched(world, candidate):
    decisions.decide(candidate, Decision.REMOVE, actor=world.caseworker)
    drain()
    return candidate


def test_a_repost_of_a_confirmed_picture_needs_no_second_look(world, watched):
    world.post("repost", edited(portrait(CLIENT, 3), lambda picture: picture.resize((320, 320))))
    world.search()
    repost = world.candidate(watched.case, "repost")
    assert (repost.kind, repost.state) == ("copy", "reposted")


def test_a_copy_with_the_face_covered_is_found_and_a_person_looks_at_it(world, watched):
    world.post("covered", edited(portrait(CLIENT, 3), cover_the_face))
    world.post("unrelated", edited(portrait(STRANGER, 3), cover_the_face))
    world.search()
    assert world.found(watched.case) == [["a"], ["covered"]]
    covered = world.candidate(watched.case, "covered")
    assert (covered.kind, covered.state, covered.crop_file) == ("copy", "open", "")


def test_a_faceless_copy_that_was_crawled_long_before_the_confirmation_is_found(world, candidate):
    world.post("covered", edited(portrait(CLIENT, 3), cover_the_face))
    world.search()
    assert world.found(candidate.case) == [["a"]]
    let_days_pass(31)
    decisions.decide(candidate, Decision.REMOVE, actor=world.caseworker)
    drain()
    assert world.found(candidate.case) == [["a"], ["covered"]]


def test_exported_hashes_find_the_picture_for_another_case_where_a_person_looks(world, watched):
    with pytest.raises(Conflict, match="consent_needed"):
        hash_exchange.export_hashes(watched.case, "pdq", client_agreed=False, actor=world.caseworker)
    text = hash_exchange.export_hashes(watched.case, "pdq", client_agreed=True, actor=world.caseworker)
    other = new_case(world.caseworker)
    assert hash_exchange.import_hashes(other, text.encode(), actor=world.caseworker).added == 1
    assert hash_exchange.import_hashes(other, text.encode(), actor=world.caseworker).known == 1
    identity_check.verify(other, "video_call", actor=world.caseworker)
    identity_check.approve(other, without_photos=True, actor=world.supervisor)
    drain()
    assert [(row.kind, row.state) for row in other.candidates.all()] == [("copy", "open")]


def test_hashes_are_not_watched_without_consent_and_a_bad_line_is_named(world):
    case = new_case(world.caseworker, consents=["removal"])
    with pytest.raises(Conflict, match="consent_needed"):
        hash_exchange.import_hashes(case, b"a5" * 32, actor=world.caseworker)
    with pytest.raises(Refused) as refusal:
        hash_exchange.import_hashes(case, b"a5" * 32 + b"\nabc123\n", actor=world.caseworker)
    assert refusal.value.detail.startswith("Line 2")


def test_a_video_of_several_pieces_is_one_candidate_with_every_moment(world):
    case = world.client()
    first, last = portrait(CLIENT, 3, size=(480, 360)), portrait(CLIENT, 4, size=(480, 360))
    world.post("film", video([(scene(1), 4), (first, 2), (scene(2), 118), (last, 1)]), tag="video")
    world.post("strangers", video([(portrait(STRANGER, size=(480, 360)), 2)]), tag="video")
    world.search()
    found = case.candidates.get()
    assert [round(start) for start, _end in found.moments] == [4, 124]
    assert any(start <= found.locations.get().seconds <= end for start, end in found.moments)
    assert found.is_video and found.crop_file and found.picture_file
    assert not PieceFrames.objects.exists() and not PieceMatch.objects.exists()


def test_an_excerpt_of_a_confirmed_video_is_found_though_it_shows_no_face(world):
    case = world.client()
    shots = [(scene(number), 2) for number in range(6)]
    world.post("film", video([*shots, (portrait(CLIENT, 3, size=(480, 360)), 2)]), tag="video")
    world.search()
    decisions.decide(case.candidates.get(), Decision.REMOVE, actor=world.caseworker)
    world.post("excerpt", video(shots[1:4], quality=30), tag="video")
    world.post("other", video([(scene(number), 2) for number in range(20, 23)]), tag="video")
    world.search()
    assert world.found(case) == [["excerpt"], ["film"]]
    excerpt = world.candidate(case, "excerpt")
    assert (excerpt.kind, bool(excerpt.picture_file)) == ("copy", True)


def test_a_face_in_the_last_frame_of_an_animation_is_found(world):
    case = world.client()
    first, *rest = (
        Image.open(io.BytesIO(jpeg)).resize((480, 480)) for jpeg in (scene(1), scene(2), portrait(CLIENT, 3))
    )
    buffer = io.BytesIO()
    first.save(buffer, "GIF", save_all=True, append_images=rest, duration=1000)
    world.post("gif", buffer.getvalue())
    world.search()
    assert 2 <= case.candidates.get().locations.get().seconds < 3
    assert Media.objects.get().stage == Media.Stage.ANALYSED
