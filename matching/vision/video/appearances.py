"""Decides which clients a video shows."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Generic

import numpy as np

from matching.vision.faces.gallery import Gallery, Owner
from matching.vision.video.results import PIECE_SECONDS, Span, Track, VideoPiece

# At the normal threshold, a video with this many tracks is a false candidate for one client in a thousand.
FREE_TRACKS = 100
# The bar rises no further than to the next stricter setting; beyond that it loses clear appearances.
MAX_DECADES = 1.0
# Moments that are closer than this read better as one.
JOIN_SECONDS = 1.0


@dataclass(frozen=True, eq=False)
class Appearance(Generic[Owner]):
    owner: Owner
    score: float
    # The track that matched best: its `seconds`, `still` and `face` are what a reviewer is shown.
    best: Track
    moments: tuple[Span, ...]


def clients_in(piece: VideoPiece, gallery: Gallery[Owner]) -> list[Appearance[Owner]]:
    """At most one appearance for each owner, best first. Nothing need be kept between pieces.

    A person is compared once, by the mean of their best views, however many frames they are in. And
    the more tracks a video is likely to hold, the higher the bar, so that length alone does not make it
    a false candidate.
    """
    means = [replace(track.face, vector=np.mean(track.vectors, axis=0)) for track in piece.tracks]
    matched = defaultdict(list)
    for hit in gallery.match_faces(means, margin=_decades(piece) * gallery.calibration.step_per_decade):
        matched[hit.owner].append((hit.score, piece.tracks[hit.face]))
    return [
        Appearance(owner, *tracks[0], join_moments(span for _, track in tracks for span in track.moments))
        for owner, tracks in matched.items()
    ]


def join_moments(spans: Iterable[Span]) -> tuple[Span, ...]:
    """In order, with those that touch made one. Use it to add a later piece's moments."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start - joined[-1][1] < JOIN_SECONDS:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return tuple(joined)


def _decades(piece: VideoPiece) -> float:
    # A short last piece counts as a whole one, or its one face would pass for thousands.
    whole = max(piece.duration or 0.0, piece.end)
    pieces = whole / max(piece.end - piece.start, min(whole, PIECE_SECONDS), 1e-3)
    return min(MAX_DECADES, math.log10(max(1.0, len(piece.tracks) * pieces / FREE_TRACKS)))
