import math

import cv2
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from matching.evaluation.faces.alterations import ALTERATIONS, Shot
from matching.evaluation.faces.subjects import centre, nearest_face
from matching.vision import limits
from matching.vision.faces import references
from matching.vision.faces.embedder import Embedder
from matching.vision.images import geometry, render
from matching.vision.models.sessions import Placement
from matching.vision.results import Code, Portrait
from protection.devtools.demo import drawn_people
from tests.matching.vision.pictures import difference, drawn, pixels_of, quadrants, saved, studio


def shot(analyser, data):
    face = analyser.inspect_portrait(data).face
    return Shot(pixels_of(data), np.array(centre(face)), face.size)


def test_a_face_is_matched_however_it_was_posted(analyser, shipped):
    reference, stranger = (analyser.inspect_portrait(studio(person)).vector for person in (1, 2))
    original = shot(analyser, studio(1, "smiling"))
    for name, alter in ALTERATIONS.items():
        posted = alter(original)
        face = nearest_face(analyser.analyse_images([posted.jpeg()])[0], tuple(posted.centre))
        assert shipped.score(face.vector, reference) > shipped.thresholds["strict"], name
        assert shipped.score(face.vector, stranger) < shipped.thresholds["normal"], name
        assert face.size == pytest.approx(posted.size, rel=0.25), name


@pytest.mark.parametrize("degrees", [20, 90, 180, 300])
def test_a_rolled_face_is_cropped_upright_for_review(analyser, degrees):
    crops = []
    for data in (drawn(), cv2.imencode(".jpg", _turned(pixels_of(drawn()), degrees))[1].tobytes()):
        [face] = analyser.analyse_images([data])[0].faces
        crops.append(pixels_of(analyser.render(data, face.box, face.landmarks))[80:240, 100:220])
    roll = math.degrees(geometry.roll_of(np.array(face.landmarks)))
    assert abs(math.remainder(roll - degrees, 360)) < 15
    assert difference(*crops) < 18


def _turned(pixels, degrees):
    return geometry.warp(pixels, geometry.view(np.array([240, 240]), 640, math.radians(-degrees), 640), 640)


