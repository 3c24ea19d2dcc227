"""Expectation-maximisation: the one loop, and where it starts."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from voxgauss._checks import Float64
from voxgauss._jobs import watched
from voxgauss.gmm.frames import Frames
from voxgauss.gmm.kmeans import lloyd, seed_centroids
from voxgauss.gmm.mixture import Centroids, Mixture
from voxgauss.gmm.statistics import Order, Stats
from voxgauss.gmm.updates import Update, maximum_likelihood, split

_LLOYD_STEPS = 10
_STEPS_AFTER_SPLIT = 4


class Convergence(NamedTuple):
    """How a fit went."""

    log_likelihoods: tuple[float, ...]  # mean per frame, of the model that entered each step
    converged: bool  # whether the gain fell below `tol`
    floored: int  # variances at the floor after the last step
    revived: int  # empty components replaced, in all steps

    @property
    def steps(self) -> int:
        return len(self.log_likelihoods)


def expectation_maximisation(
    model: Mixture,
    expect: Callable[[Mixture], Stats],
    maximise: Callable[[Stats], Update],
    max_iter: int,
    tol: float,
    previous: float = -np.inf,
) -> tuple[Mixture, Convergence]:
    """Alternate the two steps until the mean log-likelihood changes by less than `tol`.

    `previous` is that of the step before, when an earlier fit goes on.
    """
    history: list[float] = []
    converged, floored, revived = False, 0, 0
    for _ in watched(range(max_iter), f"EM, {len(model.means)} components", max_iter):
        stats = expect(model)
        model, floored, replaced = maximise(stats)
        revived += replaced
        history.append(stats.log_likelihood / float(stats.counts.sum()))
        if converged := abs(history[-1] - previous) < tol and not replaced:
            break
        previous = history[-1]
    return model, Convergence(tuple(history), converged, floored, revived)


def train(
    frames: Frames, start: Mixture, floor: Float64, max_iter: int, tol: float
) -> tuple[Mixture, Convergence]:
    """Run EM with variance floors and recovery of empty components."""
    order = start.order
    return expectation_maximisation(
        start,
        lambda model: frames.stats(model, order),
        lambda stats: maximum_likelihood(stats, floor),
        max_iter,
        tol,
    )


def starting_sample(frames: Frames, components: int, rng: np.random.Generator) -> Frames:
    """Return enough frames to place the components; EM then reads them all."""
    return frames.draw(max(128 * components, 32768), rng)


def kmeans_statistics(
    sample: Frames, components: int, variance: Float64, order: Order, rng: np.random.Generator
) -> Stats:
    """Return the statistics of k-means clusters, from which an M-step makes the first model."""
    seeds = seed_centroids(sample, components, variance, rng)
    return sample.stats(lloyd(sample, seeds, _LLOYD_STEPS, 1e-4 * float(variance.mean())), order)


def grow_by_splitting(
    sample: Frames, components: int, mean: Float64, order: Order, floor: Float64
) -> Mixture:
    """Start from one Gaussian, and double the components between short runs of EM."""
    model = maximum_likelihood(sample.stats(Centroids(mean[None], True), order), floor).model
    while len(model.means) < components:
        model = split(model, components - len(model.means))
        if len(model.means) < components:
            model, _ = train(sample, model, floor, _STEPS_AFTER_SPLIT, 0)
    return model
