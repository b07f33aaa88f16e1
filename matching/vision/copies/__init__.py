"""Recognising copies of pictures and videos, with or without a face. See docs/programmer/matching.md."""

from matching.vision.copies.exchange import HashFile, InvalidHashFile, read_hashes, write_pdq, write_vpdq
from matching.vision.copies.fingerprints import Fingerprint, fingerprint
from matching.vision.copies.hashlist import HashList, HashMatch
from matching.vision.copies.keypoint_index import KeypointIndex, KeypointMatch
from matching.vision.copies.keypoints import Keypoints, describe
from matching.vision.copies.videos import Frame, VideoList, VideoMatch, frames_from_bytes, frames_to_bytes

__all__ = [
    "Fingerprint",
    "Frame",
    "HashFile",
    "HashList",
    "HashMatch",
    "InvalidHashFile",
    "KeypointIndex",
    "KeypointMatch",
    "Keypoints",
    "VideoList",
    "VideoMatch",
    "describe",
    "fingerprint",
    "frames_from_bytes",
    "frames_to_bytes",
    "read_hashes",
    "write_pdq",
    "write_vpdq",
]
