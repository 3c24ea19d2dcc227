"""The mixture that an estimator's attributes describe at this moment.

Users assign `means_` and the rest, or change them in place, so the attributes are the only truth.
As in scikit-learn, scores follow `weights_`, `means_` and `precisions_cholesky_`.
"""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from voxgauss._checks import as_finite
from voxgauss.errors import VoxgaussError
from voxgauss.gmm.mixture import Mixture
from voxgauss.gmm.sklearn_models import covariances_from_roots, expanded


class Fitted(NamedTuple):
    contents: list[object]  # of the attributes that it was made from
    single: Mixture
    double: Mixture
    dtype: np.dtype[Any]

    def for_frames(self, x: NDArray[Any]) -> tuple[Mixture, type]:
        """Return the mixture and the result type for `x`: float32 only if everything is."""
        if x.itemsize == self.dtype.itemsize == 4:
            return self.single, np.float32
        return self.double, np.float64


# Kept beside the estimators, so that copies and pickles carry none of it.
_known: WeakKeyDictionary[Any, Fitted] = WeakKeyDictionary()


def fitted(estimator: Any) -> Fitted:
    """Return the estimator's mixture, laid out afresh only if an attribute has changed."""
    try:
        weights, means = np.asarray(estimator.weights_), np.asarray(estimator.means_)
        roots = np.asarray(estimator.precisions_cholesky_)
    except AttributeError:
        check_is_fitted(estimator)
        raise
    contents: list[object] = [estimator.covariance_type]
    contents += [(array.dtype, array.shape, array.tobytes()) for array in (weights, means, roots)]
    known = _known.get(estimator)
    if known is None or known.contents != contents:
        parameters = _parameters(weights, means, roots, estimator.covariance_type)
        dtype = np.result_type(weights, means, roots, np.float32)
        known = Fitted(contents, Mixture(*parameters), Mixture(*parameters, double=True), dtype)
        _known[estimator] = known
    return known


def _parameters(
    weights: NDArray[Any], means: NDArray[Any], roots: NDArray[Any], kind: str
) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    means = as_finite(means, "means_", 2).copy()
    weights = as_finite(weights, "weights_", 1).copy()
    if len(weights) != len(means) or not means.size:
        raise VoxgaussError(f"there are {len(weights)} weights_ for means_ of shape {means.shape}")
    if weights.min() < 0 or not weights.any():
        raise VoxgaussError("weights_ must not be negative, or all zero")
    roots = expanded(roots, "precisions_cholesky_", kind, *means.shape)
    if (roots if roots.ndim == 2 else roots.diagonal(axis1=1, axis2=2)).min() <= 0:
        raise VoxgaussError("precisions_cholesky_ must have a positive diagonal")
    return weights, means, covariances_from_roots(roots)
