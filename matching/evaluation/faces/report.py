"""Accuracy on people whom the calibration was not fitted on."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from matching.evaluation.faces import hard_faces, kind_trial
from matching.evaluation.faces import subjects as analysed
from matching.evaluation.faces.alterations import ALTERATIONS, shot_of
from matching.evaluation.faces.kind_trial import KindResult
from matching.evaluation.faces.people import Person, UnusableFolder
from matching.evaluation.faces.subjects import Progress, Subject
from matching.evaluation.faces.trial import (
    MISSED,
    SPARSE,
    STANDARD,
    FaceTrial,
    ProbePhoto,
    Protocol,
    Share,
    Strangers,
    spread,
)
from matching.evaluation.faces.videos import VideoReport, try_video
from matching.vision.analyser import Analyser
from matching.vision.faces.calibration import Calibration, Sensitivity

FORMAT_VERSION = 1
# Each is analysed thirty times over, so this many take about as long as 3,000 photos.
ALTERED_PROBES = 100
# With a hundred clients, this many make comparisons enough to count one false match in 10,000.
COVERED_PROBES = 600
CURVE_THRESHOLDS = np.arange(10, 81) / 100
FALSE_MATCH_RATES = (1e-4, 1e-5)


@dataclass(frozen=True)
class OperatingPoint:
    """What happens at one threshold."""

    threshold: float
    false_matches: Share
    frontal_found: Share
    profile_found: Share


@dataclass(frozen=True)
class AccuracyReport:
    version: int
    model_id: str
    people: int
    people_left_out: int
    photos: int
    unreadable: int
    clients: int
    references: int
    sensitivities: dict[str, OperatingPoint]
    # Keyed by the false match rate, where there are comparisons enough to reach it.
    at_false_match_rate: dict[str, OperatingPoint]
    # The rest is at the normal threshold.
    bystander_matches: Share
    altered: dict[str, Share]
    # Keyed "column: value". False matches are counted within the group, where they are likeliest.
    groups: dict[str, OperatingPoint]
    curve: list[OperatingPoint]
    video: VideoReport | None
    # Keyed by `KindRow`.
    kinds: dict[str, KindResult] = field(default_factory=dict)


def evaluate(
    analyser: Analyser,
    calibration: Calibration,
    people: Sequence[Person],
    altered_probes: int = ALTERED_PROBES,
    video_seconds: int = 0,
    progress: Progress = lambda *_: None,
    covered_probes: int = COVERED_PROBES,
) -> AccuracyReport:
    unseen = [person for person in people if person.key not in calibration.fitted_on]
    if len(unseen) < 2:
        raise UnusableFolder("It takes at least two people whom the calibration was not fitted on.")
    if max(len(person.photos) for person in unseen) < SPARSE.min_photos:
        raise UnusableFolder("At least one person needs two photos: one to search with, and one to find.")
    subjects = analysed.analyse(analyser, unseen, progress)
    standard = any(len(subject.frontal) >= STANDARD.min_photos for subject in subjects)
    protocol = STANDARD if standard else SPARSE
    subjects = hard_faces.with_variants(analyser, subjects, protocol, progress, covered=covered_probes > 0)
    kinds = kind_trial.prepare(
        analyser, subjects, protocol, progress, covered=covered_probes, sideways=altered_probes
    )
    trial = FaceTrial(subjects, calibration, protocol)
    scores, normal = _Scores.of(trial), calibration.thresholds[Sensitivity.NORMAL]
    bystanders = trial.bystanders()
    return AccuracyReport(
        version=FORMAT_VERSION,
        model_id=calibration.model_id,
        people=len(unseen),
        people_left_out=len(people) - len(unseen),
        photos=sum(len(subject.photos) for subject in subjects),
        unreadable=sum(not photo.width for subject in subjects for photo in subject.photos),
        clients=len(trial.clients),
        references=protocol.references,
        sensitivities={level.value: scores.at(calibration.thresholds[level]) for level in Sensitivity},
        at_false_match_rate={
            f"{rate:.0e}".replace("e-0", "e-"): scores.at(scores.strangers.threshold_for(rate))
            for rate in FALSE_MATCH_RATES
            if scores.strangers.comparisons * rate >= 1
        },
        bystander_matches=Share(bystanders.reaching(normal), bystanders.comparisons),
        altered=_altered(analyser, trial, spread(trial.frontal, altered_probes), normal, progress),
        groups=_groups(subjects, calibration, protocol),
        curve=[scores.at(threshold) for threshold in CURVE_THRESHOLDS.tolist()],
        video=try_video(analyser, trial, video_seconds, progress) if video_seconds else None,
        kinds={row.value: each.result(calibration) for row, each in kinds.items()},
    )


@dataclass(frozen=True, eq=False)
class _Scores:
    strangers: Strangers
    frontal: np.ndarray
    profile: np.ndarray

    @classmethod
    def of(cls, trial: FaceTrial) -> "_Scores":
        return cls(trial.strangers(), trial.genuine(trial.frontal), trial.genuine(trial.profile))

    def at(self, threshold: float) -> OperatingPoint:
        false = Share(self.strangers.reaching(threshold), self.strangers.comparisons)
        return OperatingPoint(
            threshold, false, _found(self.frontal, threshold), _found(self.profile, threshold)
        )


def _found(scores: Sequence[float] | np.ndarray, threshold: float) -> Share:
    return Share(int((np.asarray(scores) >= threshold).sum()), len(scores))


def _groups(
    subjects: Sequence[Subject], calibration: Calibration, protocol: Protocol
) -> dict[str, OperatingPoint]:
    members = defaultdict(list)
    for subject in subjects:
        for column, value in subject.person.groups.items():
            members[f"{column}: {value}"].append(subject)
    normal = calibration.thresholds[Sensitivity.NORMAL]
    return {
        name: _Scores.of(FaceTrial(members[name], calibration, protocol)).at(normal)
        for name in sorted(members)
    }


def _altered(
    analyser: Analyser, trial: FaceTrial, probes: Sequence[ProbePhoto], threshold: float, progress: Progress
) -> dict[str, Share]:
    scores = defaultdict(list)
    for done, probe in enumerate(probes, 1):
        for name, score in zip(ALTERATIONS, _altered_scores(analyser, trial, probe), strict=True):
            scores[name].append(score)
        progress("Altered copies", done * len(ALTERATIONS), len(probes) * len(ALTERATIONS))
    return {name: _found(each, threshold) for name, each in scores.items()}


def _altered_scores(analyser: Analyser, trial: FaceTrial, probe: ProbePhoto) -> list[float]:
    original = shot_of(analyser, probe.photo)
    if original is None:
        return [MISSED] * len(ALTERATIONS)
    shots = (alter(original) for alter in ALTERATIONS.values())
    files, centres = zip(*((shot.jpeg(), tuple(shot.centre)) for shot in shots), strict=True)
    results = analyser.analyse_images(files, closely=True)
    return [
        trial.score(probe.client, analysed.nearest_face(*pair)) for pair in zip(results, centres, strict=True)
    ]
