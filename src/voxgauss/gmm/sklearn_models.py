"""A mixture as scikit-learn's fitted attributes, and back.

scikit-learn has four covariance types and the kernels two: "tied" is a full matrix repeated for
each component, and "spherical" a variance repeated for each feature.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from voxgauss._checks import Float64, as_finite, one_of
from voxgauss.errors import VoxgaussError
from voxgauss.gmm.mixture import Mixture

KINDS = ("full", "tied", "diag", "spherical")
MATRIX_KINDS = ("full", "tied")


def expanded(values: ArrayLike, name: str, kind: str, components: int, dims: int) -> Float64:
    """Return covariances or precisions of any type as (K, D) or (K, D, D)."""
    full = one_of(kind, "covariance_type", KINDS) in MATRIX_KINDS
    target = (components, dims, dims) if full else (components, dims)
    shape = {"tied": target[1:], "spherical": target[:1]}.get(kind, target)
    array = as_finite(values, name)
    if array.shape != shape:
        raise VoxgaussError(f"{name} must have shape {shape} for {kind!r}, not {array.shape}")
    return np.broadcast_to(array[:, None] if kind == "spherical" else array, target).copy()


def pooled(covariances: Float64, weights: Float64, kind: str) -> Float64:
    """Return the nearest covariances of a type, in the same shape."""
    if kind == "tied":
        shared = np.einsum("k,kij->ij", weights, covariances)  # BLAS would leave threads spinning
        return np.repeat(shared[None], len(weights), axis=0)
    if kind == "spherical":
        return np.repeat(covariances.mean(axis=1)[:, None], covariances.shape[1], axis=1)
    return covariances


def covariances_from_roots(roots: Float64) -> Float64:
    """Return the covariances whose precisions are R R', for (K, D) or (K, D, D) roots R."""
    if roots.ndim == 2:
        return 1 / (roots * roots)
    inverse = np.linalg.inv(roots)
    covariances: Float64 = inverse.mT @ inverse
    return covariances


def store(estimator: Any, model: Mixture, dtype: DTypeLike) -> None:
    """Set the five parameter arrays of `estimator`, in the shapes of its covariance type."""
    kind, covariances = estimator.covariance_type, model.covariances
    if kind in ("tied", "spherical"):
        covariances = covariances[0] if kind == "tied" else covariances[:, 0]
    if model.full:
        roots = np.linalg.inv(np.linalg.cholesky(covariances).mT)
        precisions = roots @ roots.mT
    else:
        precisions = 1 / covariances
        roots = np.sqrt(precisions)
    estimator.weights_ = model.weights.astype(dtype)
    estimator.means_ = model.means.astype(dtype)
    estimator.covariances_ = covariances.astype(dtype)
    estimator.precisions_ = precisions.astype(dtype)
    estimator.precisions_cholesky_ = roots.astype(dtype)


def to_sklearn(model: Mixture) -> Any:
    """Return a fitted `sklearn.mixture.GaussianMixture`, which `warm_start` can train further."""
    from sklearn.mixture import GaussianMixture

    estimator = GaussianMixture(len(model.means), covariance_type="full" if model.full else "diag")
    # Its `sample` refuses weights that sum to 1 only within float32's rounding, as Kaldi's do.
    shares = model.weights / model.weights.sum()
    store(estimator, Mixture(shares, model.means, model.covariances), np.float64)
    estimator.n_features_in_ = model.means.shape[1]
    estimator.converged_, estimator.n_iter_ = True, 0
    estimator.lower_bound_, estimator.lower_bounds_ = -np.inf, []
    return estimator


def parameters_of(estimator: Any) -> tuple[ArrayLike, Float64, Float64]:
    """Return the weights, means and covariances of a fitted estimator, as `GMM` takes them."""
    try:
        weights, covariances = estimator.weights_, estimator.covariances_
        means, kind = as_finite(estimator.means_, "means_", 2), estimator.covariance_type
    except AttributeError as error:
        raise VoxgaussError(f"expected a fitted GaussianMixture, but {error}") from error
    return weights, means, expanded(covariances, "covariances_", kind, *means.shape)
