"""The model that EM starts from: `init_params`, and the parameters that the user gave."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from voxgauss._checks import Float64, as_finite
from voxgauss.errors import VoxgaussError, blaming
from voxgauss.gmm.kmeans import lloyd, seed_centroids, spread
from voxgauss.gmm.mixture import Centroids, Mixture
from voxgauss.gmm.parameters import checked_weights
from voxgauss.gmm.sklearn_models import covariances_from_roots, expanded
from voxgauss.gmm.statistics import Stats
from voxgauss.gmm.training import starting_sample
from voxgauss.sklearn.steps import Steps

_LLOYD_STEPS = 10  # on speech, EM ends no better after more


def starts(estimator: Any, steps: Steps) -> Iterator[Mixture]:
    """Yield a start for each of `n_init` runs; one, if the user gave all of it."""
    count, method = int(estimator.n_components), estimator.init_params
    weights, means, covariances = _given(estimator, count, steps.frames.dims)
    if weights is not None and means is not None and covariances is not None:
        yield Mixture(weights, means, covariances, steps.double)
        return
    state = _random_state(estimator.random_state, ours=method.startswith("k"))
    for _ in range(int(estimator.n_init)):
        drawn = _drawn(method, count, steps, state)
        start = Mixture(
            drawn.weights if weights is None else weights,
            drawn.means if means is None else means,
            drawn.covariances if covariances is None else covariances,
            steps.double,
        )
        yield steps.checked(start)


def _random_state(seed: Any, ours: bool) -> Any:
    """A `Generator` for our own methods, which is ten times quicker to seed, or a `RandomState`."""
    if not isinstance(seed, np.random.RandomState | None):
        return np.random.default_rng(int(seed)) if ours else np.random.RandomState(int(seed))
    state = check_random_state(seed)
    return np.random.default_rng(state.randint(2**32, size=4, dtype=np.uint32)) if ours else state


def _given(estimator: Any, count: int, dims: int) -> tuple[Float64 | None, ...]:
    weights = means = covariances = None
    if estimator.weights_init is not None:
        with blaming("weights_init"):
            weights = checked_weights(estimator.weights_init, count)
    if estimator.means_init is not None:
        means = as_finite(estimator.means_init, "means_init")
        if means.shape != (count, dims):
            raise VoxgaussError(f"means_init must have shape {(count, dims)}, not {means.shape}")
    if estimator.precisions_init is not None:
        kind = estimator.covariance_type
        precisions = expanded(estimator.precisions_init, "precisions_init", kind, count, dims)
        covariances = covariances_from_roots(_roots(precisions))
    return weights, means, covariances


def _roots(precisions: Float64) -> Float64:
    if precisions.ndim == 2:
        if precisions.min() <= 0:
            raise VoxgaussError("precisions_init must be positive")
        return np.sqrt(precisions)
    try:
        roots = np.linalg.cholesky(precisions).astype(np.float64, copy=False)
    except np.linalg.LinAlgError:
        raise VoxgaussError("precisions_init must be positive-definite") from None
    scale = np.sqrt(precisions.diagonal(axis1=1, axis2=2))
    if (np.abs(precisions - precisions.mT) > 1e-4 * scale[:, :, None] * scale[:, None]).any():
        raise VoxgaussError("precisions_init must be symmetric")
    return roots


def _drawn(method: str, count: int, steps: Steps, state: Any) -> Mixture:
    """The two random methods draw what scikit-learn draws, so a seed gives its start."""
    if method == "random":
        return steps.estimate(_random_shares(count, steps, state))
    if method == "random_from_data":
        chances = None if steps.weights is None else steps.weights / steps.weights.sum()
        chosen = state.choice(steps.frames.n, count, replace=False, p=chances)
        return _at_points(steps.x[chosen].astype(np.float64), steps)
    sample = starting_sample(steps.frames, count, state)
    variance = spread(sample)[1]
    seeds = seed_centroids(sample, count, variance, state)
    if method == "k-means++":
        return _at_points(seeds.means, steps)
    means, double, _ = lloyd(sample, seeds, _LLOYD_STEPS, 1e-4 * float(variance.mean()))
    clusters = steps.frames.stats(Centroids(means, double or steps.double), steps.order)
    if (found := np.count_nonzero(clusters.counts)) < count:
        message = f"k-means found {found} distinct clusters, not {count}; X may hold duplicate rows"
        warnings.warn(message, ConvergenceWarning, stacklevel=1)
    return steps.estimate(clusters)


def _random_shares(count: int, steps: Steps, state: np.random.RandomState) -> Stats:
    shares = state.uniform(size=(steps.frames.n, count))
    shares /= shares.sum(axis=1, keepdims=True)
    mean = spread(steps.frames)[0][None]
    moments = np.array([steps.moments(mean, column) for column in shares.T])
    return Stats(mean.repeat(count, axis=0), steps.order, moments)


def _at_points(points: Float64, steps: Steps) -> Mixture:
    """Each component holds one frame of the n, so its variance is `reg_covar`.

    That goes for "tied" too, where scikit-learn takes the uncentred scatter of all the frames.
    """
    count, dims = points.shape
    moments = np.zeros((count, steps.order.row_length(dims)))
    moments[:, 0] = 1
    model = steps.estimate(Stats(points, steps.order, moments))
    return Mixture(np.full(count, 1 / steps.frames.n), model.means, model.covariances)
