"""scikit-learn's `GaussianMixture`, on voxgauss's kernels."""

import copy
import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import mixture
from sklearn.exceptions import ConvergenceWarning

from voxgauss._checks import Float64, Floats, as_frames, native
from voxgauss.gmm.mixture import Mixture
from voxgauss.gmm.model import GMM
from voxgauss.gmm.sklearn_models import pooled, store
from voxgauss.sklearn.attributes import fitted
from voxgauss.sklearn.fallback import with_fallback
from voxgauss.sklearn.runs import Run, best_run
from voxgauss.sklearn.starts import starts
from voxgauss.sklearn.steps import COLLAPSED, CollapseError, Steps
from voxgauss.sklearn.validation import (
    check_settings,
    check_size,
    checked_samples,
    relative_weights,
)


class GaussianMixture(mixture.GaussianMixture):  # type: ignore[misc]
    """`sklearn.mixture.GaussianMixture`, with its parameters, attributes and methods.

    float64 data is computed in float64. `fit` and `score` also take `sample_weight`, and `adapt`
    is new. The starts "kmeans" and "k-means++" are voxgauss's own, so a seed gives other clusters.
    """

    @with_fallback
    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Estimate the parameters by EM. A whole `sample_weight` counts as that many copies."""
        check_settings(self)
        x = native(checked_samples(self, X))
        check_size(self, x)
        weights = relative_weights(sample_weight, len(x))
        try:
            run = self._train(x, weights, double=x.itemsize == 8)
        except CollapseError:
            if x.itemsize == 8:
                raise
            run = self._train(x, weights, double=True)  # it may have been float32's rounding
        self._keep(run.model, x)
        self.converged_, self.n_iter_ = run.convergence.converged, run.convergence.steps
        self.lower_bound_ = x.dtype.type(run.lower_bound)
        self.lower_bounds_ = list(np.array(run.convergence.log_likelihoods, x.dtype))
        if self.n_iter_ and not self.converged_:
            warnings.warn(
                "Best performing initialization did not converge. Try different init parameters, "
                "or increase max_iter, tol, or check for degenerate data.",
                ConvergenceWarning,
                stacklevel=3,
            )
        return self

    @with_fallback
    def fit_predict(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> NDArray[np.intp]:
        """Fit, and return the most probable component of each sample."""
        return self.fit(X, y, sample_weight).predict(X)

    @with_fallback
    def score_samples(self, X: ArrayLike) -> Floats:
        """Return ln p(x) for each sample: (n, D) to (n,)."""
        x, model, dtype = self._prepare(X)
        return model.score(x, dtype)[0]

    def score(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return the mean of ln p(x)."""
        scores = self.score_samples(X)
        weights = relative_weights(sample_weight, len(scores))
        total = scores.sum(dtype=np.float64) if weights is None else weights @ scores
        return float(total) / len(scores)

    @with_fallback
    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return the posterior of each component: (n, D) to (n, K)."""
        x, model, dtype = self._prepare(X)
        return model.score(x, dtype, posteriors=True)[1]

    @with_fallback
    def predict(self, X: ArrayLike) -> NDArray[np.intp]:
        """Return the most probable component of each sample: (n, D) to (n,)."""
        x, model, _ = self._prepare(X)
        return model.label(x)

    def adapt(
        self,
        X: ArrayLike,
        relevance: float = 16,
        *,
        weights: bool = False,
        variances: bool = False,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Return a copy adapted to `X` by MAP, as `GMM.adapt` does: the means, unless asked."""
        x, prior, dtype = self._prepare(X)
        model = GMM.of(prior).adapt(
            x, relevance, weights=weights, variances=variances, sample_weight=sample_weight
        )
        adapted = copy.deepcopy(self)
        if variances:
            covariances = pooled(model.covariances, model.weights, self.covariance_type)
            store(adapted, Mixture(model.weights, model.means, covariances), dtype)
        else:
            adapted.weights_ = model.weights.astype(dtype)
            adapted.means_ = model.means.astype(dtype)
        return adapted

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "means_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.array_api_support = False
        return tags

    def _train(self, x: Floats, weights: Float64 | None, double: bool) -> Run:
        steps = Steps(x, weights, self.covariance_type, self.reg_covar, double)
        if not (self.warm_start and hasattr(self, "converged_")):
            return best_run(self, steps, starts(self, steps), -np.inf)
        start = fitted(self).double if double else fitted(self).single
        as_frames(x, start.means.shape[1])
        return best_run(self, steps, [start], float(self.lower_bound_))

    def _keep(self, model: Mixture, x: Floats) -> None:
        """Set the parameter arrays, and make sure that they can score `x`."""
        try:
            with np.errstate(over="raise", under="ignore"):
                store(self, model, x.dtype)
            if model.full:  # one that is nearly singular can pass one factoring and fail the next
                fitted(self).for_frames(x)[0].kernel()
        except (ValueError, FloatingPointError) as error:
            raise CollapseError(COLLAPSED) from error

    def _prepare(self, X: Any) -> tuple[Floats, Mixture, type]:
        """Return the samples, the mixture that scores them, and the type of the results."""
        known = fitted(self)
        x = checked_samples(self, X, known.single.means.shape[1])
        return x, *known.for_frames(x)
