"""Faces that are turned, covered, or small and sideways."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest

from matching.evaluation.faces import alterations, people, report
from matching.vision.faces import references
from matching.vision.faces.calibration import Calibration, InvalidCalibration
from matching.vision.faces.gallery import Gallery
from matching.vision.faces.kinds.covers import EyeBar
from matching.vision.faces.kinds.turn import view_of
from matching.vision.faces.references import Enrolled
from matching.vision.images import render
from matching.vision.second_look import with_second_looks
from protection.devtools.demo.drawn_people import portrait
from tests.material import evaluation_data


def pixels_of(data):
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)


@pytest.fixture
def unseen(shipped):
    everyone = people.read_people(evaluation_data("faces/pose"))
    return [person for person in everyone if person.key not in shipped.fitted_on]


def test_covered_and_turned_faces_are_found_more_often_as_their_kind_and_strangers_are_not(
    analyser, shipped, unseen
):
    sample = [replace(person, photos=person.photos[:6] + person.photos[-3:]) for person in unseen[:6]]
    rows = report.evaluate(analyser, shipped, sample, altered_probes=0, covered_probes=12).kinds
    for name in ("bar", "mosaic"):
        assert rows[name].found.count >= rows[name].found_as_clear.count + 2
    assert rows["profile_with_side_photo"].found.rate > rows["profile"].found_as_clear.rate
    assert all(rows[name].told_rightly.rate > 0.9 for name in ("profile", "bar", "mosaic", "mask"))
    assert sum(row.false_matches.count for row in rows.values()) == 0


def test_a_true_side_view_is_enrolled_as_one_and_a_strangers_is_doubted(analyser, shipped, unseen):
    def enrolled(path):
        found = analyser.inspect_portrait(path.read_bytes())
        return Enrolled.of(found.face, found.variants)

    own = [enrolled(path) for path in unseen[0].photos[:2] + unseen[0].photos[-1:]]
    assert [each.view == "front" for each in own] == [True, True, False]
    assert references.unlike_the_rest([*own, enrolled(unseen[1].photos[-1])], shipped) == [3]
    mirrored = render.jpeg(cv2.flip(pixels_of(unseen[0].photos[-1].read_bytes()), 1))
    assert {view_of(analyser.inspect_portrait(mirrored).face), own[2].view} == {"left", "right"}


def test_only_a_near_miss_gets_a_second_look_and_few_do_in_a_hurry(analyser, shipped, unseen):
    files = [path.read_bytes() for path in (unseen[0].photos[0], unseen[0].photos[-1], unseen[1].photos[-1])]
    results = analyser.analyse_images(files)
    entry = references.entry_for("A", [Enrolled.of(results[0].faces[0], None)], shipped, 0.9)
    score = Gallery(shipped, [entry]).face_scores(results[1].faces[:1])[0, 0]
    gallery = Gallery(shipped, [replace(entry, threshold=score + 0.01)])

    def looked(**options):
        again = with_second_looks(analyser, files, results, gallery, **options)
        return [result.faces[0].mirrored is not None for result in again]

    assert looked() == [False, True, False]
    assert looked(hurried=True) == [False] * 3


def test_a_small_sideways_face_is_found_by_the_closer_search(analyser):
    [face] = analyser.analyse_images([portrait(1, 0)])[0].faces
    shot = alterations.Shot(pixels_of(portrait(1, 0)), np.array(face.box[:2]) + face.size / 2, face.size)
    frame = alterations.in_a_1080p_frame(alterations.rolled(shot, 90), 60).jpeg()
    assert [len(analyser.analyse_images([frame], closely=closely)[0].faces) for closely in (False, True)] == [
        0,
        1,
    ]


def test_the_eyes_are_put_on_the_middle_of_a_bar(analyser):
    [face] = analyser.analyse_images([portrait(1, 0)])[0].faces
    barred = render.jpeg(EyeBar(height=24).draw(pixels_of(portrait(1, 0)), np.array(face.landmarks)))
    [found] = analyser.analyse_images([barred])[0].faces
    assert abs(np.array(found.landmarks)[:2, 1] - np.array(face.landmarks)[:2, 1]).max() < face.size / 25


def test_a_calibration_of_the_first_version_still_reads_and_a_damaged_kind_is_refused(shipped):
    assert Calibration.from_json(shipped.to_json()).to_json() == shipped.to_json()
    values = json.loads(shipped.to_json())
    older = {name: value for name, value in values.items() if name not in ("kinds", "classifier")}
    first = Calibration.from_json(json.dumps(older | {"version": 1}))
    assert (first.thresholds, first.kinds) == (shipped.thresholds, {})
    bar = values["kinds"]["bar"]
    for change in ({"classifier": [[1]]}, {"kinds": {"bar": bar | {"mean": [0]}}}, {"kinds": {"hat": bar}}):
        with pytest.raises(InvalidCalibration):
            Calibration.from_json(json.dumps(values | change))
