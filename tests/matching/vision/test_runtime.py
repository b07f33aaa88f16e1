"""The CUDA path, as far as it goes without a GPU: real models, behind a session that claims to be on one."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper

from matching.vision.batching import shapes
from matching.vision.batching.batcher import Batcher
from matching.vision.errors import DeviceFault, EngineUnavailable
from matching.vision.faces import embedder
from matching.vision.faces.detector import GPU_SIDES
from matching.vision.models import cards
from matching.vision.models.cards import GraphicsCard
from matching.vision.models.sessions import CPU, CUDA, Network, Placement

CARD = GraphicsCard("Test card", (8, 6), 10 * 1024**3, (13, 0))
NO_ROOM = "CUDNN failure 4003: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED"


@pytest.fixture
def gpu(monkeypatch):
    class Session(onnxruntime.InferenceSession):
        largest_side, error = GPU_SIDES[-1], ""
        limits, shapes = [], []

        def __init__(self, path, options, providers, **more):
            super().__init__(path, options, providers=[CPU], **more)
            self.limits.append(providers[0][1]["gpu_mem_limit"])

        def get_providers(self):
            return [CUDA, CPU]

        def run(self, outputs, feed):
            shape = next(iter(feed.values())).shape
            if self.error or max(shape) > self.largest_side:
                raise RuntimeError(self.error or NO_ROOM)
            self.shapes.append(shape)
            return super().run(outputs, feed)

    monkeypatch.setattr(onnxruntime, "InferenceSession", Session)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [CUDA, CPU])
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: None)
    monkeypatch.setattr(cards, "first_card", lambda: CARD)
    return Session


def test_a_provider_that_is_listed_but_does_not_load_is_refused_with_the_missing_library(
    analyser, monkeypatch
):
    if cards.driver() or CUDA not in onnxruntime.get_available_providers():
        pytest.skip("this needs the CUDA build of ONNX Runtime on a machine without NVIDIA's driver")
    monkeypatch.setattr(cards, "first_card", lambda: CARD)
    assert Network(analyser.models.detector, Placement("auto")).device == "cpu"
    with pytest.raises(EngineUnavailable, match=r"`gpu` extra.*libcu\w+\.so"):
        Network(analyser.models.detector, Placement("cuda"))


def test_every_shape_is_tried_at_the_start_within_the_share_of_memory(gpu, analyser):
    sessions = shapes.open_sessions(analyser.models, Placement("cuda", memory_share=0.8))
    assert sessions.device == "cuda"
    assert sum(gpu.limits) == pytest.approx(0.8 * CARD.memory)
    canvases = [(1, side, side, 3) for side in GPU_SIDES]
    assert sorted(gpu.shapes) == sorted(canvases + [(size, 3, 112, 112) for size in shapes.FACE_BATCHES])
    assert len(gpu.limits) == len(gpu.shapes)


def test_shapes_that_do_not_fit_are_left_out_and_at_last_the_cause_is_told(gpu, analyser):
    gpu.largest_side = 1024
    assert shapes.open_sessions(analyser.models, Placement("cuda")).sides == GPU_SIDES[:2]
    gpu.largest_side = GPU_SIDES[0]
    with pytest.raises(EngineUnavailable, match=f"do not fit.*{NO_ROOM}"):
        shapes.open_sessions(analyser.models, Placement("cuda"))


def test_an_error_of_the_device_reaches_every_caller_in_its_own_words(gpu, analyser):
    batcher = Batcher(shapes.FixedSessions(analyser.models, Placement("cuda"), [512], [4]))
    gpu.error = "CUDA failure 719: unspecified launch failure"
    with pytest.raises(DeviceFault, match=gpu.error):
        batcher.look([np.zeros((400, 400, 3), np.uint8)] * 3, 0.5)
    gpu.error = ""
    with pytest.raises(DeviceFault, match="719"):
        batcher.embed(embedder.trial_faces())


def test_an_embedder_that_takes_one_face_at_a_time_is_given_one(analyser, tmp_path, monkeypatch):
    monkeypatch.setattr(shapes, "GPU_SIDES", (512,))
    graph = helper.make_graph(
        [helper.make_node("Reshape", ["faces", "shape"], ["vector"])],
        "single",
        [helper.make_tensor_value_info("faces", onnx.TensorProto.FLOAT, ["batch", 3, 112, 112])],
        [helper.make_tensor_value_info("vector", onnx.TensorProto.FLOAT, None)],
        [numpy_helper.from_array(np.array([1, 3 * 112 * 112]), "shape")],
    )
    path = tmp_path / "single.onnx"
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8), path)
    models = replace(analyser.models, gpu_embedder=path, dimension=3 * 112 * 112)
    batcher = Batcher(shapes.open_sessions(models, Placement("cpu")))
    first, second, third = batcher.embed([*embedder.trial_faces(), embedder.trial_faces()[0]])
    assert first @ third > 0.999 > first @ second


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"capability": (7, 0)}, "no code for this card.*capability 7.0"),
        ({"capability": (10, 0)}, "no code for this card"),
        ({"cuda": (12, 8)}, "driver is too old.*CUDA 12.8"),
    ],
)
def test_a_card_or_driver_that_cannot_work_is_named(gpu, analyser, monkeypatch, change, cause):
    monkeypatch.setattr(cards, "first_card", lambda: replace(CARD, **change))
    with pytest.raises(EngineUnavailable, match=cause):
        shapes.open_sessions(analyser.models, Placement("cuda"))


def test_the_drivers_answers_are_read_and_its_errors_named(monkeypatch):
    def giving(value):
        return lambda place, *_: setattr(getattr(place, "contents", place), "value", value)

    driver = SimpleNamespace(
        cuInit=lambda _flags: 0,
        cuDriverGetVersion=giving(13020),
        cuDeviceGet=giving(0),
        cuDeviceGetName=giving(b"Test card"),
        cuDeviceGetAttribute=lambda place, which, _device: giving({75: 8, 76: 6}[which])(place),
        cuDeviceTotalMem_v2=giving(CARD.memory),
        cuGetErrorName=lambda _status, place: giving(b"CUDA_ERROR_NO_DEVICE")(place),
    )
    monkeypatch.setattr(cards, "driver", lambda: driver)
    assert cards.first_card() == replace(CARD, cuda=(13, 2))
    driver.cuInit = lambda _flags: 100
    with pytest.raises(EngineUnavailable, match="CUDA_ERROR_NO_DEVICE"):
        cards.first_card()
