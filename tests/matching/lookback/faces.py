"""Made-up face vectors with known scores."""

from datetime import date

import numpy as np

from matching.vision.faces.calibration import Calibration

MODEL = "model-1"
MONDAY, TUESDAY = date(2030, 1, 7), date(2030, 1, 8)


def strangers(count, seed=0, dimension=128):
    vectors = np.random.default_rng(seed).standard_normal((count, dimension), np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def calibration(mean_length=0.3, seed=99, model_id=MODEL, dimension=128):
    return Calibration(model_id, mean_length * strangers(1, seed, dimension)[0], {}, {})


def with_scores(reference, scores, centring=None):
    """Unit vectors that have these scores with `reference` once the mean is subtracted."""
    centring = centring or calibration()
    towards, scores = centring.centre(reference)[0], np.array(scores)[:, None]
    aside = strangers(len(scores), seed=7)
    aside -= np.outer(aside @ towards, towards)
    directions = scores * towards + np.sqrt(1 - scores**2) * aside / np.linalg.norm(aside, axis=1)[:, None]
    along = directions @ centring.mean
    lengths = np.sqrt(along**2 + 1 - centring.mean @ centring.mean) - along
    return (centring.mean + lengths[:, None] * directions).astype(np.float32)


def named(vectors, prefix):
    return [(f"{prefix}/{number}", vector) for number, vector in enumerate(vectors)]