def test_every_face_of_a_group_is_found_largest_first(analyser):
    canvas = pixels_of(drawn_people.scene(0, size=(1280, 720)))
    for left, side in [(0, 240), (300, 480), (850, 360)]:
        canvas[100 : 100 + side, left : left + side] = cv2.resize(pixels_of(drawn()), (side, side))
    [analysis] = analyser.analyse_images([render.jpeg(canvas)])
    assert [int(centre(face)[0] // 400) for face in analysis.faces] == [1, 2, 0]
    assert all(face.usable for face in analysis.faces)


def test_a_picture_without_a_face_still_has_its_hashes(analyser):
    plain, described = (
        analyser.analyse_images([drawn_people.scene(1)], keypoints=wanted)[0] for wanted in (False, True)
    )
    assert plain.faces == ()
    assert plain.fingerprint.usable
    assert plain.keypoints is None
    assert len(described.keypoints) > 0


def test_a_crowd_of_500_is_cut_to_its_largest_faces(analyser, sitter):
    face = shot(analyser, sitter(1))
    tile = geometry.warp(face.pixels, geometry.view(face.centre, face.size * 1.5, 0, 96), 96)
    [analysis] = analyser.analyse_images([render.jpeg(np.tile(tile, (20, 25, 1)))])
    assert len(analysis.faces) == limits.MAX_FACES
    assert 400 < analysis.faces_left_out < 460


def test_geometry_is_in_the_pixels_of_a_file_that_was_shrunk_to_be_read(analyser):
    small, large = analyser.analyse_images(
        [drawn(), render.jpeg(cv2.resize(pixels_of(drawn()), (4320, 4320)))]
    )
    assert large.width == 4320
    assert np.allclose(np.array(large.faces[0].landmarks) / 9, small.faces[0].landmarks, atol=8)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(1, 900), st.integers(1, 900))
@example(1, 1)
@example(2048, 1)
@example(3, 2048)
@example(200, 20_000)
def test_a_picture_of_any_size_is_analysed(analyser, width, height):
    [analysis] = analyser.analyse_images([saved(quadrants(width, height), "BMP")], keypoints=True)
    assert (analysis.width, analysis.height, analysis.faces) == (width, height, ())


def test_integer_products_give_the_vectors_that_a_gpu_would(analyser, sitter, calibrated):
    models = analyser.models
    faces = [
        geometry.aligned_face(pixels_of(data), np.array(analyser.inspect_portrait(data).face.landmarks))
        for data in map(sitter, (1, 2, 3))
    ]
    quick, exact = (
        Embedder(path, models.dimension, Placement()).embed(faces)
        for path in (models.embedder, models.gpu_embedder)
    )
    assert min(map(calibrated.score, quick, exact)) > 0.99


@pytest.mark.parametrize(
    ("spoil", "code"),
    [
        (lambda p: pixels_of(drawn_people.scene(2)), Code.NO_FACE),
        (lambda p: cv2.resize(p, (140, 140), interpolation=cv2.INTER_AREA), Code.FACE_TOO_SMALL),
        (lambda p: cv2.GaussianBlur(p, (0, 0), 8), Code.BLURRED),
        (lambda p: np.hstack([p, p[:, ::-1]]), Code.SEVERAL_FACES),
    ],
    ids=["scene", "tiny", "out of focus", "couple"],
)
def test_a_poor_reference_is_rejected_with_its_reason(analyser, sitter, spoil, code):
    assert analyser.inspect_portrait(render.jpeg(spoil(pixels_of(sitter(1))))).code == code


@pytest.mark.parametrize(
    "spoil",
    [
        lambda p: cv2.GaussianBlur(p, (0, 0), 6),
        lambda p: cv2.blur(p, (41, 1)),
        lambda p: cv2.resize(cv2.resize(p, (40, 40), interpolation=cv2.INTER_AREA), (512, 512)),
    ],
    ids=["out of focus", "shaken", "enlarged thumbnail"],
)
def test_the_least_sharpness_rejects_a_real_photo_with_each_kind_of_blur(analyser, spoil):
    assert analyser.inspect_portrait(render.jpeg(spoil(pixels_of(studio(1))))).code == Code.BLURRED


def test_a_small_bystander_does_not_spoil_a_portrait(analyser, sitter, calibrated):
    photo = pixels_of(sitter(1))
    photo[:160, :160] = cv2.resize(pixels_of(sitter(2)), (160, 160))
    portrait = analyser.inspect_portrait(render.jpeg(photo))
    assert calibrated.score(portrait.vector, analyser.inspect_portrait(sitter(1)).vector) > 0.9
    assert pixels_of(portrait.crop).shape == (render.CROP_SIDE, render.CROP_SIDE, 3)


def test_drawn_people_pass_enrolment(analyser):
    assert all(isinstance(analyser.inspect_portrait(drawn(person)), Portrait) for person in range(6))


def test_a_resized_photo_is_a_copy_and_another_of_the_same_sitting_is_not(analyser, sitter, calibrated):
    smaller = render.jpeg(cv2.resize(pixels_of(sitter(1)), (360, 360), interpolation=cv2.INTER_AREA), 70)
    first, copy, second = map(analyser.inspect_portrait, (sitter(1), smaller, sitter(1, "smiling")))
    assert references.is_copy(copy, [first], calibrated)
    assert not references.is_copy(second, [first], calibrated)
    assert references.is_duplicate(first.vector, [second.vector, first.vector], calibrated)
    assert not references.is_duplicate(second.vector, [first.vector], calibrated)
    assert not references.is_duplicate(first.vector, [], calibrated)
