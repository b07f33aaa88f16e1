import io
from dataclasses import replace
from fractions import Fraction
from functools import cache

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from matching.evaluation import filming
from matching.vision.analyser import Analyser
from matching.vision.faces.gallery import Gallery, GalleryEntry
from matching.vision.results import Code, Probe
from matching.vision.video.appearances import clients_in, join_moments
from matching.vision.video.sampling import CUT_LEVELS, INTERVAL_SECONDS
from protection.devtools.demo import drawn_people
from tests.matching.vision.pictures import difference, pixels_of, quadrants, saved
from tests.material import evaluation_data

SIZE = (256, 192)
EMPTY = pixels_of(drawn_people.scene(0, size=SIZE))


@pytest.fixture(scope="module")
def showing(sitter):
    smiling = cache(lambda person: pixels_of(sitter(person, "smiling")))

    def frame(person, seconds=0.0, roll=0.0):
        return filming.hand_held(smiling(person), SIZE, seconds, zoom=0.4, roll=roll)

    return frame


def encoded(frames, container="mp4", codec="libx264", *, rate=10, times=None, set_up=None, **options):
    """`times` are in thousandths of a second."""
    file = io.BytesIO()
    with av.open(file, "w", format=container, container_options=options) as output:
        stream = output.add_stream(codec, rate, {"g": "12", "preset": "veryfast", "deadline": "realtime"})
        stream.height, stream.width = frames[0].shape[:2]
        if codec == "mpeg4":
            stream.bit_rate = 1_000_000  # at its default, a drawn face is nobody's
        if times:
            stream.codec_context.time_base = Fraction(1, 1000)
        if set_up:
            set_up(stream)
        for number, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "bgr24")
            frame.pts = times[number] if times else number
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return file.getvalue()


@pytest.fixture(scope="module")
def gallery(analyser, sitter, calibrated):
    enrolled = ((person, [analyser.inspect_portrait(sitter(person)).vector]) for person in (1, 2, 3))
    return Gallery(calibrated, [GalleryEntry(*each, calibrated.thresholds["normal"]) for each in enrolled])


@pytest.fixture
def search(analyser, gallery):
    def in_pieces(data, seconds=120):
        pieces, found, start = [], {}, 0.0
        while start is not None:
            pieces.append(analyser.analyse_video(io.BytesIO(data), start, seconds))
            found |= {appearance.owner: appearance for appearance in clients_in(pieces[-1], gallery)}
            start = pieces[-1].resume_at
        return pieces, found

    return in_pieces


@pytest.mark.parametrize(
    ("container", "codec", "options", "name"),
    [
        ("mp4", "libx264", {}, "MP4"),
        ("mp4", "libx264", {"movflags": "frag_keyframe+empty_moov"}, "MP4"),
        ("mov", "mpeg4", {}, "MOV"),
        ("webm", "libvpx", {"live": "1"}, "WebM"),
        ("matroska", "libx264", {}, "MKV"),
        ("mpegts", "libx264", {}, "MPEG-TS"),
        ("avi", "mpeg4", {}, "AVI"),
        ("flv", "libx264", {}, "FLV"),
    ],
)
def test_a_rolled_face_in_the_last_second_is_found_piece_by_piece(
    search, showing, container, codec, options, name
):
    frames = [EMPTY] * 40 + [showing(1, n / 10, roll=130) for n in range(10)]
    pieces, found = search(encoded(frames, container, codec, **options), seconds=1.7)
    assert list(found) == [1]
    assert found[1].moments == (pytest.approx((4, 5), abs=0.15),)
    assert [piece.start for piece in pieces] == pytest.approx([0, 1.7, 3.4], abs=0.25)
    assert [piece.frames[0][0] for piece in pieces] == pytest.approx(
        [piece.start for piece in pieces], abs=0.01
    )
    assert {(piece.format, piece.partial) for piece in pieces} == {(name, False)}


