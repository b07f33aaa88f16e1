"""The baseline for faces: OpenCV's own detector and recogniser, as its tutorial uses them."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from matching.vision.config import VisionConfig
from matching.vision.models import manifest, store
from matching.vision.models.prepare.graphs import Graph
from protection.devtools.benchmarks.harness.comparison import CannotRun

NAME = "stock OpenCV"
SCORE, COSINE = 0.9, 0.363


class Stock:
    """It runs on the same weights, expanded to floats, since OpenCV cannot load them as published."""

    def __init__(self, config: VisionConfig) -> None:
        # It warns, for every network, that it ignores a setting that it made itself.
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
        with tempfile.TemporaryDirectory() as folder:
            detector, embedder = (
                _expanded(config, model, Path(folder))
                for model in (manifest.DETECTOR, manifest.DEFAULT_EMBEDDER)
            )
            self._detector = cv2.FaceDetectorYN.create(detector, "", (320, 320), SCORE)
            self._recogniser = cv2.FaceRecognizerSF.create(embedder, "")
        self._reference = self._recogniser.feature(np.zeros((112, 112, 3), np.uint8))

    def search(self, pixels: np.ndarray) -> list[bool]:
        """For each face, whether it matches the one reference."""
        self._detector.setInputSize(pixels.shape[1::-1])
        faces = self._detector.detect(pixels)[1]
        features = (
            []
            if faces is None
            else [self._recogniser.feature(self._recogniser.alignCrop(pixels, f)) for f in faces]
        )
        return [self._recogniser.match(self._reference, feature) >= COSINE for feature in features]

    def search_file(self, data: bytes) -> list[bool]:
        return self.search(np.asarray(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)))


@contextlib.contextmanager
def opencv_threads(count: int) -> Iterator[None]:
    before = cv2.getNumThreads()
    cv2.setNumThreads(count)
    try:
        yield
    finally:
        cv2.setNumThreads(before)


def _expanded(config: VisionConfig, model: manifest.ModelFile, folder: Path) -> str:
    path = store.published_path(config, model)
    if path is None:
        raise CannotRun(f"The baseline needs {model.file_name}.")
    (folder / model.file_name).write_bytes(Graph(path.read_bytes()).to_bytes())
    return str(folder / model.file_name)
