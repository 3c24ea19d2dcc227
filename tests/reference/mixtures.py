"""Gaussian mixtures in float64, straight from their equations."""

import numpy as np
from scipy.special import logsumexp, softmax

import voxgauss as vg


def random_model(components, dims, full=False, seed=0, spread=1.0):
    rng = np.random.default_rng(seed)
    covariances = rng.uniform(0.3, 1.5, (components, dims))
    if full:
        roots = rng.normal(size=(components, dims, dims)) / np.sqrt(dims)
        covariances = roots @ roots.transpose(0, 2, 1) + covariances[:, :, None] * np.eye(dims)
    means = rng.normal(0, spread, (components, dims))
    return vg.GMM(rng.dirichlet(np.full(components, 5)), means, covariances)


def log_densities(gmm, x):
    """ln(w_k N(x | k)), (n, K)."""
    columns = []
    for weight, mean, covariance in zip(gmm.weights, gmm.means, gmm.covariances, strict=True):
        gap = np.asarray(x, np.float64) - mean
        if covariance.ndim == 1:
            distance, log_det = (gap**2 / covariance).sum(axis=1), np.log(covariance).sum()
        else:
            distance = (gap * np.linalg.solve(covariance, gap.T).T).sum(axis=1)
            log_det = np.linalg.slogdet(covariance)[1]
        columns.append(np.log(weight) - (distance + log_det + len(mean) * np.log(2 * np.pi)) / 2)
    return np.transpose(columns)


def log_likelihood(gmm, x):
    return logsumexp(log_densities(gmm, x), axis=1)


def posteriors(gmm, x):
    return softmax(log_densities(gmm, x), axis=1)


def moments(gmm, x, weights=1.0):
    """Counts, and first and second moments about each component's mean."""
    shares = (posteriors(gmm, x).T * weights)[:, :, None]
    gaps = np.asarray(x, np.float64) - gmm.means[:, None]
    weighted = shares * gaps
    full = gmm.covariances.ndim == 3
    second = weighted.transpose(0, 2, 1) @ gaps if full else (weighted * gaps).sum(axis=1)
    return shares.sum(axis=(1, 2)), weighted.sum(axis=1), second


def llr(ubm, speaker, x, top=None):
    world, own = log_densities(ubm, x), log_densities(speaker, x)
    if top:
        best = np.argsort(-world, axis=1)[:, :top]
        world, own = np.take_along_axis(world, best, 1), np.take_along_axis(own, best, 1)
    return np.mean(logsumexp(own, axis=1) - logsumexp(world, axis=1))
