"""The directions along which one speaker's vectors vary: words, microphone, room and noise."""

import numpy as np
from numpy.typing import NDArray

from voxgauss._checks import Float32


def nuisance_directions(
    vectors: Float32, speakers: NDArray[np.intp], count: int, rng: np.random.Generator
) -> tuple[Float32, Float32]:
    """Return the strongest within-speaker directions, and the share of each to remove."""
    for speaker in np.unique(speakers):
        own = speakers == speaker
        vectors[own] -= vectors[own].mean(axis=0)
    probe = rng.standard_normal((len(vectors), min(count + 32, len(vectors))), np.float32)
    sketch = np.linalg.qr(vectors @ (vectors.T @ probe))[0].T @ vectors
    variances, mix = np.linalg.eigh((sketch @ sketch.T).astype(np.float64))
    variances, mix = np.maximum(variances[::-1][:count], 1e-12), mix[:, ::-1][:, :count]
    directions = (mix / np.sqrt(variances)).T.astype(np.float32) @ sketch
    return directions, (1 - 0.5 * np.sqrt(variances[-1] / variances)).astype(np.float32)
