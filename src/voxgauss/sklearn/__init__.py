"""A drop-in for `sklearn.mixture.GaussianMixture`. Needs the `sklearn` extra."""

from voxgauss.sklearn.estimator import GaussianMixture

__all__ = ["GaussianMixture"]
