"""CLAFIC and 2D CLAFIC: a subspace for each speaker, scored by the share of energy inside it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from voxgauss._checks import Float64, Floats
from voxgauss.io.archive import Arrays
from voxgauss.subspace import Subspace, scatter
from voxgauss.systems.cohort import CohortSettings, NormalizedSystem
from voxgauss.systems.front_ends import LpccFrontEnd
from voxgauss.systems.spread import Spread


@dataclass(frozen=True)
class ClaficSettings(CohortSettings, LpccFrontEnd):
    sample_rate: int = 8000
    dims: int = 10
    mean: Literal["pooled", "matrix"] = "pooled"  # the mean of 2D CLAFIC's scatter


class Clafic(NormalizedSystem[ClaficSettings]):
    """The subspace of the uncentred frames. The score is |X Omega|^2 / |X|^2."""

    name = "clafic"
    settings_class = ClaficSettings
    centred = False

    @classmethod
    def learn_world(cls, frames: Floats, settings: ClaficSettings) -> Arrays:
        Subspace.fit(frames, settings.dims)  # refuses more dims than the features have
        return {}

    def raw_model(self, utterances: Sequence[Floats], earlier: Arrays | None) -> Arrays:
        spread = Spread.of(utterances, self.settings.mean if self.centred else "pooled")
        if earlier:
            spread = spread.joined(Spread.from_arrays(earlier))
        phi = spread.scatter if self.centred else spread.uncentred()
        return {"basis": Subspace.of_scatter(phi, self.settings.dims).basis, **spread.arrays()}

    def raw_scores(self, models: Sequence[Arrays], utterances: Sequence[Floats]) -> Float64:
        # |X Omega|^2 = <Omega Omega', X'X>, so all trials are one matrix product.
        projectors = np.array([(model["basis"] @ model["basis"].T).ravel() for model in models])
        energies = np.array([scatter(x, None) for x in utterances])
        totals = np.maximum(np.trace(energies, axis1=1, axis2=2), 1e-300)
        shares: Float64 = projectors @ energies.reshape(len(energies), -1).T / totals
        # With every dimension kept all shares are 1; rounding must not rank them.
        return shares.round(12)


class Clafic2d(Clafic):
    """The subspace of equation 1 of Chong and Teoh, in which the speaker's mean is removed."""

    name = "2d-clafic"
    centred = True
