"""Thresholds that let a chosen share of strangers through."""

import math

import numpy as np

from voxgauss._checks import Float64
from voxgauss.errors import VoxgaussError


def fitted_threshold(strangers: Float64, rate: float) -> float:
    """Return the score that `rate` of strangers reach, given a sample of their scores."""
    n = len(strangers)
    ordered = np.sort(strangers)
    shown = min(max(rate, 5 / n), 0.4)
    edge, middle = float(ordered[-1 - int(shown * n)]), float(ordered[n // 2])
    return math.nextafter(
        middle + (edge - middle) * _deviations(rate) / _deviations(shown), math.inf
    )


def first_threshold(background: Float64, others: Float64, rate: float) -> float:
    if len(background) < 2:
        raise VoxgaussError("calibrate first")
    return fitted_threshold(background, rate / 4)


def _deviations(rate: float) -> float:
    from statistics import NormalDist

    return -NormalDist().inv_cdf(rate)
