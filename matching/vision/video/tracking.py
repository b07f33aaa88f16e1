"""Follows faces from frame to frame, so that each person is embedded only a few times."""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np

from matching.vision.faces import quality
from matching.vision.faces.pipeline import FaceCrop, FacePipeline
from matching.vision.images import render
from matching.vision.results import Face
from matching.vision.video.appearances import join_moments
from matching.vision.video.results import Span, Track

BEST_VIEWS = 3
# A face in the same place is taken for the same person only while it also looks this much like a view
# that was embedded. Otherwise a dissolve or a swap that is no cut would hide whoever comes second.
SAME_LOOK = 0.8
MAX_LOOKS = 8
# The plain cosine from which two views are of one person. Strangers almost never reach it.
SAME_PERSON = 0.55
# A view must be this much better than the best so far to be worth an embedding.
BETTER = 1.25
# The embedder gains nothing from a larger face.
FULL_SIZE = 112
STILL_QUALITY = 80


@dataclass(eq=False)
class _Person:
    # The worth and the face of the best views, best first.
    views: list[tuple[float, Face]] = field(default_factory=list)
    looks: list[np.ndarray] = field(default_factory=list)
    moments: list[Span] = field(default_factory=list)
    centre: np.ndarray = field(default_factory=lambda: np.zeros(2))
    seconds: float = 0.0
    still: bytes = b""


class Tracker:
    def __init__(self, engine: FacePipeline) -> None:
        self._engine = engine
        self._people: list[_Person] = []
        self._present: list[_Person] = []

    def __len__(self) -> int:
        return len(self._people)

    @property
    def still_bytes(self) -> int:
        return sum(len(person.still) for person in self._people)

    def see(self, pixels: np.ndarray, span: Span, after_cut: bool) -> None:
        followed = [] if after_cut else self._present
        self._present = []
        fresh = []
        for sighting in self._engine.sight(pixels)[0]:
            look, worth = _look(sighting.aligned), _worth(sighting)
            person = next(
                (p for p in followed if p not in self._present and _continues(p, sighting, look)), None
            )
            if person and worth < BETTER * person.views[0][0]:
                self._mark(person, sighting)
            else:
                fresh.append((sighting, look, worth))
        still = b""
        for (sighting, look, worth), face in zip(
            fresh, self._engine.embed([f[0] for f in fresh]), strict=True
        ):
            person = self._person_for(face)
            person.views = sorted([*person.views, (worth, face)], key=lambda view: -view[0])[:BEST_VIEWS]
            person.looks = [look, *person.looks][:MAX_LOOKS]
            if person.views[0][1] is face:
                still = still or render.jpeg(pixels, STILL_QUALITY)
                person.seconds, person.still = span[0], still
            self._mark(person, sighting)
        self.see_again(span)

    def see_again(self, span: Span) -> None:
        """For a frame that is the same as the last."""
        for person in self._present:
            person.moments[-1:] = join_moments([*person.moments[-1:], span])

    def tracks(self) -> tuple[Track, ...]:
        return tuple(
            Track(
                tuple(face for _, face in person.views), tuple(person.moments), person.seconds, person.still
            )
            for person in self._people
        )

    def _mark(self, person: _Person, sighting: FaceCrop) -> None:
        person.centre = sighting.located.centre
        self._present.append(person)

    def _person_for(self, face: Face) -> _Person:
        # Two faces of one frame are two people, however alike.
        absent = [person for person in self._people if person not in self._present]
        likeness = [float(person.views[0][1].vector @ face.vector) for person in absent]
        if likeness and max(likeness) >= SAME_PERSON:
            return absent[int(np.argmax(likeness))]
        self._people.append(_Person())
        return self._people[-1]


def _continues(person: _Person, sighting: FaceCrop, look: np.ndarray) -> bool:
    near = math.dist(person.centre, sighting.located.centre) < sighting.size
    return near and any(float(look @ known) >= SAME_LOOK for known in person.looks)


def _look(aligned: np.ndarray) -> np.ndarray:
    """The detail of a face as a unit vector, without the shading that all faces share."""
    grey = cv2.cvtColor(aligned[16:, 16:96], cv2.COLOR_BGR2GRAY).astype(np.float32)
    small = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    detail = (cv2.GaussianBlur(small, (0, 0), 0.7) - cv2.GaussianBlur(small, (0, 0), 2.5)).ravel()
    return detail / (np.linalg.norm(detail) + 1e-6)


def _worth(sighting: FaceCrop) -> float:
    """Higher for a large, sharp face that the detector is sure of, as it is of those seen from the front."""
    return min(sighting.size, FULL_SIZE) * quality.sharpness(sighting.aligned) * sighting.located.score**8
