"""The CUDA path, as far as it goes without a GPU: real models, behind a session that claims to be on one."""

import numpy as np
import onnxruntime
import pytest

from matching.vision.errors import EngineUnavailable
from matching.vision.faces.detector import GPU_SIDES
from matching.vision.faces.pipeline import FacePipeline
from matching.vision.models import sessions
from matching.vision.models.sessions import CPU, CUDA, Network, Placement
from tests.matching.vision.pictures import drawn, pixels_of, quadrants

GPU_BYTES = 10 * 1024**3


@pytest.fixture
def gpu(monkeypatch):
    class Session(onnxruntime.InferenceSession):
        loads, fits = True, 64
        asked, shapes = [], []

        def __init__(self, path, options, providers):
            super().__init__(path, options, providers=[CPU])
            self.asked.append(providers)

        def get_providers(self):
            return [CUDA, CPU] if self.loads else [CPU]

        def run(self, outputs, feed):
            [batch] = feed.values()
            if len(batch) > self.fits:
                raise RuntimeError("BFCArena: Available memory of 0 is smaller than requested bytes of 512")
            self.shapes.append(batch.shape)
            return super().run(outputs, feed)

    monkeypatch.setattr(onnxruntime, "InferenceSession", Session)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [CUDA, CPU])
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: None)
    monkeypatch.setattr(sessions, "gpu_memory", lambda: GPU_BYTES)
    return Session


def tiles(count):
    return np.random.default_rng(0).uniform(0, 255, (count, 3, 32, 32)).astype(np.float32)


def test_a_provider_that_is_listed_but_does_not_load_is_noticed(gpu, analyser):
    gpu.loads = False
    assert Network(analyser.models.detector, Placement("auto")).device == "cpu"
    with pytest.raises(EngineUnavailable):
        Network(analyser.models.detector, Placement("cuda"))


def test_batches_are_padded_to_a_few_sizes(gpu, analyser):
    network = Network(analyser.models.detector, Placement("cuda"), max_batch=8)
    assert [len(network.run(tiles(count))[0]) for count in range(1, 12)] == list(range(1, 12))
    assert {shape[0] for shape in gpu.shapes} == {1, 2, 4, 8}


def test_running_out_of_memory_halves_the_batch_and_at_last_gives_up(gpu, analyser):
    network = Network(analyser.models.detector, Placement("cuda"), max_batch=16)
    expected = network.run(tiles(11))[0]
    gpu.fits = 2
    assert np.allclose(network.run(tiles(11))[0], expected, atol=1e-4)
    assert network.max_batch == 2
    gpu.fits = 0
    with pytest.raises(MemoryError):
        network.run(tiles(3))


def test_the_engine_keeps_to_fixed_shapes_and_its_share_of_memory_and_agrees_with_the_cpu(
    gpu, analyser, shipped
):
    engine = FacePipeline(analyser.models, Placement("auto", memory_share=0.8))
    assert engine.device == "cuda"
    assert sum(providers[0][1]["gpu_mem_limit"] for providers in gpu.asked) == 0.8 * GPU_BYTES
    [face] = engine.embed(engine.sight(pixels_of(drawn()))[0])
    assert shipped.score(face.vector, analyser.inspect_portrait(drawn()).vector) > 0.97
    for size in [(97, 33), (300, 700), (641, 479)]:
        engine.sight(quadrants(*size))
    assert {side for shape in gpu.shapes for side in shape[2:]} <= {112, *GPU_SIDES}
