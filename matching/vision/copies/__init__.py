"""Recognising copies of pictures and videos, with or without a face. See docs/copies.md."""

from matching.vision.copies.fingerprints import Fingerprint, fingerprint
from matching.vision.copies.hashlist import HashList, HashMatch
from matching.vision.copies.keypoint_index import KeypointIndex, KeypointMatch
from matching.vision.copies.keypoints import Keypoints, describe

__all__ = [
    "Fingerprint",
    "HashList",
    "HashMatch",
    "KeypointIndex",
    "KeypointMatch",
    "Keypoints",
    "describe",
    "fingerprint",
]
