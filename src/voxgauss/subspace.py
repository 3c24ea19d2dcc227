"""Linear subspaces of features: 2D CLAFIC, CLAFIC and principal components."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from voxgauss._checks import (
    Float32,
    Float64,
    as_finite,
    as_frames,
    native,
    one_of,
    require_finite,
    whole,
)
from voxgauss.errors import VoxgaussError


class Subspace:
    """The span of k orthonormal vectors in D dimensions.

    Attributes:
        basis: (D, k), the paper's Omega.
    """

    def __init__(self, basis: ArrayLike) -> None:
        self.basis: Float64 = as_finite(basis, "basis", 2).copy()
        self.basis.setflags(write=False)
        self._narrow = native(self.basis, np.float32)

    @classmethod
    def fit(
        cls, utterances: Iterable[ArrayLike], dims: int, mean: str | None = "pooled"
    ) -> "Subspace":
        """Keep the `dims` leading eigenvectors of Phi = (1/H) sum_i (X_i - Xbar)' (X_i - Xbar).

        Each vector's largest entry is positive.

        Args:
            utterances: H arrays X_i of shape (n_i, D), or one such array.
            mean: what Xbar is. "pooled" is the mean frame, which makes this PCA of all the frames.
                "matrix" is the mean utterance, after cropping each to the shortest. None leaves the
                frames uncentred, as CLAFIC does.
        """
        return cls.of_scatter(scatter(utterances, mean), dims)

    @classmethod
    def of_scatter(cls, phi: Float64, dims: int) -> "Subspace":
        """Keep the `dims` leading eigenvectors of a symmetric (D, D) matrix."""
        dims = whole(dims, f"dims, for features of {len(phi)} columns,", 1, len(phi))
        vectors = np.linalg.eigh(phi)[1][:, : -dims - 1 : -1]
        return cls(vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(dims)]))

    def project(self, frames: ArrayLike) -> Float32:
        """Return Y = X Omega, with no mean removed: (n, D) to (n, k)."""
        x = native(as_frames(frames, len(self.basis)))
        with np.errstate(all="ignore"):
            y: Float32 = native(x @ (self._narrow if x.itemsize == 4 else self.basis), np.float32)
        require_finite(y, "the projection of these features")
        return y

    def __repr__(self) -> str:
        return f"<Subspace of {self.basis.shape[1]} in {len(self.basis)} dimensions>"


def scatter(utterances: Iterable[ArrayLike], mean: str | None = "pooled") -> Float64:
    """Return Phi, (D, D), as `Subspace.fit` defines it."""
    one_of(mean, "mean", ("pooled", "matrix", None))
    if getattr(utterances, "ndim", None) == 2:
        utterances = [utterances]  # type: ignore[list-item]
    parts: list[Float64] = []
    for utterance in utterances:
        parts.append(as_frames(utterance, parts[0].shape[1] if parts else None))
    parts = [part for part in parts if len(part)]
    if not parts:
        raise VoxgaussError("a subspace needs at least one frame")
    if mean == "matrix" and len(parts) == 1:
        raise VoxgaussError('mean="matrix" needs two utterances or more: one equals its own mean')
    with np.errstate(all="ignore"):
        if mean == "matrix":
            shortest = min(map(len, parts))
            stack = np.array([part[:shortest] for part in parts], np.float64)
            x = (stack - stack.mean(axis=0)).reshape(-1, stack.shape[2])
        else:
            x = np.concatenate(parts, dtype=np.float64)
            if mean == "pooled":
                x -= np.ones(len(x)) @ x / len(x)
        phi: Float64 = x.T @ x / len(parts)
    require_finite(phi, "the scatter of these features")
    return phi
