"""Vectors as bytes, and the exact scan over them.

A vector is stored as one signed byte a number, offset by 128, with a scale of its own. An integer
product rules out nearly every row; the rest are scored in floating point. Each step allows for the
worst that rounding can have done, so no face that reaches the threshold is lost.
"""

import numpy as np

from matching.lookback.index import LENGTH_TOLERANCE, Query
from matching.vision.models.byte_product import ZERO, integer_product

LARGEST = 127
# AVX2 sums two byte products in 16 bits, which larger weights would overflow.
LARGEST_WEIGHT = 63
# Rows in one product: enough to hide the call, few enough for the results to stay in the cache.
BLOCK_ROWS = 65_536
# The product is a third quicker when its columns fill a vector register.
LANES = 8
# More than single-precision arithmetic can be off by.
FLOAT_SLACK = 1e-5


def quantise(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Byte rows, and the scale of each."""
    scales = (np.abs(vectors).max(axis=1) / LARGEST).astype("<f4")
    return (np.rint(vectors / scales[:, None]) + ZERO).astype(np.uint8), scales


class Scanner:
    """One query, ready to run over any number of stretches of rows, from any thread."""

    def __init__(self, query: Query) -> None:
        self._query = query
        # The last column, the opposite of the mean, tells how far each face is from the mean.
        columns = np.vstack([query.references, -query.mean])
        self._steps = np.abs(columns).max(axis=1).clip(min=1e-9) / LARGEST_WEIGHT
        weights = np.rint(columns / self._steps[:, None])
        rounded = weights * self._steps[:, None]
        # A product can be off by what the weights lost, and by half a unit of each stored number.
        self._lost = np.linalg.norm(columns - rounded, axis=1) * (1 + LENGTH_TOLERANCE) + FLOAT_SLACK
        self._rounding = np.abs(rounded).sum(axis=1) / 2
        self._product = integer_product(np.pad(weights, [(0, -len(weights) % LANES), (0, 0)]).T)

    def scan(self, rows: np.ndarray, scales: np.ndarray) -> list[tuple[int, float]]:
        """The position and score of every row that may reach the threshold."""
        starts = range(0, len(rows), BLOCK_ROWS)
        near = np.concatenate(
            [at + self._sift(rows[at : at + BLOCK_ROWS], scales[at : at + BLOCK_ROWS]) for at in starts]
        )
        found: list[tuple[int, float]] = []
        for part in np.split(near, range(BLOCK_ROWS, len(near), BLOCK_ROWS)):
            scores, reached = self._score(rows.take(part, axis=0), scales[part])
            found += zip(part[reached].tolist(), scores[reached].tolist(), strict=True)
        return found

    def _sift(self, rows: np.ndarray, scales: np.ndarray) -> np.ndarray:
        """The rows that the integer products cannot rule out."""
        query, count = self._query, len(self._query.references)
        (products,) = self._product.run(None, {"rows": rows})
        slack = self._lost + self._rounding * scales.max()
        scaled = products.T[:count].astype(np.float32, order="C")
        scaled *= scales
        least = ((query.least_products - slack[:count]) / self._steps[:count]).astype(np.float32)
        near = np.flatnonzero((scaled >= least[:, None]).any(axis=0))

        values = products.take(near, axis=0).T[: count + 1] * scales[near] * self._steps[:, None]
        highest = (values[:count] + (slack[:count] - query.references @ query.mean)[:, None]).max(axis=0)
        squares = (1 - LENGTH_TOLERANCE) ** 2 + query.mean @ query.mean + 2 * (values[count] - slack[count])
        return near[highest >= query.threshold * np.sqrt(squares.clip(min=0))]

    def _score(self, rows: np.ndarray, scales: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        query = self._query
        centred = (rows ^ ZERO).view(np.int8).astype(np.float32)
        centred *= scales[:, None]
        centred -= query.mean
        lengths = np.sqrt(np.einsum("ij,ij->i", centred, centred)).clip(min=1e-9)
        scores = ((query.references @ centred.T).max(axis=0) / lengths).clip(-1, 1)
        # The true vector lies within `error` of the stored one, so it points at most this far away.
        error = scales * np.sqrt(rows.shape[1]) / 2
        angles = np.where(error < lengths, np.arcsin(np.minimum(error / lengths, 1)), np.pi)
        best = np.cos(np.maximum(np.arccos(scores) - angles, 0))
        # A scale of 0 is a row that a power cut left unwritten.
        return scores, (best >= query.threshold - FLOAT_SLACK) & (scales > 0)
