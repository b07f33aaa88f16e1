"""What the benchmarks of photos and of video share."""

import time
from collections.abc import Callable

import numpy as np
import psutil

from matching.vision.analyser import Analyser
from matching.vision.faces.calibration import Calibration, Sensitivity
from matching.vision.faces.gallery import Gallery, GalleryEntry

CLIENTS = 1000


def random_gallery(analyser: Analyser) -> Gallery[int]:
    """Comparing costs the same whoever the clients are."""
    models = analyser.models
    thresholds = {Sensitivity.STRICT.value: 0.55, Sensitivity.NORMAL.value: 0.5, Sensitivity.WIDE.value: 0.45}
    calibration = Calibration(models.model_id, np.zeros(models.dimension, np.float32), thresholds, {})
    vectors = np.random.default_rng(0).standard_normal((CLIENTS, models.dimension), np.float32)
    return Gallery(calibration, (GalleryEntry(n, [vector], 0.5) for n, vector in enumerate(vectors)))


def megabytes(analyser: Analyser) -> float:
    """The resident memory of the analysis processes."""
    return sum(psutil.Process(pid).memory_info().rss for pid in analyser.pids()) / 1024**2


def clock_for(analyser: Analyser) -> Callable[[], float]:
    """For one core, the processor time here and in the analysis processes, which other load hardly moves."""
    if analyser.workers > 1 or analyser.device() != "cpu":
        return time.perf_counter
    return lambda: (
        time.process_time() + sum(sum(psutil.Process(pid).cpu_times()[:2]) for pid in analyser.pids())
    )
