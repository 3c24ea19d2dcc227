import numpy as np
from numpy.typing import NDArray

from voxgauss._checks import Float64, Floats

SEED_CANDIDATES: int
MODELS_PER_TILE: int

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
    def __init__(self, ubm: Kernel, means: list[Float64], top: int) -> None: ...
    def add_ratios(self, x: Floats, out: Float64) -> None: ...

def estimate(
    moments: Float64, counts: Float64, order: int, means: Float64, covariances: Float64
) -> None: ...
def exceed(covariances: Float64, floor: Float64) -> list[bool]: ...
def diagonal_steps(
    x: Floats,
    sample_weight: Float64 | None,
    weights: Float64,
    means: Float64,
    variances: Float64,
    floor: Float64,
    least_weight: float,
    worst_conditioning: float,
    tol: float,
    history: Float64,
) -> tuple[int, int]: ...
def multiply_add(rounds: int) -> int: ...
