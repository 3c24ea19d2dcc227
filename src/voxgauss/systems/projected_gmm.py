"""Probabilistic 2D CLAFIC and its two GMM baselines, which differ only in the subspace.

A speaker is a basis Omega and a diagonal GMM of Y = X Omega. A test is projected by the claimed
speaker's basis, and so is the full-covariance background model, so that both densities of the
likelihood ratio live in one space.
"""

import abc
import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from voxgauss._checks import Float64, Floats
from voxgauss._threads import in_threads
from voxgauss.gmm.llr import mean_log_likelihoods
from voxgauss.gmm.model import GMM
from voxgauss.io.archive import Arrays
from voxgauss.subspace import Subspace
from voxgauss.systems.cohort import CohortSettings, NormalizedSystem
from voxgauss.systems.front_ends import LpccFrontEnd
from voxgauss.systems.spread import Spread

_REPLAYED_FRAMES = 20_000


@dataclass(frozen=True)
class ProjectedGmmSettings(CohortSettings, LpccFrontEnd):
    sample_rate: int = 8000
    dims: int = 10
    mean: Literal["pooled", "matrix"] = "pooled"
    components: int = 20
    iterations: int = 20
    tol: float = 1e-3
    variance_floor: float = 0.01
    background_components: int = 64
    relevance: float | None = None  # if set, adapt the projected background in place of EM


class ProjectedGmm(NormalizedSystem[ProjectedGmmSettings]):
    settings_class = ProjectedGmmSettings

    @abc.abstractmethod
    def subspace(self, spread: Spread) -> Subspace:
        """Return the subspace for a speaker whose frames have this spread."""

    def project(self, subspace: Subspace, frames: Floats) -> Floats:
        return subspace.project(frames)

    @classmethod
    def learn_world(cls, frames: Floats, settings: ProjectedGmmSettings) -> Arrays:
        spread = Spread.of([frames])
        cls(settings, spread.arrays()).subspace(spread)  # refuses more dims than the features have
        components = min(
            settings.background_components, max(1, len(frames) // (10 * frames.shape[1]))
        )
        world = GMM.fit(frames, components, "full", settings.iterations, seed=settings.seed)
        return {**world.arrays("world."), **spread.arrays()}

    @functools.cached_property
    def world(self) -> GMM:
        return GMM.from_arrays(self.arrays, "world.")

    def raw_model(self, utterances: Sequence[Floats], earlier: Arrays | None) -> Arrays:
        settings = self.settings
        frames, weights = np.concatenate(utterances), None
        spread = Spread.of([frames] if settings.mean == "pooled" else utterances, settings.mean)
        if earlier:
            before = Spread.from_arrays(earlier)
            spread, replayed = spread.joined(before), _replay(earlier, before, settings.seed)
            weights = np.repeat([1, before.n_frames / len(replayed)], [len(frames), len(replayed)])
            frames = np.concatenate([frames, replayed])
        subspace = self.subspace(spread)
        projected = self.project(subspace, frames)
        if settings.relevance is None:
            gmm = GMM.fit(
                projected, settings.components, max_iter=settings.iterations, tol=settings.tol,
                seed=settings.seed, sample_weight=weights, variance_floor=settings.variance_floor,
            )  # fmt: skip
        else:
            prior = self.world.project(subspace.basis)
            gmm = prior.adapt(projected, settings.relevance, weights=True, sample_weight=weights)
        return {"basis": subspace.basis, **gmm.arrays(), **spread.arrays()}

    def raw_scores(self, models: Sequence[Arrays], utterances: Sequence[Floats]) -> Float64:
        frames, lengths = np.concatenate(utterances), [len(x) for x in utterances]

        def score(group: Sequence[Arrays]) -> Float64:
            subspace = Subspace(group[0]["basis"])
            gmms = [self.world.project(subspace.basis), *map(GMM.from_arrays, group)]
            projected = self.project(subspace, frames)
            means = np.array(
                [mean_log_likelihoods(gmm.mixture, projected, lengths) for gmm in gmms]
            )
            ratios: Float64 = means[1:] - means[0]
            return ratios

        # Speakers who share a basis share the projection and the background's likelihoods.
        groups = [
            list(group) for _, group in itertools.groupby(models, lambda m: m["basis"].tobytes())
        ]
        return np.concatenate(list(in_threads(score, groups)))


def _replay(model: Arrays, spread: Spread, seed: int) -> Float64:
    """Draw frames that stand in for a model's training speech, which is not kept.

    Inside the subspace they follow its GMM, and outside it the Gaussian of its spread.
    """
    rng, basis = np.random.default_rng(seed), model["basis"]
    inside = GMM.from_arrays(model).sample(_REPLAYED_FRAMES, rng)
    frames = rng.multivariate_normal(spread.mean, spread.scatter / spread.n_frames, len(inside))
    replayed: Float64 = frames + (inside - frames @ basis) @ basis.T
    return replayed


class Probabilistic2dClafic(ProjectedGmm):
    """Each speaker has the subspace of their own scatter (Chong and Teoh, equation 1)."""

    name = "p2d-clafic"

    def subspace(self, spread: Spread) -> Subspace:
        return Subspace.of_scatter(spread.scatter, self.settings.dims)


class PcaGmm(ProjectedGmm):
    """Everyone has the principal components of the background."""

    name = "pca-gmm"

    def subspace(self, spread: Spread) -> Subspace:
        return self._shared

    @functools.cached_property
    def _shared(self) -> Subspace:
        return Subspace.of_scatter(self.arrays["scatter"], self.settings.dims)


class PlainGmm(ProjectedGmm):
    """No projection: `dims` is not used."""

    name = "gmm"

    def subspace(self, spread: Spread) -> Subspace:
        return Subspace(np.eye(len(spread.mean)))

    def project(self, subspace: Subspace, frames: Floats) -> Floats:
        return frames
