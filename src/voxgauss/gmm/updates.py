"""New parameters from statistics: maximum likelihood and maximum a posteriori. Pure functions."""

from typing import NamedTuple

import numpy as np

from voxgauss._checks import Float64, number
from voxgauss._native import kernels
from voxgauss.errors import VoxgaussError
from voxgauss.gmm.mixture import Mixture
from voxgauss.gmm.statistics import Stats

VARIANCE_FLOOR = 1e-4
EMPTY_FRAMES = 0.01  # a component that holds less than this share of one frame is empty
_SPLIT_SIGMAS = 0.2


class Update(NamedTuple):
    model: Mixture
    floored: int  # variances, or eigenvalues, raised to the floor
    revived: int  # empty components replaced


def floor_for(variance: Float64, variance_floor: float, min_variance: float) -> Float64:
    """Return the least variance of each feature, (D,), which is never 0."""
    relative = max(number(variance_floor, "variance_floor"), 1e-12)
    if not variance.all():  # a constant feature borrows the others' scale
        variance = np.where(variance > 0, variance, variance.mean() or 1.0)
    floor: Float64 = np.maximum(
        relative * variance, max(number(min_variance, "min_variance"), 1e-300)
    )
    return floor


def data_variance(stats: Stats) -> Float64:
    """Return the variance of each feature over all the frames behind `stats`."""
    counts, first, second = stats.counts, stats.first, stats.second
    if second.ndim == 3:
        second = second.diagonal(axis1=1, axis2=2)
    total = counts.sum()
    means = stats.origin - counts @ stats.origin / total
    mean = first.sum(axis=0) / total
    square = (second + 2 * means * first).sum(axis=0) / total + counts @ means**2 / total
    variance = square - mean**2
    return np.where(variance > 1e-6 * second.sum(axis=0) / total, variance, 0)  # else rounding


def estimate(stats: Stats, counts: Float64) -> tuple[Float64, Float64]:
    """Return each component's mean and covariance, given its count, (K, 1), made positive."""
    means, covariances = stats.origin.copy(), np.empty(stats.second.shape)
    rows = covariances.reshape(len(means), -1)
    kernels().mixtures.estimate(stats.moments, counts, stats.order, means, rows)
    return means, covariances


def maximum_likelihood(stats: Stats, floor: Float64) -> Update:
    """The M-step: w = n / sum n, mean = E[x], covariance = E[(x - mean)(x - mean)'], floored.

    An empty component takes over half of a heavy one.
    """
    counts = stats.counts
    total = counts.sum()
    least = EMPTY_FRAMES * total / stats.n_frames
    any_empty = counts.min() < least
    means, covariances = estimate(
        stats, (np.maximum(counts, least) if any_empty else counts)[:, None]
    )
    covariances, floored = apply_floor(covariances, floor)
    if not any_empty:
        return Update(Mixture(counts / total, means, covariances), floored, 0)
    kept = counts >= least
    model = Mixture(counts[kept] / counts[kept].sum(), means[kept], covariances[kept])
    while len(model.means) < len(counts):
        model = split(model, len(counts) - len(model.means))
    # The survivors keep their places.
    places = np.argsort(np.argsort(~kept, kind="stable"))
    model = Mixture(model.weights[places], model.means[places], model.covariances[places])
    return Update(model, floored, int(np.count_nonzero(~kept)))


def apply_floor(covariances: Float64, floor: Float64) -> tuple[Float64, int]:
    """Return the nearest covariances that exceed diag(floor), and how many values were raised."""
    if covariances.ndim == 2:
        floored = int(np.count_nonzero(covariances < floor))
        return np.maximum(covariances, floor) if floored else covariances, floored
    low = ~np.array(kernels().mixtures.exceed(covariances, floor))  # cheaper than eigenvalues
    if not low.any():
        return covariances, 0
    scale = np.outer(np.sqrt(floor), np.sqrt(floor))
    values, vectors = np.linalg.eigh(covariances[low] / scale)
    lift = np.maximum(np.maximum(1, 1e-13 * values[:, -1:]) - values, 0)
    added = (vectors * lift[:, None]) @ vectors.mT * scale
    raised = covariances.copy()
    raised[low] += (added + added.mT) / 2
    return raised, int(np.count_nonzero(lift))


def split(model: Mixture, count: int) -> Mixture:
    """Split the `count` heaviest components, or all, in two; the new halves come last."""
    heaviest = np.argsort(-model.weights, kind="stable")[:count]
    if model.full:
        values, vectors = np.linalg.eigh(model.covariances[heaviest])
        step = vectors[:, :, -1] * np.sqrt(values[:, -1:])
    else:
        step = np.sqrt(model.covariances[heaviest])
    weights, means = model.weights.copy(), model.means.copy()
    weights[heaviest] /= 2
    means[heaviest] -= _SPLIT_SIGMAS * step
    return Mixture(
        np.concatenate([weights, weights[heaviest]]),
        np.concatenate([means, means[heaviest] + 2 * _SPLIT_SIGMAS * step]),
        np.concatenate([model.covariances, model.covariances[heaviest]]),
    )


def maximum_a_posteriori(
    prior: Mixture, stats: Stats, relevance: float, weights: bool = False, variances: bool = False
) -> Mixture:
    """Reynolds' adaptation. With a = n / (n + relevance) for a component that holds n frames:

    mean = a E[x] + (1 - a) prior mean
    variance = a E[x^2] + (1 - a) (prior variance + prior mean^2) - mean^2
    weight = a n / sum n + (1 - a) prior weight, rescaled to sum to 1
    """
    stats.require_origin(prior.means)
    counts = stats.counts
    inertia = max(number(relevance, "relevance"), 1e-30)
    pooled = (counts + inertia)[:, None]
    if not variances:
        means, covariances = prior.means + stats.first / pooled, prior.covariances
    else:
        if stats.order != prior.order:
            raise VoxgaussError("adapting variances needs statistics with second moments")
        means, covariances = estimate(stats, pooled)
        kept = (inertia / pooled).reshape(-1, *[1] * (covariances.ndim - 1))
        floor = VARIANCE_FLOOR * prior.variances.min(axis=0)
        covariances, _ = apply_floor(covariances + kept * prior.covariances, floor)
    shares = prior.weights
    if weights and counts.any():
        shares = shares + counts / pooled[:, 0] * (counts / counts.sum() - shares)
        shares /= shares.sum()
    return Mixture(shares, means, covariances, prior.double)
