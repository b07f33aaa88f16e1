"""Recognising copies of pictures and videos, with or without a face. See docs/copies.md."""

from matching.vision.copies.fingerprints import Fingerprint, fingerprint
from matching.vision.copies.hashlist import HashList, HashMatch

__all__ = ["Fingerprint", "HashList", "HashMatch", "fingerprint"]
