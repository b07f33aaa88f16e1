import io

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from matching import engine
from matching.evaluation import drawn_training
from matching.evaluation.copies.report import spread
from matching.lookback import store
from matching.vision.errors import InvalidModel
from matching.vision.triage import drawn
from protection.devtools.demo.drawn_people import portrait
from tests.material import evaluation_files, model_dir


def cluster(count, direction, seed):
    vectors = np.random.default_rng(seed).standard_normal((count, 16)) + 7 * np.eye(16)[direction]
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def test_training_reports_held_out_faces_and_admits_to_missing_an_unseen_style():
    people = list(cluster(600, 0, seed=1).reshape(200, 3, 16))
    near_photos = cluster(40, 0, seed=4) + 0.5 * np.eye(16)[2]
    styles = {"ink": cluster(40, 1, seed=2), "pen": cluster(40, 1, seed=3), "realistic": near_photos}
    result = drawn_training.train("model-1", people, styles)
    assert (result.drawings_caught.total, result.photos_lost.total) == (120, 600)
    assert result.drawings_caught.flagged >= 80
    assert result.photos_lost.flagged <= 6
    assert result.unseen_styles["ink"].flagged == 40
    assert result.unseen_styles["realistic"].flagged < 10


def test_the_shipped_classifier_fits_the_default_model():
    model_dir()
    analyser = engine.analyser()
    classifier = drawn.for_model(analyser.models.model_id)

    def flagged(folder):
        paths = spread(evaluation_files(folder, "*.jpg", 24), 24)
        results = analyser.analyse_images([path.read_bytes() for path in paths])
        return classifier.is_drawn([result.faces[0].vector for result in results if result.faces]).mean()

    assert flagged("drawn") >= 0.9
    assert flagged("faces") <= 0.05


def test_weights_are_used_only_for_their_own_model(tmp_path):
    assert drawn.for_model("unknown-1", tmp_path) is None
    path = drawn.weights_path(tmp_path, "model-1")
    path.write_text(drawn.DrawnClassifier("model-2", np.ones(4), 0).to_json())
    with pytest.raises(InvalidModel, match="trained for the model model-2"):
        drawn.for_model("model-1", tmp_path)
    path.write_text("[]")
    with pytest.raises(InvalidModel, match="not a drawn-face classifier"):
        drawn.for_model("model-1", tmp_path)


@pytest.fixture
def examples(sitters):
    """Ten pictures to keep and ten to catch."""
    if sitters == "drawn":
        return [portrait(person) for person in range(20, 30)], [portrait(6, take) for take in range(10)]
    return [
        [path.read_bytes() for path in spread(evaluation_files(folder, "*.jpg", 10), 10)]
        for folder in ("faces/studio", "drawn/sketch")
    ]


def test_the_command_leaves_a_classifier_that_the_installation_then_uses(
    examples, tmp_path, settings, monkeypatch
):
    model_dir()
    settings.DATA_DIR = tmp_path
    for pictures, target in zip(examples, ("photos/{}/a.jpg", "drawings/pencil/{}.jpg"), strict=True):
        for number, picture in enumerate(pictures):
            file = tmp_path / target.format(number)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(picture)
    command = ["train_drawn", str(tmp_path / "photos"), str(tmp_path / "drawings"), "--note", "Ours"]
    with pytest.raises(CommandError, match="needs photos of 50 people"):
        call_command(*command, stdout=io.StringIO())
    monkeypatch.setattr(drawn_training, "MIN_PEOPLE", 10)
    monkeypatch.setattr(drawn_training, "MIN_DRAWINGS", 10)
    call_command(*command, stdout=(output := io.StringIO()))
    assert "Held-out drawings caught: 10 of 10" in output.getvalue()
    assert drawn.for_model(engine.analyser().models.model_id, store.trained_folder()).note == "Ours"
