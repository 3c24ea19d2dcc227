"""Djellali and Laskri's algorithms and equations, one speaker and one trial at a time."""

import itertools

import numpy as np
from scipy import special, stats


def log_densities(ubm, means, x):
    """ln w_k N(x_t; means_k, variances_k), (frames, components)."""
    terms = stats.norm.logpdf(np.float64(x)[:, None], means, np.sqrt(ubm.covariances))
    return np.log(ubm.weights) + terms.sum(axis=2)


def log_likelihood(ubm, x, means=None):
    """The mean over frames."""
    return special.logsumexp(log_densities(ubm, ubm.means if means is None else means, x), 1).mean()


def adapted_means(ubm, x, prior=None, relevance=16):
    """Equations 1 and 2."""
    shares = special.softmax(log_densities(ubm, ubm.means, x), axis=1)
    n = shares.sum(axis=0)[:, None]
    alpha = n / (n + relevance)
    prior = ubm.means if prior is None else prior
    return alpha * (shares.T @ x) / (n + 1e-300) + (1 - alpha) * prior


def two_means(one, other):
    """Algorithm 2 for two speakers: the best two clusters that take a centroid from each.

    Returns:
        the sum of squares within the clusters, and their centres.
    """
    outcomes = []
    for order in itertools.permutations(other):
        clusters = np.stack([one, order], axis=1)
        centres = clusters.mean(axis=1)
        outcomes.append((((clusters - centres[:, None]) ** 2).sum(), centres))
    return min(outcomes, key=lambda outcome: outcome[0])


def founded_families(centroids, size=2):
    """Return {speaker: the set of them and their size - 1 nearest}."""
    families = {}
    for who, own in centroids.items():
        costs = {other: two_means(own, centroids[other])[0] for other in centroids if other != who}
        families[who] = frozenset([who, *sorted(costs, key=costs.get)[: size - 1]])
    return families


def distortion(centres, vectors):
    return sum(min(((vector - centre) ** 2).sum() for centre in centres) for vector in vectors)
