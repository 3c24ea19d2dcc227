"""The two steps of EM as scikit-learn takes them: `reg_covar` is added, and nothing is revived."""

import contextlib
import functools

import numpy as np

from voxgauss._checks import Float64, Floats
from voxgauss.errors import VoxgaussError
from voxgauss.gmm.frames import LocalFrames
from voxgauss.gmm.kmeans import spread
from voxgauss.gmm.mixture import Centroids, Mixture
from voxgauss.gmm.sklearn_models import MATRIX_KINDS, pooled
from voxgauss.gmm.statistics import Order, Stats
from voxgauss.gmm.updates import Update, estimate

_STARVED = 0.5  # frames
_WELL_CONDITIONED = 50.0  # subtracting scatters magnifies rounding by the square of this
COLLAPSED = (
    "Fitting the mixture model failed because some components have ill-defined empirical "
    "covariance. Use fewer components, raise reg_covar, or scale the data."
)


class CollapseError(VoxgaussError):
    """A fitted covariance that is not positive definite."""


class Steps:
    """EM on frames `x`, (n, D), whose `weights`, if any, average 1.

    `double` asks for float64 arithmetic.
    """

    def __init__(
        self, x: Floats, weights: Float64 | None, kind: str, reg_covar: float, double: bool
    ) -> None:
        self.x, self.weights, self.kind, self.double = x, weights, kind, double
        self.frames = LocalFrames([x], weights)
        self.order = Order.COVARIANCES if kind in MATRIX_KINDS else Order.VARIANCES
        self.regularised = reg_covar > 0
        self.ridge = reg_covar * (np.eye(x.shape[1]) if kind in MATRIX_KINDS else np.ones(1))
        self._phantom = 10 * float(np.finfo(x.dtype).eps)  # scikit-learn adds it to every count

    def expect(self, model: Mixture) -> Stats:
        if self.kind == "tied" and model.kernel_for(self.x).conditioning < _WELL_CONDITIONED:
            stats = self.frames.stats(model, Order.MEANS)
            if stats.counts.min() >= _STARVED:
                return self._with_shared_scatter(stats)
        stats = self.frames.stats(model, self.order)
        if stats.counts.min() < _STARVED:
            self._recount_starved(model, stats)
        return stats

    def _with_shared_scatter(self, stats: Stats) -> Stats:
        """Add second moments that are right in sum, which is all that a tied covariance needs.

        Their sum is the scatter about the overall mean less sum_k (n d d' + d f' + f d'), for each
        component's count n, first moment f and offset d from that mean.
        """
        offsets, counts = stats.origin - self._overall.origin, stats.counts[:, None]
        half = offsets.T @ (counts / 2 * offsets + stats.first)
        second = (self._overall.second[0] - half - half.T).ravel() * (counts / counts.sum())
        moments = np.hstack([stats.moments, second])
        return Stats(stats.origin, self.order, moments, stats.log_likelihood)

    @functools.cached_property
    def _overall(self) -> Stats:
        return self.frames.stats(Centroids(spread(self.frames)[0][None], True), self.order)

    def _recount_starved(self, model: Mixture, stats: Stats) -> None:
        """The kernels skip tiny posteriors, but those are all that pulls a far component in."""
        total = model.score(self.x, np.float64)[0]
        for k in np.flatnonzero(stats.counts < _STARVED):
            alone = Mixture(np.ones(1), model.means[k, None], model.covariances[k, None], True)
            density = alone.score(self.x, np.float64)[0]
            with np.errstate(under="ignore", divide="ignore"):
                shares = np.exp(density + np.log(model.weights[k]) - total)
                stats.moments[k] = self.moments(alone.means, shares)

    def moments(self, origin: Float64, shares: Float64) -> Float64:
        """Return one component's row of moments about `origin`, (1, D), given its posteriors."""
        frames = LocalFrames([self.x], shares if self.weights is None else shares * self.weights)
        row: Float64 = frames.stats(Centroids(origin, True), self.order).moments[0]
        return row

    def maximise(self, stats: Stats) -> Update:
        return Update(self.checked(self.estimate(stats)), 0, 0)

    def estimate(self, stats: Stats) -> Mixture:
        counts = stats.counts
        if counts.min() >= _STARVED:
            means, covariances = estimate(stats, counts[:, None])
        else:  # an empty component goes to the origin, with `reg_covar` as its variance
            with np.errstate(under="ignore"):
                means, covariances = estimate(stats, np.maximum(counts, 1e-300)[:, None])
                real = np.where(counts < _STARVED, counts / (counts + self._phantom), 1)
                means *= real[:, None]
                covariances *= real.reshape(-1, *[1] * (covariances.ndim - 1))
            counts = counts + self._phantom
        if covariances.ndim == 2:
            np.maximum(covariances, 0, out=covariances)  # rounding, on identical frames
        weights = counts / counts.sum()
        covariances = pooled(covariances, weights, self.kind)
        covariances += self.ridge
        return Mixture(weights, means, covariances, self.double)

    def checked(self, model: Mixture) -> Mixture:
        """Return `model` if its covariances are positive definite."""
        if model.full:
            with contextlib.suppress(VoxgaussError):
                model.kernel_for(self.x)  # which the next E-step needs anyway
                return model
        elif self.regularised or model.covariances.all():
            return model
        raise CollapseError(COLLAPSED)
