"""Fits a calibration to a population."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from matching.evaluation.faces.people import UnusableFolder
from matching.evaluation.faces.subjects import Subject, vectors
from matching.evaluation.faces.trial import FaceTrial, Protocol, Strangers
from matching.vision.faces.calibration import Calibration, Sensitivity

# Reviewers can bear 20 false candidates in a million faces for each client. Normal aims at half of that,
# because the next population may be harder than the fitted one.
FALSE_PER_MILLION = {Sensitivity.STRICT: 1.0, Sensitivity.NORMAL: 10.0, Sensitivity.WIDE: 100.0}
# With fewer, the mean is mostly noise and the tail a guess.
MIN_PEOPLE = 10
# The tail is fitted from this share of strangers' scores down to this many of them.
TAIL_RATE, TAIL_COUNT = 0.01, 20
# Every person is a client here, since only strangers' scores are needed.
EVERYONE = Protocol(references=3, min_photos=1)
# Averaging a client's photos depends on the threshold, so the fit is repeated from its own result.
ROUNDS = 2
FIRST_THRESHOLD = 0.4


def fit(populations: Sequence[Sequence[Subject]], model_id: str, note: str = "") -> Calibration:
    """Each population weighs the same in the mean, and the thresholds hold for the hardest of them."""
    populations = [[subject for subject in subjects if vectors(subject.frontal)] for subjects in populations]
    if min(map(len, populations)) < MIN_PEOPLE:
        raise UnusableFolder(
            f"A calibration needs {MIN_PEOPLE} people with a face in each folder's fitted share."
        )
    means = [
        np.mean([np.mean(vectors(s.photos), axis=0) for s in subjects], axis=0) for subjects in populations
    ]
    calibration = Calibration(
        model_id=model_id,
        mean=np.mean(means, axis=0),
        thresholds=dict.fromkeys(Sensitivity, FIRST_THRESHOLD),
        false_per_million={level.value: rate for level, rate in FALSE_PER_MILLION.items()},
        people=sum(map(len, populations)),
        note=note,
        fitted_on=frozenset(subject.person.key for subjects in populations for subject in subjects),
    )
    for _ in range(ROUNDS):
        strangers = [FaceTrial(subjects, calibration, EVERYONE).strangers() for subjects in populations]
        thresholds = thresholds_for(strangers, calibration.false_per_million)
        calibration = replace(
            calibration, thresholds=thresholds, comparisons=sum(s.comparisons for s in strangers)
        )
    if not tells_apart(thresholds):
        raise UnusableFolder("The model cannot tell these people apart. Is anyone in two subfolders?")
    return calibration


def thresholds_for(
    strangers: Sequence[Strangers], false_per_million: Mapping[str, float]
) -> dict[str, float]:
    return {
        level: max(_threshold(each, rate / 1e6) for each in strangers)
        for level, rate in false_per_million.items()
    }


def tells_apart(thresholds: Mapping[str, float]) -> bool:
    return 0 < thresholds[Sensitivity.WIDE] < thresholds[Sensitivity.STRICT] < 1


def _threshold(strangers: Strangers, rate: float) -> float:
    """The tail of strangers' scores is close to normal, so a line through it reaches rates too rare to count.

    A line is also steadier than the top few scores, which are often one pair of look-alikes.
    """
    rarest = min(TAIL_COUNT / strangers.comparisons, 0.1)
    rates = np.geomspace(min(0.5, max(TAIL_RATE, 10 * rarest)), rarest, 12)
    deviations = [-NormalDist().inv_cdf(each) for each in rates]
    line = np.polyfit(deviations, [strangers.threshold_for(each) for each in rates], 1)
    return round(float(np.polyval(line, -NormalDist().inv_cdf(rate))), 3)
