import numpy as np
from numpy.typing import NDArray

from voxgauss._checks import Float64, Floats

SEED_CANDIDATES: int

class Kernel:
    conditioning: float
    def __init__(
        self, weights: Float64 | None, means: Float64, covariances: Float64 | None
    ) -> None: ...
    def score(self, x: Floats, log_likelihoods: Floats, posteriors: Floats) -> None: ...
    def label(self, x: Floats, labels: NDArray[np.intp]) -> None: ...
    def accumulate(
        self, x: Floats, weights: Float64 | None, order: int, moments: Float64
    ) -> float: ...

class Seeding:
    potential: float
    def __init__(self, origin: Kernel, x: Floats, weights: Float64 | None) -> None: ...
    def choose(self, uniforms: Float64, seeds: NDArray[np.intp]) -> None: ...

class AdaptedModels:
    conditioning: float
    def __init__(self, ubm: Kernel, variances: Float64, means: list[Float64], top: int) -> None: ...
    def add_ratios(self, x: Floats, out: Float64) -> None: ...
