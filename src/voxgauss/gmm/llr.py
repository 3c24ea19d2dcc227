"""Log-likelihood ratios of many speaker models on many utterances."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxgauss._checks import Float64, as_frames, native, whole
from voxgauss._native import kernels
from voxgauss._threads import in_threads, spans
from voxgauss.errors import VoxgaussError
from voxgauss.gmm.mixture import Mixture
from voxgauss.gmm.model import GMM

_MODELS_PER_JOB = 64
_TERMS_PER_JOB = 2**32

Piece = tuple[int, NDArray[Any]]  # an utterance's number, and some of its frames


def llr(
    ubm: GMM, speakers: Iterable[GMM], utterances: Iterable[ArrayLike], top: int | None = None
) -> Float64:
    """Return the mean over frames of ln p(x | speaker) - ln p(x | ubm): (speakers, utterances).

    Speakers that differ from a diagonal UBM in their means alone share its work.

    Args:
        utterances: each (n, D).
        top: sum both densities over only the UBM's `top` best components in each frame. Speakers
            that are not such adaptations are always scored exactly.
    """
    models = [speakers] if isinstance(speakers, GMM) else list(speakers)
    if not isinstance(ubm, GMM):
        raise VoxgaussError(f"the UBM must be a GMM, not {type(ubm).__name__}")
    if not all(isinstance(model, GMM) and model.n_dims == ubm.n_dims for model in models):
        raise VoxgaussError(f"every speaker must be a GMM of the UBM's {ubm.n_dims} dimensions")
    if getattr(utterances, "ndim", None) == 2:
        utterances = [utterances]  # type: ignore[list-item]
    frames = [as_frames(utterance, ubm.n_dims) for utterance in utterances]
    lengths = [len(x) for x in frames]
    if 0 in lengths:
        raise VoxgaussError(f"utterance {lengths.index(0)} has no frames")
    top = 0 if top is None or whole(top, "top") >= ubm.n_components else int(top)

    world, mixtures = ubm.mixture, [model.mixture for model in models]
    shared = [_is_adaptation(mixture, world) for mixture in mixtures]
    size = _MODELS_PER_JOB * (4 if top else 1)
    groups = []
    for kind in (True, False):
        rows = [row for row, flag in enumerate(shared) if flag == kind]
        groups += [rows[span] for span in spans(len(rows), size)]
    span = max(
        64, min(_TERMS_PER_JOB // (_MODELS_PER_JOB * world.covariances.size), 8192) // 64 * 64
    )
    jobs = list(itertools.product(groups, _batches(frames, span)))

    def job(work: tuple[list[int], list[Piece]]) -> Float64:
        rows, batch = work
        group, pieces = [mixtures[row] for row in rows], [native(x) for _, x in batch]
        if shared[rows[0]]:
            return _adapted_sums(world, group, pieces, top)
        return _separate_sums(world, group, pieces)

    totals = np.zeros((len(models), len(frames)))
    for (rows, batch), sums in zip(jobs, in_threads(job, jobs), strict=True):
        totals[np.ix_(rows, [utterance for utterance, _ in batch])] += sums.T
    return totals / lengths


def _is_adaptation(model: Mixture, ubm: Mixture) -> bool:
    pairs = (model.weights, ubm.weights), (model.covariances, ubm.covariances)
    return not ubm.full and all(a is b or np.array_equal(a, b) for a, b in pairs)


def _batches(utterances: list[NDArray[Any]], size: int) -> Iterator[list[Piece]]:
    """Cut long utterances and gather short ones into batches of about `size` frames."""
    batch: list[Piece] = []
    held = 0
    for number, x in enumerate(utterances):
        for rows in spans(len(x), size):
            batch.append((number, x[rows]))
            held += rows.stop - rows.start
            if held >= size:
                yield batch
                batch, held = [], 0
    if batch:
        yield batch


def _adapted_sums(
    ubm: Mixture, models: list[Mixture], pieces: list[NDArray[Any]], top: int
) -> Float64:
    """Return summed ratios, (pieces, models), by the kernel that shares the UBM's densities."""
    build, kernel = kernels(), ubm.kernel()
    module = build.mixtures if isinstance(kernel, build.mixtures.Kernel) else build.mixtures_double
    if not top and len(models) <= module.MODELS_PER_TILE // 10:  # most lanes would be idle
        return _separate_sums(ubm, models, pieces)
    adapted = module.AdaptedModels(kernel, [model.means for model in models], top)
    sums = np.zeros((len(pieces), len(models)))
    for x, row in zip(pieces, sums, strict=True):
        adapted.add_ratios(x, row)
        # A frame far from everything can favour one model by more than the kernel's range.
        if len(beyond := np.flatnonzero(~np.isfinite(row))):
            row[beyond] = _separate_sums(ubm, [models[i] for i in beyond], [x])[0]
    return sums


def _separate_sums(ubm: Mixture, models: list[Mixture], pieces: list[NDArray[Any]]) -> Float64:
    """Return summed ratios, (pieces, models), evaluating each model on its own."""
    x, lengths = np.concatenate(pieces), [len(piece) for piece in pieces]
    means = np.array([mean_log_likelihoods(model, x, lengths) for model in (ubm, *models)])
    ratios: Float64 = ((means[1:] - means[0]) * lengths).T
    return ratios


def mean_log_likelihoods(model: Mixture, frames: NDArray[Any], lengths: list[int]) -> Float64:
    """Return the mean ln p(x) of each of the utterances that `frames` holds end to end."""
    starts = np.cumsum([0, *lengths[:-1]])
    means: Float64 = np.add.reduceat(model.score(frames, np.float64)[0], starts) / lengths
    return means
