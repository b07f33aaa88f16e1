import hashlib
import shutil
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from matching.vision.analyser import Analyser
from matching.vision.config import VisionConfig
from matching.vision.errors import EngineUnavailable, InvalidModel, ModelsMissing
from matching.vision.faces import calibration
from matching.vision.models import hub, store
from matching.vision.models.manifest import DEFAULT_EMBEDDER, DETECTOR
from tests import material
from tests.matching.vision.pictures import drawn

NAMES = (DETECTOR.file, DEFAULT_EMBEDDER.file)


@pytest.fixture
def stand_in(monkeypatch):
    """A hub on loopback. It redirects to the file, as the real one does."""

    class Hub(BaseHTTPRequestHandler):
        mood, paths, released = "serve", [], threading.Event()

        def do_GET(self):
            self.paths.append(self.path)
            name = self.path.rpartition("/")[2]
            if self.mood == "stall":
                self.released.wait()
                return
            if self.mood == "mirror" and "/resolve/" in self.path and "/main/" not in self.path:
                self.send_error(404)
                return
            content = b"" if "/resolve/" in self.path else (material.model_dir() / name).read_bytes()
            self.send_response(403 if self.mood == "refuse" else 200 if content else 302)
            self.send_header("Location", f"/files/{name}")
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content[::-1] if self.mood == "tamper" else content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        yield Hub
        Hub.released.set()
        server.shutdown()


def test_models_are_downloaded_once_with_progress(stand_in, tmp_path):
    config, seen = VisionConfig(tmp_path), {}
    assert store.find_models(config) is None
    assert stand_in.paths == []
    models = store.ensure_models(config, lambda name, done, total: seen.update({name: done / total}))
    assert seen == dict.fromkeys(NAMES, 1)
    assert stand_in.paths[0] == f"/{DETECTOR.repository}/resolve/{DETECTOR.revision}/{DETECTOR.file}"
    assert store.ensure_models(config) == store.find_models(config) == models
    assert len(stand_in.paths) == 4
    assert len(calibration.shipped(models.model_id).mean) == models.dimension == 128


def test_a_mirror_without_the_pinned_revision_is_asked_for_its_newest(stand_in, tmp_path):
    stand_in.mood = "mirror"
    assert store.ensure_models(VisionConfig(tmp_path)).dimension == 128
    assert stand_in.paths[1] == f"/{DETECTOR.repository}/resolve/main/{DETECTOR.file}"


@pytest.mark.parametrize(("mood", "cause"), [("refuse", "403"), ("tamper", "SHA-256"), ("stall", "Timeout")])
def test_a_hub_that_fails_says_which_files_to_put_where(stand_in, tmp_path, monkeypatch, mood, cause):
    monkeypatch.setenv("HF_HUB_DOWNLOAD_TIMEOUT", "3000")
    monkeypatch.setattr(hub, "TIMEOUT_SECONDS", 0.3 if mood == "stall" else 20)
    stand_in.mood = mood
    with pytest.raises(ModelsMissing, match=cause) as raised:
        store.ensure_models(VisionConfig(tmp_path))
    assert (raised.value.files, raised.value.folder) == (NAMES, tmp_path / "models")
    assert not list(tmp_path.rglob("*.onnx"))


def test_a_chosen_folder_takes_the_place_of_the_hub_and_a_wrong_file_is_named(stand_in, tmp_path):
    shutil.copy(material.model_dir() / DETECTOR.file, tmp_path)
    (tmp_path / DEFAULT_EMBEDDER.file).write_text("version https://git-lfs.example/spec/v1")
    with pytest.raises(ModelsMissing, match="wrong SHA-256") as raised:
        store.ensure_models(VisionConfig(tmp_path / "cache", tmp_path))
    assert (raised.value.files, raised.value.folder) == ((DEFAULT_EMBEDDER.file,), tmp_path)
    assert stand_in.paths == []


def own_model(folder, *, shape=("n", 3, 112, 112), dimension=64, gain=1.0, extra=""):
    """A configuration with a small embedder of the operator's own."""
    weights = np.random.default_rng(0).standard_normal((3 * 7 * 7, dimension), np.float32) * gain
    nodes = [
        helper.make_node("AveragePool", ["in"], ["pooled"], kernel_shape=[16, 16], strides=[16, 16]),
        helper.make_node("Flatten", ["pooled"], ["flat"]),
        helper.make_node("MatMul", ["flat", "weights"], ["out"]),
    ]
    inputs, outputs = (
        [helper.make_tensor_value_info(*each)]
        for each in (("in", TensorProto.FLOAT, shape), ("out", TensorProto.FLOAT, None))
    )
    graph = helper.make_graph(nodes, "own", inputs, outputs, [numpy_helper.from_array(weights, "weights")])
    content = helper.make_model(
        graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8
    ).SerializeToString()
    (folder / "own.onnx").write_bytes(content)
    digest = hashlib.sha256(content).hexdigest()
    manifest = folder / "own.toml"
    manifest.write_text(
        f'version = 1\nname = "own"\nfile = "own.onnx"\nsha256 = "{digest}"\n{extra}', "utf-8-sig"
    )
    return VisionConfig(folder / "cache", material.model_dir(), "cpu", manifest)


def test_an_operators_own_embedder_gives_vectors_under_its_own_name(tmp_path, shipped):
    with Analyser(own_model(tmp_path, shape=(1, 3, "h", "w"), extra="mean = 127.5\nstd = 127.5")) as analyser:
        vector = analyser.inspect_portrait(drawn()).vector
        model_id = analyser.models.model_id
    assert vector.shape == (64,)
    assert calibration.shipped(model_id) is None
    assert store.find_models(own_model(tmp_path, shape=(1, 3, "h", "w"))).model_id != model_id
    with pytest.raises(ValueError, match="not from the model"):
        shipped.centre([vector, vector])


def test_a_damaged_cache_is_made_again(tmp_path):
    config = own_model(tmp_path)
    models = store.find_models(config)
    whole = models.embedder.read_bytes()
    models.embedder.write_bytes(whole[:100])
    assert store.find_models(config).embedder.read_bytes() == whole


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"shape": ("n", 112, 112, 3)}, "3 × 112 × 112"),
        ({"dimension": 2}, "32 to 4096"),
        ({"extra": "std = 0"}, "valid std"),
        ({"extra": 'repository = "../../x"'}, "valid repository"),
        ({"extra": "colour = 1"}, "not a known key"),
        ({"extra": "= ="}, "cannot be used"),
    ],
)
def test_an_unusable_embedder_is_refused_with_the_reason(tmp_path, fault, words):
    with pytest.raises(InvalidModel, match=words):
        store.find_models(own_model(tmp_path, **fault))


def test_an_embedder_that_gives_nonsense_fails_its_trial_run(tmp_path):
    with (
        Analyser(own_model(tmp_path, gain=0)) as analyser,
        pytest.raises(EngineUnavailable, match="trial run"),
    ):
        analyser.device()


@pytest.mark.parametrize("setting", [{"device": "tpu"}, {"gpu_memory_share": 0}, {"gpu_memory_share": 80}])
def test_a_setting_out_of_range_is_refused(tmp_path, setting):
    with pytest.raises(ValueError, match="must be"):
        replace(VisionConfig(tmp_path), **setting)
