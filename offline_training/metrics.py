"""Scores for forecasts, with intervals that resample whole matches."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

BINS = 10
RESAMPLES = 1_000
_LEAST = 1e-4  # the engine publishes nothing surer


@dataclass(frozen=True)
class Estimate:
    """A mean over rows, with its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Bin:
    forecast: float
    observed: float
    count: int


def log_losses(chance: ArrayLike, happened: ArrayLike) -> NDArray[np.float64]:
    clipped = np.clip(np.asarray(chance, float), _LEAST, 1 - _LEAST)
    return np.asarray(-np.log(np.where(happened, clipped, 1 - clipped)))


def hits(chance: ArrayLike, happened: ArrayLike) -> NDArray[np.float64]:
    """1 where the likelier outcome happened, and a half for an even call."""
    lean = np.sign(np.asarray(chance, float) - 0.5)
    return np.asarray(0.5 + 0.5 * np.where(happened, lean, -lean))


def estimate(values: ArrayLike, match: NDArray[np.integer], seed: int = 0) -> Estimate | None:
    """The mean of `values`, or None of none. Rows of one match are resampled together."""
    if not len(match):
        return None
    _, group = np.unique(match, return_inverse=True)
    sums, counts = np.bincount(group, np.asarray(values, float)), np.bincount(group)
    rng = np.random.default_rng(seed)
    draws = (rng.integers(len(sums), size=len(sums)) for _ in range(RESAMPLES))
    low, high = np.percentile([sums[d].sum() / counts[d].sum() for d in draws], [2.5, 97.5])
    return Estimate(float(sums.sum() / counts.sum()), float(low), float(high))


def reliability(chance: ArrayLike, happened: ArrayLike, bins: int = BINS) -> list[Bin]:
    """Forecasts in bins of equal width, against how often the thing happened."""
    chances = np.asarray(chance, float)
    place = np.minimum((chances * bins).astype(int), bins - 1)
    counts, forecast = np.bincount(place), np.bincount(place, chances)
    observed = np.bincount(place, np.asarray(happened, float))
    return [
        Bin(float(f / n), float(o / n), int(n))
        for f, o, n in zip(forecast, observed, counts, strict=True)
        if n
    ]


def calibration_error(chance: ArrayLike, happened: ArrayLike) -> float:
    """The mean gap between forecast and frequency, over the bins of `reliability`."""
    bins = reliability(chance, happened)
    return sum(b.count * abs(b.forecast - b.observed) for b in bins) / sum(b.count for b in bins)
