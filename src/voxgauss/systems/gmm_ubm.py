"""Reynolds' system: one universal background model, MAP adaptation, the likelihood ratio."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from voxgauss._checks import Float64, Floats
from voxgauss.gmm.llr import llr
from voxgauss.gmm.model import GMM
from voxgauss.gmm.statistics import Order, Stats
from voxgauss.io.archive import Arrays
from voxgauss.systems.cohort import CohortSettings, NormalizedSystem
from voxgauss.systems.front_ends import MfccFrontEnd


@dataclass(frozen=True)
class GmmUbmSettings(CohortSettings, MfccFrontEnd):
    frame_ms: float = 20.0
    components: int = 256
    iterations: int = 20
    init: Literal["kmeans", "split"] = "kmeans"
    relevance: float = 12.0
    adapt_weights: bool = False
    adapt_variances: bool = False
    top: int | None = 10  # UBM components scored in each frame; None for all


class GmmUbm(NormalizedSystem[GmmUbmSettings]):
    """A speaker is their statistics under the UBM, so more speech simply adds."""

    name = "gmm-ubm"
    settings_class = GmmUbmSettings

    @classmethod
    def learn_world(cls, frames: Floats, settings: GmmUbmSettings) -> Arrays:
        ubm = GMM.fit(
            frames,
            settings.components,
            max_iter=settings.iterations,
            seed=settings.seed,
            init=settings.init,
        )
        return ubm.arrays("ubm.")

    @functools.cached_property
    def ubm(self) -> GMM:
        return GMM.from_arrays(self.arrays, "ubm.")

    def raw_model(self, utterances: Sequence[Floats], earlier: Arrays | None) -> Arrays:
        moments = self.ubm.stats(utterances, second=self.settings.adapt_variances).moments
        return {"moments": moments + earlier["moments"] if earlier else moments}

    def raw_scores(self, models: Sequence[Arrays], utterances: Sequence[Floats]) -> Float64:
        return llr(self.ubm, map(self._adapted, models), utterances, self.settings.top)

    def _adapted(self, model: Arrays) -> GMM:
        settings = self.settings
        order = Order.VARIANCES if settings.adapt_variances else Order.MEANS
        return self.ubm.adapt(
            Stats(self.ubm.means, order, model["moments"]),
            settings.relevance,
            weights=settings.adapt_weights,
            variances=settings.adapt_variances,
        )
