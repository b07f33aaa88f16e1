"""Fits the drawn-face classifier, and measures it on people and styles that it was not fitted on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from matching.vision.results import Vector
from matching.vision.triage.drawn import DrawnClassifier

FOLDS = 5
# The threshold aims well under the 0.5% of photos that may be lost, since other photos will differ.
PHOTOS_LOST = 0.002
RIDGE = 3.0
NEWTON_STEPS = 10
# With fewer, the threshold and the figures would be guesses.
MIN_PEOPLE = 50
MIN_DRAWINGS = 25


class TooFewExamples(ValueError):
    pass


@dataclass(frozen=True)
class Tally:
    flagged: int
    total: int

    def __str__(self) -> str:
        return f"{self.flagged:,} of {self.total:,} ({self.flagged / self.total:.2%})"


@dataclass(frozen=True)
class Training:
    classifier: DrawnClassifier
    drawings_caught: Tally
    photos_lost: Tally
    # For each style, what a classifier that never saw it catches.
    unseen_styles: Mapping[str, Tally]


def train(
    model_id: str, people: Sequence[Sequence[Vector]], styles: Mapping[str, Sequence[Vector]], note: str = ""
) -> Training:
    """`people` holds each person's photographed faces, and `styles` the drawn faces of each style."""
    people = [person for person in people if len(person)]
    styles = {name: vectors for name, vectors in styles.items() if len(vectors)}
    drawings = [vector for vectors in styles.values() for vector in vectors]
    if len(people) < MIN_PEOPLE or len(drawings) < MIN_DRAWINGS:
        raise TooFewExamples(
            f"Training needs photos of {MIN_PEOPLE} people and {MIN_DRAWINGS} drawn faces;"
            f" there are {len(people)} and {len(drawings)}."
        )
    vectors = np.array([*(vector for person in people for vector in person), *drawings], np.float64)
    # All of one person's photos stay on one side of every split.
    groups = np.repeat(np.arange(len(people) + len(drawings)), [*map(len, people), *[1] * len(drawings)])
    drawn = groups >= len(people)
    style = np.concatenate(
        [np.full((~drawn).sum(), -1), np.repeat(range(len(styles)), [*map(len, styles.values())])]
    )

    def fit(chosen: np.ndarray) -> DrawnClassifier:
        return DrawnClassifier(model_id, *_fit(vectors[chosen], drawn[chosen], groups[chosen]), note)

    flagged = np.zeros(len(vectors), bool)
    for held_out in _folds(groups):
        flagged[held_out] = fit(~held_out).is_drawn(vectors[held_out])
    unseen = {
        name: _tally(fit(style != number).is_drawn(vectors[style == number]))
        for number, name in enumerate(styles)
        if len(drawings) - len(styles[name]) >= MIN_DRAWINGS
    }
    return Training(fit(np.ones(len(vectors), bool)), _tally(flagged[drawn]), _tally(flagged[~drawn]), unseen)


def _tally(flagged: np.ndarray) -> Tally:
    return Tally(int(flagged.sum()), len(flagged))


def _folds(groups: np.ndarray) -> list[np.ndarray]:
    ranks = np.unique(groups, return_inverse=True)[1]
    return [ranks % FOLDS == fold for fold in range(FOLDS)]


def _fit(vectors: np.ndarray, drawn: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, float]:
    """Weights, and a threshold set on scores that come from planes fitted without those photos."""
    rows = np.column_stack([vectors, np.ones(len(vectors))])
    scores = np.empty(len(rows))
    for held_out in _folds(groups):
        scores[held_out] = rows[held_out] @ _logistic(rows[~held_out], drawn[~held_out])
    plane = _logistic(rows, drawn)
    # Never below even odds, which a small set of easy photos would otherwise allow.
    threshold = max(float(np.quantile(scores[~drawn], 1 - PHOTOS_LOST)), 0.0)
    return plane[:-1].astype(np.float32), threshold - float(plane[-1])


def _logistic(rows: np.ndarray, drawn: np.ndarray) -> np.ndarray:
    """Ridge logistic regression by Newton's method, with both classes given equal weight."""
    weights = 0.5 / np.where(drawn, drawn.mean(), 1 - drawn.mean())
    plane = np.zeros(rows.shape[1])
    for _ in range(NEWTON_STEPS):
        chances = 0.5 + 0.5 * np.tanh(rows @ plane / 2)
        scaled = rows * np.sqrt(weights * chances * (1 - chances))[:, None]
        slope = rows.T @ (weights * (chances - drawn)) + RIDGE * plane
        plane -= np.linalg.solve(scaled.T @ scaled + RIDGE * np.eye(len(plane)), slope)
    return plane
