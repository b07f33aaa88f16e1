"""Whether a face is good enough to keep, or to enrol."""

import cv2
import numpy as np

USABLE_SIZE = 32
USABLE_SCORE = 0.8
USABLE_SHARPNESS = 0.05


def sharpness(aligned: np.ndarray) -> float:
    """Fine detail over coarse detail in the middle of an aligned face, so lighting does not count."""
    grey = cv2.cvtColor(aligned, cv2.COLOR_BGR2GRAY).astype(np.float32)
    soft, softer, softest = (cv2.GaussianBlur(grey, (0, 0), sigma)[36:104, 26:86] for sigma in (0.8, 1.6, 6))
    return float((soft - softer).std() / ((softer - softest).std() + 1e-3))


def is_usable(size: float, score: float, aligned: np.ndarray) -> bool:
    return size >= USABLE_SIZE and score >= USABLE_SCORE and sharpness(aligned) >= USABLE_SHARPNESS
