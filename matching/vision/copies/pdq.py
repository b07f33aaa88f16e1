"""The PDQ perceptual hash.

PDQ blurs the luma with two box filters, samples it on a 64 by 64 grid, takes 16 by 16 low
frequencies of the cosine transform and keeps one bit for each: above the median or not. All but
the last step is linear and separable, so here it is one matrix for each axis.
"""

from functools import lru_cache

import cv2
import numpy as np

HASH_BYTES = 32
TURNS = 8
# The two thresholds that ThreatExchange recommends, and that platforms therefore use.
MAX_DISTANCE = 31
MIN_QUALITY = 50

GRID = 64
FREQUENCIES = 16
# PDQ defines no hash for anything smaller.
MIN_SIDE = 5
# From here up the blur spans so many pixels that averaging them in pairs first barely shows.
HALVE_FROM = 512
# This many rows of the grid are made at once, from just the rows of the picture that they see.
BAND = 8

_COSINES = np.cos(
    np.pi / (2 * GRID) * np.outer(np.arange(1, FREQUENCIES + 1), 2 * np.arange(GRID) + 1)
).astype(np.float32)


def to_grey(picture: np.ndarray) -> np.ndarray:
    """The luma of an 8-bit BGR picture. A grey picture is returned as it is."""
    colour = picture.ndim == 3 and picture.shape[2] == 3
    if picture.dtype != np.uint8 or not picture.size or not (colour or picture.ndim == 2):
        raise ValueError(f"Expected 8-bit BGR or grey pixels, not {picture.dtype} of shape {picture.shape}.")
    return cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) if colour else picture


def exact_luma(picture: np.ndarray, grey: np.ndarray) -> np.ndarray:
    """`grey` without its rounding, which costs a small picture's hash a few bits and a large one's fewer."""
    if picture.ndim == 2 or min(grey.shape) >= HALVE_FROM:
        return grey
    return cv2.cvtColor(picture.astype(np.float32), cv2.COLOR_BGR2GRAY)


def hash_turns(grey: np.ndarray) -> tuple[bytes, int]:
    """The hashes of a picture's eight turns and flips, upright first, and its quality from 0 to 100.

    PDQ's filter sits slightly off centre, so the usual shortcut of changing signs in the transform
    is many bits off on small pictures. These are the hashes of the really turned pictures.
    """
    height, width = grey.shape
    if min(height, width) < MIN_SIDE:
        return bytes(TURNS * HASH_BYTES), 0
    step = 1
    while min(grey.shape) >= HALVE_FROM:
        rows, columns = grey.shape[0] // 2, grey.shape[1] // 2
        grey = cv2.resize(grey[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA)
        step *= 2
    bands = [weights @ grey[span].astype(np.float32, copy=False) for span, weights in _bands(height, step)]
    forward, backward = (
        np.concatenate([band[:BAND] for band in bands]),
        np.concatenate([band[BAND:] for band in bands]),
    )
    across = _axis_matrix(width, step).T
    product = np.concatenate([_COSINES @ forward, _COSINES[:, ::-1] @ backward]) @ across[:, GRID:]

    flips = product.reshape(2, FREQUENCIES, 2, FREQUENCIES).swapaxes(1, 2)
    turns = np.concatenate([flips, flips.swapaxes(2, 3)]).reshape(TURNS, -1)
    lower_medians = np.sort(turns, axis=1)[:, turns.shape[1] // 2 - 1, None]
    # The text form of a hash starts with its highest frequency.
    hashes = np.packbits((turns > lower_medians)[:, ::-1], axis=1)
    return hashes.tobytes(), _quality(forward @ across[:, :GRID])


def distance(first: bytes, second: bytes) -> int:
    """The number of bits in which two hashes differ."""
    return (int.from_bytes(first) ^ int.from_bytes(second)).bit_count()


def _quality(grid: np.ndarray) -> int:
    """PDQ's count of the gradients that reach a whole percent of the range."""
    steps = np.concatenate([np.diff(grid, axis=0).ravel(), np.diff(grid, axis=1).ravel()])
    return min(100, int((np.abs(steps) * (100 / 255)).astype(np.int32).sum()) // 90)


@lru_cache(maxsize=128)
def _axis_matrix(length: int, step: int) -> np.ndarray:
    """Maps an axis, averaged in runs of `step`, to its grid, its frequencies and its mirror's."""
    forward, mirrored = _to_grid(length, step)
    return np.concatenate([forward, _COSINES @ forward, _COSINES @ mirrored])


@lru_cache(maxsize=128)
def _bands(length: int, step: int) -> list[tuple[slice, np.ndarray]]:
    """For each band, the rows that it sees and their weights: for the grid, then the mirror's reversed."""
    forward, mirrored = _to_grid(length, step)
    bands = []
    for start in range(0, GRID, BAND):
        weights = np.concatenate([forward[start : start + BAND], mirrored[::-1][start : start + BAND]])
        seen = np.flatnonzero(weights.any(axis=0))
        span = slice(seen[0], seen[-1] + 1)
        bands.append((span, weights[:, span].copy()))
    return bands


def _to_grid(length: int, step: int) -> tuple[np.ndarray, np.ndarray]:
    window = -(-length // (2 * GRID))
    offsets = np.arange(window) - (window - 1) // 2
    positions = ((np.arange(GRID) + 0.5) * length / GRID).astype(np.intp)
    weights = np.ones(GRID)
    for _ in range(2):
        positions = positions[..., None] + offsets
        inside = (positions >= 0) & (positions < length)
        weights = weights[..., None] * inside / np.maximum(inside.sum(axis=-1, keepdims=True), 1)
    columns = length // step

    def gather(pixels: np.ndarray) -> np.ndarray:
        cells = np.clip(pixels // step, 0, columns - 1) + columns * np.arange(GRID)[:, None, None]
        summed = np.bincount(cells.ravel(), weights.ravel(), GRID * columns)
        return summed.reshape(GRID, columns).astype(np.float32)

    return gather(positions), gather(length - 1 - positions)
