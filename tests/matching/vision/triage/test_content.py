"""The wiring, on a small real ONNX graph that classifies a picture by its colour."""

import hashlib

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from matching.vision.analyser import Analyser
from matching.vision.config import VisionConfig
from matching.vision.errors import InvalidModel
from matching.vision.images import render
from matching.vision.models.sessions import Placement
from matching.vision.triage.content import Level, Rating, read_manifest
from matching.vision.triage.content_classifier import ContentClassifier

BLUE, GREEN, RED = (np.full((50, 70, 3), colour, np.uint8) for colour in 255 * np.eye(3))


def manifest(folder, *, nhwc=False, kind=TensorProto.FLOAT, gain=8.0, softmax=False, outputs=3, **keys):
    """Output n grows with the mean of input channel n."""
    nodes = [
        helper.make_node("Cast", ["pixels"], ["floats"], to=TensorProto.FLOAT),
        helper.make_node("ReduceMean", ["floats"], ["means"], axes=[1, 2] if nhwc else [2, 3], keepdims=0),
        helper.make_node("MatMul", ["means", "weights"], ["logits"]),
        helper.make_node("Softmax" if softmax else "Identity", ["logits"], ["scores"]),
    ]
    graph = helper.make_graph(
        nodes,
        "colour",
        [helper.make_tensor_value_info("pixels", kind, [1, 24, 32, 3] if nhwc else [1, 3, 24, 32])],
        [helper.make_tensor_value_info("scores", TensorProto.FLOAT, [1, outputs])],
        [numpy_helper.from_array(gain * np.eye(3, outputs, dtype=np.float32), "weights")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    content = model.SerializeToString()
    (folder / "model.onnx").write_bytes(content)
    values = {"version": 1, "file": "model.onnx", "sha256": hashlib.sha256(content).hexdigest()}
    values |= {"size": [32, 24], "explicit": [0], "suggestive": [1]} | keys
    path = folder / "content.toml"
    lines = (f"{key} = {value!r}" for key, value in values.items() if value is not None)
    path.write_text("\r\n".join(lines), encoding="utf-8-sig")
    return path


def classifier(folder, **options):
    return ContentClassifier(read_manifest(manifest(folder, **options)), Placement())


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"channels": "BGR", "explicit": [2]},
        {"nhwc": True, "layout": "nhwc", "softmax": True, "output": "probabilities"},
        {"kind": TensorProto.UINT8, "input_type": "uint8", "gain": 8 / 255},
        {"kind": TensorProto.FLOAT16, "input_type": "float16"},
    ],
)
def test_every_kind_of_model_orders_pictures_alike(tmp_path, options):
    ratings = list(map(classifier(tmp_path, **options).rate, (BLUE, GREEN, RED)))
    assert [rating.level for rating in ratings] == list(Level)
    assert [rating.urgency for rating in ratings] == pytest.approx([0, 0.5, 1], abs=0.001)


def test_each_channel_has_its_own_mean_and_spread(tmp_path):
    rating = classifier(tmp_path, gain=1.0, mean=[55, 0, 100], std=[100, 1, 100]).rate(RED)
    odds = np.exp([2, 0, -1])
    assert (rating.explicit, rating.suggestive, rating.normal) == pytest.approx(odds / odds.sum())


def test_a_model_with_one_output_gives_the_odds_of_its_level(tmp_path):
    single = classifier(tmp_path, outputs=1, suggestive=None, mean=127.5)
    assert [single.rate(picture).level for picture in (RED, BLUE)] == [Level.EXPLICIT, Level.NORMAL]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"version": 2}, "version = 1"),
        ({"size": None}, "no size"),
        ({"size": 0}, "size must be"),
        ({"std": [1, 0, 1]}, "std must be"),
        ({"layout": "chw"}, "nchw or nhwc"),
        ({"explict": [1]}, "not a known key"),
        ({"explicit": [1]}, "listed twice"),
        ({"explicit": [], "suggestive": None}, "no output"),
        ({"file": "absent.onnx"}, "not there"),
        ({"sha256": "0" * 64}, "SHA-256"),
        ({"size": 64}, "cannot be used as the content model"),
        ({"explicit": [3]}, "only 3"),
        ({"output": "probabilities"}, "not probabilities"),
    ],
)
def test_a_wrong_manifest_is_refused_with_the_cause(tmp_path, options, cause):
    with pytest.raises(InvalidModel, match=cause):
        classifier(tmp_path, **options)


@pytest.mark.parametrize("shares", [(0.5, 0.5, 0.5), (float("nan"), 0, 1), (2, -1, 0)])
def test_an_impossible_rating_is_refused(shares):
    with pytest.raises(ValueError, match="sum to 1"):
        Rating(*shares)


def test_the_analyser_rates_a_picture_in_a_process_of_its_own(tmp_path):
    with Analyser(VisionConfig(tmp_path, content_manifest=manifest(tmp_path))) as analyser:
        urgencies = [analyser.rate_content(render.jpeg(picture)) for picture in (BLUE, GREEN, RED)]
        assert urgencies == pytest.approx([0, 0.5, 1], abs=0.01)
        assert analyser.rate_content(b"not a picture") is None
        assert len(analyser.pids()) == 1

        for fault, cause in (({"version": 2}, "version = 1"), ({"sha256": "0" * 64}, "SHA-256")):
            manifest(tmp_path, **fault)
            with pytest.raises(InvalidModel, match=cause):
                analyser.rate_content(render.jpeg(RED))


def test_without_a_content_model_nothing_is_rated_and_no_process_starts(tmp_path):
    with Analyser(VisionConfig(tmp_path)) as analyser:
        assert analyser.rate_content(render.jpeg(RED)) is None
        assert analyser.pids() == []
