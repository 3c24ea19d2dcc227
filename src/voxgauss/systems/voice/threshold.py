"""The global threshold of `usm`, from trials among speakers who trained nothing."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from voxgauss._checks import Float64
from voxgauss.io.archive import Arrays
from voxgauss.systems.base import System
from voxgauss.systems.recordings import Features
from voxgauss.systems.voice.decision import REJECTED


def learn_threshold(system: System[Any], speakers: Sequence[Sequence[Features]]) -> Arrays:
    """Enrol each speaker from the first half of their pieces, and test on the rest.

    Returns:
        "threshold", and the "stranger_scores" that `Verifier` starts from. Either is left out if
        gender alone rejected all the trials that it needs.
    """
    halves = [(len(pieces) + 1) // 2 for pieces in speakers]
    models = [system.enroll(own[:half]) for own, half in zip(speakers, halves, strict=True)]
    tests = [(who, x) for who, own in enumerate(speakers) for x in own[halves[who] :]]
    scores = system.score(models, [x for _, x in tests], models)
    target = np.arange(len(models))[:, None] == [who for who, _ in tests]
    learned = {}
    if (scores[target] > REJECTED).any() and (scores[~target] > REJECTED).any():
        learned["threshold"] = np.array(equal_error_threshold(scores[target], scores[~target]))

    strangers: list[float] = []
    for who, pieces in enumerate(speakers):
        others = [*models[:who], *models[who + 1 :]]  # a stranger is in nobody's family
        scores = system.score(others, pieces, others)
        strangers.extend(scores[scores > REJECTED])
    if strangers:
        learned["stranger_scores"] = np.array(strangers)
    return learned


def equal_error_threshold(targets: Float64, nontargets: Float64) -> float:
    """Return the point between two scores where misses and false accepts are nearest to equal."""
    scores = np.unique(np.concatenate([targets, nontargets]))
    scores = scores[scores > REJECTED]
    between = np.append((scores[:-1] + scores[1:]) / 2, scores[-1])
    misses = np.searchsorted(np.sort(targets), between) / len(targets)
    false_accepts = 1 - np.searchsorted(np.sort(nontargets), between) / len(nontargets)
    return float(between[np.abs(misses - false_accepts).argmin()])
