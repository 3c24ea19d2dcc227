"""k-means: greedy k-means++ seeding, then Lloyd's algorithm."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxgauss import limits
from voxgauss._checks import Float64, as_finite, as_frames, number, whole
from voxgauss._native import kernels
from voxgauss._threads import for_spans, spans
from voxgauss.errors import VoxgaussError
from voxgauss.gmm.frames import Frames, LocalFrames, as_local
from voxgauss.gmm.mixture import Centroids
from voxgauss.gmm.statistics import Order

_SEEDING_TERMS = 2**25
# float32 ranks centroids by c . x, so it needs their spread within this factor of the clusters'.
_WIDEST_SPREAD = 1e3


def kmeans(
    data: Any,
    n_clusters: int,
    seed: int | None = 0,
    *,
    max_iter: int = 300,
    tol: float = 1e-4,
    init: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
) -> tuple[Float64, NDArray[np.intp]]:
    """Return centroids, (n_clusters, D), and each frame's nearest one, (n,).

    Args:
        data: (n, D); or a .npy file, or a list of arrays or files.
        tol: stop when the centroids' squared movement falls to tol x the mean variance.
        init: starting centroids, in place of k-means++. One that attracts no frame stays put.
    """
    frames = as_local(data, sample_weight)
    count = checked_count(n_clusters, frames, "clusters")
    variance = spread(frames)[1]
    if init is None:
        start = seed_centroids(frames, count, variance, as_generator(seed))
    else:
        means = as_finite(as_frames(init, frames.dims), "init")
        if len(means) != count:
            raise VoxgaussError(f"init has {len(means)} centroids, but n_clusters is {count}")
        start = Centroids(means, _too_crowded(means, variance))
    settled = number(tol, "tol") * variance.mean()
    centroids = lloyd(frames, start, whole(max_iter, "max_iter", 0), settled)
    return centroids.means.copy(), assign(frames, centroids)


def checked_count(count: int, frames: Frames, what: str) -> int:
    count = whole(count, f"the number of {what}", 1, limits.MAX_COMPONENTS)
    if frames.n < count:
        raise VoxgaussError(f"{frames.n} frames are too few for {count} {what}")
    return count


def as_generator(seed: int | np.random.Generator | None) -> np.random.Generator:
    if seed is None or isinstance(seed, np.random.Generator):
        return np.random.default_rng(seed)
    return np.random.default_rng(whole(seed, "seed", 0, 2**128))


def spread(frames: Frames) -> tuple[Float64, Float64]:
    """Return the mean and variance of each feature, in one float64 pass."""
    local = frames if isinstance(frames, LocalFrames) else frames.take(np.zeros(1, np.intp))
    origin = local.read(slice(0, 1)).astype(np.float64)
    stats = frames.stats(Centroids(origin, double=True), Order.VARIANCES)
    if not stats.counts[0] > 0:
        raise VoxgaussError("every sample_weight is zero")
    if not stats.second.max() < 1e300:
        raise VoxgaussError("the features are too large: their squares overflow")
    shift = stats.first[0] / stats.counts[0]
    return origin[0] + shift, np.maximum(stats.second[0] / stats.counts[0] - shift**2, 0)


def seed_centroids(
    frames: Frames, count: int, variance: Float64, rng: np.random.Generator
) -> Centroids:
    """Choose starting centroids among the frames, or among a sample if there are many."""
    affordable = min(_SEEDING_TERMS // (count * frames.dims), 65536)
    sample = frames.draw(max(16 * count, affordable), rng)
    everything = slice(0, sample.n)
    x, weights = sample.read(everything), sample.read_weights(everything)
    if weights is not None:
        weights = weights / (weights.max() or 1)
    total = float(variance.sum())
    double = not 1e-20 < total < 1e20
    module = kernels().mixtures_double if double else kernels().mixtures
    seeding = module.Seeding(Centroids(x[:1].astype(np.float64), double).kernel(), x, weights)
    uniforms = rng.random((count, module.SEED_CANDIDATES))
    seeds = np.empty(count, np.intp)
    for rounds in spans(count, max(1, _SEEDING_TERMS // x.size)):
        seeding.choose(uniforms[rounds], seeds[rounds])
    within = seeding.potential / (sample.n if weights is None else weights.sum() or 1)
    return Centroids(x[seeds].astype(np.float64), double or total > _WIDEST_SPREAD * within)


def lloyd(frames: Frames, centroids: Centroids, max_iter: int, settled: float) -> Centroids:
    """Move each centroid to the mean of its frames, until their squared movement is `settled`."""
    for _ in range(max_iter):
        stats = frames.stats(centroids, Order.MEANS)
        shift = stats.first / np.maximum(stats.moments[:, :1], 1e-300)
        centroids = Centroids(centroids.means + shift, *centroids[1:])
        if np.vdot(shift, shift) <= settled:
            break
    return centroids


def assign(frames: LocalFrames, centroids: Centroids) -> NDArray[np.intp]:
    """Return the nearest centroid of each frame."""
    labels = np.empty(frames.n, np.intp)
    kernel = centroids.kernel()
    for_spans(lambda i: kernel.label(frames.read(i), labels[i]), frames.n, centroids.frames_per_job)
    return labels


def _too_crowded(means: Float64, variance: Float64) -> bool:
    """Whether given centroids need float64: two of them are very close beside the data's spread."""
    total = float(variance.sum())
    some = means[:256] - means[0]
    if not (1e-20 < total < 1e20 and np.abs(means - means[0]).max() < 1e12):
        return True
    norms = np.einsum("kd,kd->k", some, some)
    # Not by BLAS, whose threads would go on spinning beside ours.
    distances = norms[:32, None] + norms - 2 * np.einsum("id,kd->ik", some[:32], some)
    np.fill_diagonal(distances, np.inf)
    return bool(max(total, norms.max()) > _WIDEST_SPREAD * np.median(distances.min(axis=1)))
