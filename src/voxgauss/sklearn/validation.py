"""scikit-learn's rules for settings and samples. Its own checks take as long as a small fit."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import validate_data

from voxgauss import limits
from voxgauss._checks import Float64, Floats, as_frames, native, number, one_of, whole
from voxgauss.errors import VoxgaussError
from voxgauss.gmm.frames import as_weights
from voxgauss.gmm.parameters import require_room
from voxgauss.gmm.sklearn_models import KINDS, MATRIX_KINDS

_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
_METHODS = ("kmeans", "k-means++", "random", "random_from_data")


def check_settings(estimator: Any) -> None:
    """Check all but the start, which depends on the samples."""
    whole(estimator.n_components, "n_components", 1, limits.MAX_COMPONENTS)
    one_of(estimator.covariance_type, "covariance_type", KINDS)
    one_of(estimator.init_params, "init_params", _METHODS)
    for name in ("tol", "reg_covar"):
        number(getattr(estimator, name), name)
    for name, least in (("max_iter", 0), ("n_init", 1), ("verbose_interval", 1)):
        whole(getattr(estimator, name), name, least)
    if not isinstance(estimator.verbose, bool | np.bool_):
        whole(estimator.verbose, "verbose", 0)
    if not isinstance(estimator.warm_start, bool | np.bool_):
        raise VoxgaussError(f"warm_start must be True or False, not {estimator.warm_start!r}")
    if not isinstance(estimator.random_state, np.random.RandomState | bool | None):
        whole(estimator.random_state, "random_state, unless a RandomState,", 0, 2**32 - 1)


def check_size(estimator: Any, x: Floats) -> None:
    """Refuse a model that has more components than samples, or that would not fit in a file."""
    count = int(estimator.n_components)
    if len(x) < count:
        raise VoxgaussError(
            "Expected n_samples >= n_components "
            f"but got n_components = {count}, n_samples = {len(x)}"
        )
    require_room(count, x.shape[1], estimator.covariance_type in MATRIX_KINDS)


def checked_samples(estimator: Any, X: Any, dims: int | None = None) -> Floats:
    """Return `X` as (n, dims) floats. With no `dims` it is for fitting, and its width is noted.

    A plain array is not searched for NaN: the kernels notice it.
    """
    least = 1 if dims else 2
    plain = type(X) is np.ndarray and X.dtype in _FLOATS and X.ndim == 2 and len(X) >= least
    usual = plain and X.size and dims in (None, X.shape[1])
    if not usual or hasattr(estimator, "feature_names_in_"):
        try:
            X = validate_data(estimator, X, dtype=_FLOATS, reset=not dims, ensure_min_samples=least)
        except ValueError as error:
            raise VoxgaussError(str(error)) from None
    elif not dims:
        estimator.n_features_in_ = X.shape[1]
    return as_frames(X, dims)


def relative_weights(sample_weight: ArrayLike | None, n: int) -> Float64 | None:
    """Return the weights scaled to average 1."""
    if sample_weight is None:
        return None
    weights = native(as_weights(sample_weight, n), np.float64)
    if not weights.any():
        raise VoxgaussError("every sample_weight is zero")
    weights = weights / weights.max()
    scaled: Float64 = weights / weights.mean()
    return scaled
