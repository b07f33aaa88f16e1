"""Adds the turned and covered kinds of face to a calibration, and the classifier that tells them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from matching.evaluation.faces import fitting, hard_faces, kind_trial
from matching.evaluation.faces.kind_trial import KindTrial
from matching.evaluation.faces.subjects import Progress, Subject
from matching.evaluation.faces.trial import Strangers
from matching.vision.analyser import Analyser
from matching.vision.faces.calibration import Calibration, Sensitivity
from matching.vision.faces.kinds.classifier import COVERED, FaceKind, KindClassifier
from matching.vision.results import Face

# These faces are far fewer than clear ones and harder to find, so this many times as many strangers may pass.
# At the normal setting none aims at more than half of 1 in 10,000.
RATE_FACTORS = {FaceKind.PROFILE: 3, FaceKind.BAR: 5, FaceKind.MOSAIC: 5, FaceKind.MASK: 3}
# Of each population. More would only take longer.
MOST_PEOPLE, MOST_PROBES = 300, 600
# Of the classifier's gradient descent.
STEPS, STEP_SIZE, MOMENTUM, DECAY = 400, 0.1, 0.9, 0.003


def trials_of(analyser: Analyser, subjects: Sequence[Subject], progress: Progress) -> list[KindTrial]:
    chosen = sorted(subjects, key=lambda subject: -len(subject.photos))[:MOST_PEOPLE]
    chosen = hard_faces.with_variants(analyser, chosen, fitting.EVERYONE, progress)
    return list(
        kind_trial.prepare(analyser, chosen, fitting.EVERYONE, progress, covered=MOST_PROBES).values()
    )


def fit(calibration: Calibration, trials: Sequence[KindTrial]) -> Calibration:
    """A kind is left out if too few people show it, or if the model cannot tell them apart as such."""
    trials = [trial for trial in trials if len({n for n, face in trial.probes if face}) >= fitting.MIN_PEOPLE]
    classes = [
        [face for trial in trials if trial.kind is kind for face in trial.faces]
        for kind in (FaceKind.CLEAR, *COVERED)
    ]
    if not all(classes):
        return calibration
    fitted = {
        kind: _fit_kind(calibration, kind, own)
        for kind in RATE_FACTORS
        if (own := [trial for trial in trials if trial.kind is kind])
    }
    kinds = {kind: each for kind, each in fitted.items() if fitting.tells_apart(each.thresholds)}
    return replace(calibration, kinds=kinds, classifier=_classifier(classes))


def _fit_kind(clear: Calibration, kind: FaceKind, trials: Sequence[KindTrial]) -> Calibration:
    """Each trial weighs the same in the mean, and the thresholds hold for the hardest of them."""
    mean = np.mean([np.mean([face.vector for face in trial.faces], axis=0) for trial in trials], axis=0)
    rates = {level.value: RATE_FACTORS[kind] * fitting.FALSE_PER_MILLION[level] for level in Sensitivity}
    own = Calibration(clear.model_id, mean, clear.thresholds, rates)
    strangers = []
    for trial in trials:
        gallery = trial.gallery(replace(clear, kinds={kind: own})).kinds[kind]
        strangers.append(Strangers.among([gallery.scores_with_mirrors(trial.faces)[~trial.is_own(gallery)]]))
    return replace(
        own,
        thresholds=fitting.thresholds_for(strangers, rates),
        people=max(len(trial.clients) for trial in trials),
        comparisons=sum(each.comparisons for each in strangers),
    )


def _classifier(classes: Sequence[Sequence[Face]]) -> KindClassifier:
    """Logistic regression, in which each class weighs the same. The first is that of uncovered faces."""
    textures = np.array([face.texture for faces in classes for face in faces])
    sizes = np.array([len(faces) for faces in classes])
    labels = np.repeat(np.arange(len(classes)), sizes)
    middle, width = textures.mean(axis=0), textures.std(axis=0) + 1e-3
    rows = np.column_stack([(textures - middle) / width, np.ones(len(textures))])
    wanted, shares = np.eye(len(classes))[labels], (1 / len(classes) / sizes)[labels, None]
    weights, speed = np.zeros((2, rows.shape[1], len(classes)))
    for _ in range(STEPS):
        odds = np.exp(rows @ weights)
        errors = odds / odds.sum(axis=1, keepdims=True) - wanted
        speed = MOMENTUM * speed + rows.T @ (shares * errors) + DECAY * weights
        weights = weights - STEP_SIZE * speed
    against_clear = (weights[:, 1:] - weights[:, :1]).T
    slopes = against_clear[:, :-1] / width
    return KindClassifier(np.column_stack([slopes, against_clear[:, -1] - slopes @ middle]))