def test_a_person_is_one_track_with_a_few_views_and_a_still_to_crop(analyser, search, showing, calibrated):
    seen = [showing(1, n / 10) for n in range(20)]
    [piece], found = search(encoded(seen + [EMPTY] * 20 + seen))
    [track] = piece.tracks
    assert len(track.faces) <= 3
    assert np.allclose(found[1].moments, [(0, 2), (4, 6)], atol=0.5)
    crop = analyser.render(track.still, track.face.box, track.face.landmarks)
    assert calibrated.score(analyser.analyse_images([crop])[0].faces[0].vector, track.face.vector) > 0.8


def test_one_face_swapped_for_another_without_a_cut_shows_both(search, showing, sitters):
    faces = [showing(person) for person in (5, 2, 4) for _ in range(10)]
    if sitters == "drawn":
        # A drawing is lost under a backdrop, and each has its own, so they are dimmed and given one.
        frames = [np.hstack([EMPTY[:, :64], face[:, 64:-64] // 2 + 60, EMPTY[:, -64:]]) for face in faces]
    else:
        frames = [face // 3 + EMPTY // 2 for face in reversed(faces)]
    assert max(difference(frames[last], frames[last + 1]) for last in (9, 19)) < 0.75 * CUT_LEVELS
    [piece], found = search(encoded(frames))
    assert list(found) == [2]
    assert len(piece.tracks) == 3


def test_a_flash_between_two_looks_is_caught_at_its_cut(search, showing):
    assert list(search(encoded([EMPTY] * 11 + [showing(3)] * 3 + [EMPTY] * 11))[1]) == [3]


def test_a_variable_frame_rate_is_reported_by_timestamp(search, showing):
    times = [0, 20, 40, 60, 7_250, 9_000, 9_020, 30_000]
    frames = [showing(1) if time == 7_250 else EMPTY for time in times]
    pieces, found = search(encoded(frames, "matroska", times=times), seconds=5)
    assert found[1].best.seconds == 7.25
    assert found[1].moments == ((7.25, 9.0),)
    assert pieces[-1].end >= 30


def test_segments_that_restart_their_clock_follow_one_another(search, showing):
    segments = [encoded([pixels] * 20, "mpegts") for pixels in (EMPTY, EMPTY, showing(2))]
    pieces, found = search(b"".join(segments), seconds=3)
    assert found[2].moments == (pytest.approx((4, 6), abs=0.15),)
    assert len(pieces) == 2


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_rotation_and_oblong_pixels_are_undone(analyser, quarters):
    upright = quadrants(192, 128)
    stored = cv2.resize(np.rot90(upright, -quarters).copy(), None, fx=0.5, fy=1)

    def set_up(stream):
        stream.set_display_rotation(90 * quarters)
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    data = encoded([stored] * 3, set_up=set_up)
    assert analyser.probe(data) == Probe("MP4", 192, 128, moving=True)
    assert difference(pixels_of(analyser.video_still(io.BytesIO(data), 0.1)), upright) < 10


@pytest.mark.parametrize("kind", ["GIF", "WEBP", "PNG", "AVIF"])
def test_an_animation_with_the_face_in_a_late_frame_is_searched(analyser, search, showing, kind):
    first, *rest = (Image.fromarray(p[..., ::-1]) for p in (EMPTY, EMPTY[::-1], EMPTY, showing(1), EMPTY))
    data = saved(first, kind, save_all=True, append_images=rest, duration=400)
    assert analyser.analyse_images([data])[0].moving
    assert search(data, seconds=1)[1][1].moments == (pytest.approx((1.2, 1.6)),)


def test_a_damaged_video_yields_what_can_be_read(search, showing):
    chance = np.random.default_rng(0)
    noise = [cv2.resize(chance.integers(0, 256, (24, 32, 3), np.uint8), SIZE) for _ in range(50)]
    data = encoded([showing(1)] * 10 + noise + [showing(2)] * 24, "matroska")
    [piece], found = search(data[: len(data) // 3])
    assert (list(found), piece.damaged) == ([1], True)
    middle = len(data) // 2
    assert sorted(search(data[:middle] + chance.bytes(8000) + data[middle + 8000 :])[1]) == [1, 2]


def test_a_file_without_pictures_says_so(analyser):
    file = io.BytesIO()
    with av.open(file, "w", format="mp4") as output:
        stream = output.add_stream("aac", 8000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.float32), "fltp", "mono")
        silence.sample_rate = 8000
        output.mux(stream.encode(silence) + stream.encode(None))
    assert analyser.analyse_video(file).code == Code.NO_VIDEO


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (b"", Code.NOT_AN_IMAGE),
        (b"#EXTM3U\n#EXTINF:1,\nsegment.ts\n", Code.UNSUPPORTED_FORMAT),
        (b"ffconcat version 1.0\nfile segment.ts\n", Code.NOT_AN_IMAGE),
        (b"\0\0\0\x18ftypisom" + bytes(500), Code.CORRUPT),
    ],
    ids=["empty", "playlist", "list of files", "broken"],
)
def test_only_self_contained_video_is_opened(analyser, data, code):
    assert analyser.analyse_video(io.BytesIO(data)).code == code


def test_a_rare_codec_is_refused_by_name(analyser):
    data = encoded([EMPTY] * 2, "avi", "ffvhuff")
    assert analyser.analyse_video(io.BytesIO(data)).detail == "ffvhuff video"


def test_a_video_past_a_limit_is_marked_as_partly_searched(engine_config):
    data = encoded([filming.hand_held(EMPTY, SIZE, n / 10) for n in range(40)])
    with Analyser(replace(engine_config, max_video_seconds=1.5, max_video_bytes=len(data) // 2)) as analyser:
        too_large = analyser.analyse_video(
            io.BytesIO(encoded([np.roll(EMPTY, 9 * n) ^ n for n in range(200)], rate=200))
        )
        too_long = analyser.analyse_video(io.BytesIO(encoded([EMPTY] * 40)))
    assert 1.5 <= too_long.end < 1.5 + INTERVAL_SECONDS / 2
    assert too_large.end < 0.9
    assert {(piece.cut_short, piece.partial, piece.resume_at) for piece in (too_long, too_large)} == {
        (True, True, None)
    }


def test_a_late_piece_reads_only_a_small_part_of_the_file(analyser):
    class Counted(io.BytesIO):
        total = 0

        def read(self, size):
            self.total += size
            return super().read(size)

    noise = list(np.random.default_rng(0).integers(0, 256, (12, 96, 128, 3), np.uint8))
    file = Counted(filming.repeated(encoded(noise), 300))
    piece = analyser.analyse_video(file, 300, 2, hashes_per_second=10)
    assert [seconds for seconds, _ in piece.frames] == pytest.approx(np.arange(3000, 3020) / 10)
    assert file.total < len(file.getvalue()) / 5


def test_a_real_recording_is_one_person_throughout(analyser):
    with evaluation_data("video/bbaf2n.mpg").open("rb") as file:
        [piece] = analyser.video_pieces(file)
    assert [track.moments for track in piece.tracks] == [((0, 3),)]


def test_the_bar_rises_with_the_number_of_people_but_not_of_frames(search, showing, calibrated):
    [piece], _ = search(encoded([showing(4)] * 5))
    vector = np.mean(piece.tracks[0].vectors, axis=0)
    just_alike = Gallery(calibrated, [GalleryEntry("A", [vector], 1 - calibrated.step_per_decade / 2)])
    assert clients_in(replace(piece, end=120.0, duration=4 * 3600.0), just_alike)
    assert not clients_in(replace(piece, tracks=piece.tracks * 1000), just_alike)
    assert not clients_in(replace(piece, tracks=piece.tracks * 20, end=120.0, duration=7200.0), just_alike)
    clear = Gallery(calibrated, [GalleryEntry("A", [vector], 1 - 1.1 * calibrated.step_per_decade)])
    assert clients_in(replace(piece, tracks=piece.tracks * 1000, end=120.0, duration=7200.0), clear)


def test_moments_that_touch_are_joined():
    assert join_moments([(9, 10), (0, 2), (2.5, 3), (1, 1.5)]) == ((0, 3), (9, 10))
