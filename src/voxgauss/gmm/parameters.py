"""What makes weights, means and covariances a valid mixture."""

import numpy as np
from numpy.typing import ArrayLike

from voxgauss import limits
from voxgauss._checks import Float64, as_finite, whole
from voxgauss.errors import VoxgaussError
from voxgauss.gmm.mixture import Mixture


def checked_mixture(weights: ArrayLike, means: ArrayLike, covariances: ArrayLike) -> Mixture:
    """Return a mixture that holds its own copy of the parameters."""
    centres = as_finite(means, "means", 2).copy()
    components, dims = centres.shape
    whole(components, "the number of components", 1, limits.MAX_COMPONENTS)
    whole(dims, "the number of dimensions", 1, limits.MAX_DIMENSIONS)
    spreads = as_finite(covariances, "covariances").copy()
    if spreads.shape not in ((components, dims), (components, dims, dims)):
        raise VoxgaussError(
            f"covariances must have shape {(components, dims)} or {(components, dims, dims)} "
            f"to match the means, not {spreads.shape}"
        )
    mixture = Mixture(checked_weights(weights, components), centres, spreads)
    if not mixture.variances.min() >= 1e-300:
        raise VoxgaussError(f"variances must be positive, but one is {mixture.variances.min():g}")
    if mixture.full:
        sigma = np.sqrt(mixture.variances)
        asymmetry = np.abs(spreads - spreads.transpose(0, 2, 1))
        if (asymmetry > 1e-4 * sigma[:, :, None] * sigma[:, None, :]).any():
            raise VoxgaussError("a covariance matrix is not symmetric")
        mixture.kernel(double=True)  # refuses one that is not positive definite
    return mixture


def checked_weights(weights: ArrayLike, count: int) -> Float64:
    """Return a copy of `count` shares that sum to 1, within what float32 files can hold."""
    shares = as_finite(weights, "weights", 1).copy()
    if len(shares) != count:
        raise VoxgaussError(f"there are {len(shares)} weights for {count} components")
    if shares.min() < 0:
        raise VoxgaussError("weights must not be negative")
    if abs(shares.sum() - 1) > 1e-4:
        raise VoxgaussError(f"weights must sum to 1, but sum to {shares.sum():g}")
    return shares


def require_room(components: int, dims: int, full: bool) -> None:
    """Refuse a model too large to save, before any time is spent on it."""
    size = 8 * components * dims * (1 + (dims if full else 1))
    if size > limits.MAX_MODEL_BYTES:
        raise VoxgaussError(
            f"{components} components of {dims} dimensions need {size >> 20} MiB; "
            f"the limit for a model is {limits.MAX_MODEL_BYTES >> 20} MiB"
        )
