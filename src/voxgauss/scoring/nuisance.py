"""The directions along which one speaker's vectors vary: words, microphone, room and noise."""

from typing import NamedTuple

import numpy as np

from voxgauss._checks import Float32, Float64
from voxgauss.scoring.quantized import Quantized, combine, products, unit

_SPARE_DIRECTIONS = 32
_PASSES = 2
_STRENGTH = 0.75


class Nuisance(NamedTuple):
    """Unit `directions`, (k, W), and the share of each to remove, (k,)."""

    directions: Quantized
    shares: Float64

    @classmethod
    def fit(cls, residuals: Quantized, count: int, rng: np.random.Generator) -> "Nuisance":
        """Find the strongest directions in `residuals`: vectors less their own speaker's mean.

        One of variance v keeps (weakest variance / v)^0.75 of itself. They are found by subspace
        iteration (Halko, Martinsson and Tropp, 2011), which forms no covariance matrix.
        """
        n, width = residuals.values.shape
        count = max(1, min(count, n // 4, width // 4))
        start = rng.permutation(n)[: count + _SPARE_DIRECTIONS]
        basis = Quantized(residuals.values[start], residuals.scales[start])
        for _ in range(_PASSES):
            along = products(residuals, basis)
            basis = Quantized.of(combine(_axes(along.T @ along)[0] @ along.T, residuals))
        axes, variances = _axes(products(basis, basis))
        directions = Quantized.of(unit(combine(axes[:count], basis)))
        return cls(directions, 1 - (variances[count - 1] / variances[:count]) ** _STRENGTH)

    def remove(self, vectors: Float32) -> Float32:
        """Return `vectors`, (n, W), with these directions shrunk."""
        along = products(self.directions, Quantized.of(vectors)).T
        return vectors - combine(along * self.shares, self.directions)


def _axes(gram: Float64) -> tuple[Float64, Float64]:
    """Given A A', return M and its eigenvalues, largest first: M A has orthonormal rows."""
    powers, rotation = np.linalg.eigh(gram)
    powers = np.maximum(powers[::-1], 1e-10 * powers[-1] + 1e-30)
    return rotation.T[::-1] / np.sqrt(powers)[:, None], powers
