"""Expectation-maximisation: the one loop, and where it starts."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from voxgauss._checks import Float64
from voxgauss._jobs import watched
from voxgauss._native import kernels
from voxgauss.gmm.frames import Frames, LocalFrames
from voxgauss.gmm.kmeans import lloyd, seed_centroids
from voxgauss.gmm.mixture import WORST_CONDITIONING, Centroids, Mixture
from voxgauss.gmm.statistics import Order, Stats
from voxgauss.gmm.updates import EMPTY_FRAMES, Update, estimate, maximum_likelihood, split

_FINEST_UNIT = 1e-3  # of a feature's variance; float32 could not rank by a finer one
_TERMS_AT_ONCE = 2**31  # a few tenths of a second, so that Ctrl-C is heard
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
    start, head = _head_start(frames, start, floor, max_iter, tol)
    if head.converged or head.steps == max_iter:
        return start, head
    order = start.order
    model, rest = expectation_maximisation(
        start,
        lambda model: frames.stats(model, order),
        lambda stats: maximum_likelihood(stats, floor),
        max_iter - head.steps,
        tol,
        head.log_likelihoods[-1] if head.steps else -np.inf,
    )
    return model, rest._replace(log_likelihoods=head.log_likelihoods + rest.log_likelihoods)


def _head_start(
    frames: Frames, start: Mixture, floor: Float64, max_iter: int, tol: float
) -> tuple[Mixture, Convergence]:
    """Let the kernel take the plain steps of a small diagonal fit, in one release of the GIL."""
    if start.full or not isinstance(frames, LocalFrames) or frames.n > start.frames_per_job:
        return start, Convergence((), False, 0, 0)
    everything = slice(0, frames.n)
    x, weights = frames.read(everything), frames.read_weights(everything)
    if weights is not None:
        weights = weights / weights.max()
    history = np.empty(min(max_iter, _TERMS_AT_ONCE // (x.size * len(start.means) + 2**20)))
    arrays = start.weights.copy(), start.means.copy(), start.covariances.copy()
    steps, floored = kernels().mixtures.diagonal_steps(
        x, weights, *arrays, floor, EMPTY_FRAMES / len(x), WORST_CONDITIONING, tol, history
    )
    record = history[:steps].tolist()
    converged = steps > 1 and abs(record[-1] - record[-2]) < tol
    return Mixture(*arrays), Convergence(tuple(record), converged, floored, 0)


def starting_sample(frames: Frames, components: int, rng: np.random.Generator) -> Frames:
    """Return enough frames to place the components; EM then reads them all."""
    return frames.draw(max(128 * components, 32768), rng)


def kmeans_statistics(
    sample: Frames, components: int, variance: Float64, order: Order, rng: np.random.Generator
) -> Stats:
    """Return the statistics of k-means clusters, from which an M-step makes the first model.

    Each feature counts in units of its spread about the seeds. Otherwise the widest features
    decide alone, and EM ends lower.
    """
    seeds = seed_centroids(sample, components, variance, rng)
    around = sample.stats(seeds, Order.VARIANCES)
    means, variances = estimate(around, np.maximum(around.moments[:, :1], 1e-300))
    within = around.counts @ variances / around.counts.sum()
    units = np.where(variance > 0, np.maximum(within, _FINEST_UNIT * variance), 1)
    start = Centroids(means, seeds.double, units[None])
    steps = max(5, components.bit_length())  # more clusters take longer to settle
    return sample.stats(lloyd(sample, start, steps, 1e-4 * float(variance.mean())), order)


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
