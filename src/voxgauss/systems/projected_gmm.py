"""Probabilistic 2D CLAFIC and its two GMM baselines, which differ only in the subspace.

A speaker is a basis Omega and a diagonal GMM of Y = X Omega. A test is projected by the claimed
speaker's basis, and so is the full-covariance background model, so that both densities of the
likelihood ratio live in one space.
"""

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
    """No frames are kept, so when speech is added, frames drawn from the old model stand in."""

    settings_class = ProjectedGmmSettings

    @classmethod
    def learn_world(cls, frames: Floats, settings: ProjectedGmmSettings) -> Arrays:
        spread = Spread.of([frames])
        cls.subspace(spread.scatter, settings)  # refuses more dims than the features have
        affordable = max(1, len(frames) // (10 * frames.shape[1]))
        components = min(settings.background_components, affordable)
        world = GMM.fit(frames, components, "full", settings.iterations, seed=settings.seed)
        return {**world.arrays("world."), "scatter": spread.scatter}

    @classmethod
    def subspace(cls, scatter: Float64, settings: ProjectedGmmSettings) -> Subspace:
        return Subspace.of_scatter(scatter, settings.dims)

    @functools.cached_property
    def world(self) -> GMM:
        return GMM.from_arrays(self.arrays, "world.")

    def raw_scores(self, models: Sequence[Arrays], utterances: Sequence[Floats]) -> Float64:
        frames, lengths = np.concatenate(utterances), [len(x) for x in utterances]

        def score(group: Sequence[Arrays]) -> Float64:
            subspace = Subspace(group[0]["basis"])
            gmms = [self.world.project(subspace.basis), *map(GMM.from_arrays, group)]
            projected = self._project(subspace, frames)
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

    def _project(self, subspace: Subspace, frames: Floats) -> Floats:
        return subspace.project(frames)

    def _fit(self, subspace: Subspace, frames: Floats, earlier: Arrays | None) -> Arrays:
        """Return the arrays of a speaker whose new, unprojected speech is `frames`."""
        settings, n_frames, weights = self.settings, len(frames), None
        if earlier:
            weight = earlier["n_frames"] / _REPLAYED_FRAMES
            weights = np.repeat([1, weight], [n_frames, _REPLAYED_FRAMES])
            frames = np.concatenate([frames, self._replay(earlier)])
            n_frames += int(earlier["n_frames"])
        projected = self._project(subspace, frames)
        if settings.relevance is None:
            gmm = GMM.fit(
                projected, settings.components, max_iter=settings.iterations, tol=settings.tol,
                seed=settings.seed, sample_weight=weights, variance_floor=settings.variance_floor,
            )  # fmt: skip
        else:
            prior = self.world.project(subspace.basis)
            gmm = prior.adapt(projected, settings.relevance, weights=True, sample_weight=weights)
        return {"basis": subspace.basis, "n_frames": np.array(n_frames), **gmm.arrays()}

    def _replay(self, model: Arrays) -> Float64:
        """Draw frames from a speaker's GMM, in the features' own space."""
        inside = GMM.from_arrays(model).sample(_REPLAYED_FRAMES, self.settings.seed)
        frames: Float64 = inside @ model["basis"].T
        return frames


class Probabilistic2dClafic(ProjectedGmm):
    """Each speaker has the subspace of their own scatter (Chong and Teoh, equation 1)."""

    name = "p2d-clafic"

    def raw_model(self, utterances: Sequence[Floats], earlier: Arrays | None) -> Arrays:
        frames, mean = np.concatenate(utterances), self.settings.mean
        spread = Spread.of([frames] if mean == "pooled" else utterances, mean)
        if earlier:
            spread = spread.joined(Spread.from_arrays(earlier))
        subspace = self.subspace(spread.scatter, self.settings)
        return {**self._fit(subspace, frames, earlier), **spread.arrays()}

    def _replay(self, model: Arrays) -> Float64:
        """New speech turns the subspace, so outside the old one draw from the speaker's spread."""
        spread, basis = Spread.from_arrays(model), model["basis"]
        frames = np.random.default_rng([self.settings.seed, 1]).multivariate_normal(
            spread.mean, spread.scatter / spread.n_frames, _REPLAYED_FRAMES
        )
        replayed: Float64 = super()._replay(model) + frames - frames @ basis @ basis.T
        return replayed


class PcaGmm(ProjectedGmm):
    """Everyone has the principal components of the background."""

    name = "pca-gmm"

    def raw_model(self, utterances: Sequence[Floats], earlier: Arrays | None) -> Arrays:
        return self._fit(self._shared, np.concatenate(utterances), earlier)

    @functools.cached_property
    def _shared(self) -> Subspace:
        return self.subspace(self.arrays["scatter"], self.settings)


class PlainGmm(PcaGmm):
    """No projection: `dims` is not used."""

    name = "gmm"

    @classmethod
    def subspace(cls, scatter: Float64, settings: ProjectedGmmSettings) -> Subspace:
        return Subspace(np.eye(len(scatter)))

    def _project(self, subspace: Subspace, frames: Floats) -> Floats:
        return frames
