from functools import cache

import av
import numpy as np
import pytest

from matching.evaluation.copies.alterations import recompress, resize
from matching.vision.copies import Fingerprint, VideoList, fingerprint, frames_from_bytes, frames_to_bytes
from tests.matching.vision.copies.pictures import collage, owners
from tests.material import evaluation_data


@cache
def shot(number):
    return Fingerprint.from_pdq(np.random.default_rng(number).bytes(32))


def footage(first, seconds):
    return [shot(number) for number in range(first, first + 2 * seconds)]


def video(*parts):
    return [(position / 2, frame) for position, frame in enumerate(frame for part in parts for frame in part)]


BLACK = [fingerprint(np.zeros((90, 160, 3), np.uint8))] * 40
INTRO, BODY, OUTRO, OTHER = footage(0, 10), footage(100, 60), footage(300, 5), footage(400, 60)
WATCHED = VideoList([("owner", video(BLACK, INTRO, BODY, OUTRO))])


def test_a_repost_is_the_same_video():
    (match,) = WATCHED.search(video(INTRO, BODY, OUTRO))
    assert (match.owner, match.same_video, match.score) == ("owner", True, 1)


@pytest.mark.parametrize(
    ("parts", "seconds"),
    [
        ((BODY[50:54],), 0),
        ((BLACK, BODY[50:54], BLACK), 20),
        ((OTHER, BODY[50:54], OTHER), 60),
        ((OTHER, INTRO, BODY, OUTRO), 60),
        ((INTRO, BODY[:60], OTHER), 0),
    ],
    ids=["excerpt", "between black", "in a compilation", "after other footage", "long opening"],
)
def test_a_part_matches_but_is_not_the_same_video(parts, seconds):
    (match,) = WATCHED.search(iter(video(*parts)))
    assert (match.seconds, match.same_video) == (seconds, False)


@pytest.mark.parametrize(
    "parts",
    [(BLACK,), (BLACK, OTHER), (INTRO, OTHER), (INTRO, OTHER[:10], OUTRO), (OTHER, INTRO, OTHER), ()],
    ids=["black", "black opening", "intro", "intro and outro", "intro in a compilation", "no frames"],
)
def test_black_frames_and_shared_sequences_cause_no_match(parts):
    assert WATCHED.search(video(*parts)) == []


def test_a_title_card_in_the_middle_of_both_videos_causes_no_match():
    card = [shot(999)] * 20
    assert VideoList([("owner", video(BODY[:60], card, BODY[60:]))]).search(video(OTHER, card, OTHER)) == []


def test_a_still_from_a_watched_video_is_found():
    watched = VideoList([("owner", video([fingerprint(collage(seed)) for seed in range(3)]))] * 2)
    assert owners(watched.search_still(fingerprint(resize(collage(1), 0.6)))) == ["owner"]
    assert watched.search_still(fingerprint(collage(7))) == []


def test_recompressed_excerpts_sampled_at_other_instants_match_only_their_own_video():
    def hashed(name, start, stop, change):
        frames, due = [], start
        with av.open(evaluation_data(f"video/{name}")) as container:
            for frame in container.decode(video=0):
                if frame.time > stop:
                    break
                if frame.time >= due:
                    frames.append((frame.time - start, fingerprint(change(frame.to_ndarray(format="bgr24")))))
                    due += 0.5
        return frames

    names = ["book.mkv", "walk.mkv", "carphone_pristine.mp4"]
    watched = VideoList((name, hashed(name, 0, 9, lambda bgr: bgr)) for name in names)
    for name in names:
        excerpt = hashed(name, 0.75, 2.9, lambda bgr: recompress(resize(bgr, 0.8), 50))
        assert owners(watched.search(excerpt)) == [name]


def test_frames_survive_storage_and_damage_is_refused():
    frames = video(INTRO[:2], BLACK[:1])
    data = frames_to_bytes(frames)
    assert frames_from_bytes(data) == frames
    for damaged in (b"", data[:-1], data + b"x", frames_to_bytes([(float("nan"), shot(1))])):
        with pytest.raises(ValueError, match=r"frame|fingerprint"):
            frames_from_bytes(damaged)
