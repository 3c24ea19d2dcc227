"""Thresholds that let a chosen share of strangers through."""

import math

import numpy as np

from voxgauss._checks import Float64
from voxgauss.scoring.calibration import threshold_for_false_accepts

_FEWEST_IN_TAIL = 20
_MARGIN = 0.66  # with one speaker enrolled, as a share of the strangers' reach
_DOUBT_HALVED_BY = 6  # other speakers
_ENOUGH_TO_RANK = 9


def fitted_threshold(strangers: Float64, rate: float) -> float:
    """Return the score that `rate` of strangers reach, given a sample of their scores.

    A rate too small for the sample to show is found on an exponential tail through its highest.
    """
    n = len(strangers)
    tail = max(min(_FEWEST_IN_TAIL, n // 4), n // 200, 1)
    if rate >= tail / n:
        return threshold_for_false_accepts(strangers, rate)
    highest = np.partition(strangers, n - tail - 1)[-tail - 1 :].astype(np.float64)
    edge, excess = float(highest[0]), float(highest[1:].mean() - highest[0])
    return math.nextafter(edge + excess * math.log(tail / n / rate), math.inf)


def first_threshold(background: Float64, others: Float64, rate: float) -> float:
    """Return a threshold for a microphone that nobody has calibrated.

    People who share a microphone unlike the background's all sound alike. The recording's scores
    on the other enrolled speakers show by how much, so the threshold follows their upper half.
    The fewer they are, the less they show, and the wider a margin is added. The constants
    were chosen on speakers whose corpus was left out of the background.

    Args:
        background: strangers' scores in the background corpus.
        others: this recording's scores on the speakers who are not claimed.
    """
    ordered, n = np.sort(background), len(background)
    median, upper_quartile, top = (float(ordered[n * percent // 100]) for percent in (50, 75, 99))
    reach = top - median
    heard = np.sort(others[others > ordered[0] - 10 * reach])  # not those rejected by rule
    doubt = _DOUBT_HALVED_BY / (_DOUBT_HALVED_BY + len(heard))
    margin = _MARGIN * reach * doubt
    if len(heard):
        shift = max(float(heard[len(heard) // 2 :].mean()) - upper_quartile, 0)
        margin += shift * (0.5 + doubt) * len(heard) / (len(heard) + 0.5)
    if len(heard) >= _ENOUGH_TO_RANK:
        # Whatever the microphone, 2 strangers in len(heard) + 1 beat the second best of the others.
        margin = max(margin, float(heard[-2] - ordered[n - 1 - 2 * n // (len(heard) + 1)]))
    return fitted_threshold(background, rate) + margin
