"""The Gaussian mixture model that users hold."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxgauss._checks import Float32, Float64, as_finite, as_frames, number, one_of, whole
from voxgauss.errors import VoxgaussError, blaming
from voxgauss.gmm import training, updates
from voxgauss.gmm.frames import as_source
from voxgauss.gmm.kmeans import as_generator, checked_count, spread
from voxgauss.gmm.mixture import Mixture
from voxgauss.gmm.parameters import checked_mixture, checked_weights, require_room
from voxgauss.gmm.statistics import Order, Stats
from voxgauss.gmm.training import Convergence

_PARAMETERS = ("weights", "means", "covariances")


class GMM:
    """An immutable mixture, p(x) = sum_k w_k N(x | mean_k, covariance_k).

    Args:
        weights: (K,), summing to 1.
        means: (K, D).
        covariances: (K, D) variances, or (K, D, D) matrices.

    Wherever a method takes `data`, that is (n, D) frames: an array, a memory map, a .npy file, a
    list of those, or a Dask array.
    """

    __slots__ = ("_convergence", "_mixture")

    def __init__(self, weights: ArrayLike, means: ArrayLike, covariances: ArrayLike) -> None:
        self._hold(checked_mixture(weights, means, covariances), None)

    @classmethod
    def of(cls, mixture: Mixture, convergence: Convergence | None = None) -> "GMM":
        """Wrap parameters that are known to be valid, with no copy."""
        model = cls.__new__(cls)
        model._hold(mixture, convergence)
        return model

    def _hold(self, mixture: Mixture, convergence: Convergence | None) -> None:
        for name in _PARAMETERS:
            getattr(mixture, name).setflags(write=False)
        self._mixture, self._convergence = mixture, convergence

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).of, (self._mixture, self._convergence)

    def __repr__(self) -> str:
        kind = "full" if self._mixture.full else "diagonal"
        return f"<GMM of {self.n_components} {kind} components in {self.n_dims} dimensions>"

    @property
    def mixture(self) -> Mixture:
        """The parameters as the kernels and the training loop take them."""
        return self._mixture

    @property
    def weights(self) -> Float64:
        return self._mixture.weights

    @property
    def means(self) -> Float64:
        return self._mixture.means

    @property
    def covariances(self) -> Float64:
        return self._mixture.covariances

    @property
    def n_components(self) -> int:
        return len(self.means)

    @property
    def n_dims(self) -> int:
        return int(self.means.shape[1])

    @property
    def convergence(self) -> Convergence | None:
        """How `fit` went, for a model that came from it."""
        return self._convergence

    @classmethod
    def fit(
        cls,
        data: Any,
        n_components: int,
        covariance: str | None = None,
        max_iter: int = 100,
        tol: float = 1e-3,
        seed: int | np.random.Generator | None = 0,
        init: "GMM | str | None" = None,
        sample_weight: ArrayLike | None = None,
        variance_floor: float = updates.VARIANCE_FLOOR,
        min_variance: float = 0.0,
    ) -> "GMM":
        """Train by expectation-maximisation.

        Args:
            covariance: "diag" or "full"; by default that of `init`, or else "diag".
            tol: stop when the mean log-likelihood gains less; 0 runs exactly `max_iter` steps.
            init: "kmeans" (the default), "split" for binary splitting, or a model to start from.
            sample_weight: (n,). A whole weight counts as that many copies of the frame.
            variance_floor: the least variance, as a share of each feature's variance.
            min_variance: the least variance, in absolute terms.
        """
        frames = as_source(data, sample_weight, init.n_dims if isinstance(init, GMM) else None)
        count = checked_count(n_components, frames, "components")
        max_iter, tol = whole(max_iter, "max_iter", 0), number(tol, "tol")
        full = one_of(covariance, "covariance", ("diag", "full", None)) == "full"
        require_room(count, frames.dims, full)
        mean, variance = spread(frames)
        floor = updates.floor_for(variance, variance_floor, min_variance)
        if isinstance(init, GMM):
            if init.n_components != count or (covariance and init.mixture.full != full):
                raise VoxgaussError(f"init is {init}, not of {count} {covariance or ''} components")
            start = init.mixture
        else:
            order, rng = Order.COVARIANCES if full else Order.VARIANCES, as_generator(seed)
            sample = training.starting_sample(frames, count, rng)
            if one_of(init, "init, unless a GMM,", ("kmeans", "split", None)) == "split":
                start = training.grow_by_splitting(sample, count, mean, order, floor)
            else:
                clusters = training.kmeans_statistics(sample, count, variance, order, rng)
                start = updates.maximum_likelihood(clusters, floor).model
        return cls.of(*training.train(frames, start, floor, max_iter, tol))

    def log_likelihood(self, frames: ArrayLike) -> Float32:
        """Return ln p(x) for each frame: (n, D) to (n,)."""
        return self._mixture.score(as_frames(frames, self.n_dims), np.float32)[0]

    def responsibilities(self, frames: ArrayLike) -> Float32:
        """Return the posterior of each component for each frame: (n, D) to (n, K)."""
        return self._mixture.score(as_frames(frames, self.n_dims), np.float32, posteriors=True)[1]

    def stats(
        self, data: Any, sample_weight: ArrayLike | None = None, second: bool = True
    ) -> Stats:
        """Return sufficient statistics. Without `second` moments they can adapt only the means."""
        order = self._mixture.order if second else Order.MEANS
        return as_source(data, sample_weight, self.n_dims).stats(self._mixture, order)

    def update(
        self,
        stats: Stats,
        variance_floor: float = updates.VARIANCE_FLOOR,
        min_variance: float = 0.0,
    ) -> "GMM":
        """Return the model after one M-step, with the floors of `fit`."""
        if not isinstance(stats, Stats):
            raise VoxgaussError("update takes the result of stats(), not frames")
        stats.require_origin(self.means)
        if not stats.counts.sum() > 0:
            raise VoxgaussError("these statistics hold no frames")
        floor = updates.floor_for(updates.data_variance(stats), variance_floor, min_variance)
        return self.of(updates.maximum_likelihood(stats, floor).model)

    def adapt(
        self,
        data: Any,
        relevance: float = 16,
        *,
        weights: bool = False,
        variances: bool = False,
        sample_weight: ArrayLike | None = None,
    ) -> "GMM":
        """Return the MAP adaptation to frames, or to their `Stats`: of the means, unless asked.

        mean = a E[x] + (1 - a) prior mean, where a = n / (n + relevance) for n frames.
        """
        stats = data if isinstance(data, Stats) else self.stats(data, sample_weight, variances)
        return self.of(
            updates.maximum_a_posteriori(self._mixture, stats, relevance, weights, variances)
        )

    @classmethod
    def merge(cls, models: Sequence["GMM"], weights: ArrayLike | None = None) -> "GMM":
        """Return the mixture of several mixtures, in equal shares unless `weights` are given."""
        if not all(isinstance(model, GMM) for model in models):
            raise VoxgaussError("merge takes a list of GMMs")
        if len({model.covariances.shape[1:] for model in models}) != 1:
            raise VoxgaussError("merge needs models of one dimension and one kind of covariance")
        count = len(models)
        shares = np.full(count, 1 / count) if weights is None else checked_weights(weights, count)
        return cls(
            np.concatenate([shares[i] * model.weights for i, model in enumerate(models)]),
            np.concatenate([model.means for model in models]),
            np.concatenate([model.covariances for model in models]),
        )

    def project(self, basis: ArrayLike) -> "GMM":
        """Return the diagonal model of y = basis' x: basis' mean, and diag(basis' cov basis)."""
        axes = as_finite(basis, "basis", 2)
        if len(axes) != self.n_dims:
            raise VoxgaussError(f"basis has {len(axes)} rows, but {self.n_dims} are expected")
        if self._mixture.full:
            variances = np.einsum("kdj,dj->kj", self.covariances @ axes, axes)
        else:
            variances = self.covariances @ axes**2
        return GMM(self.weights, self.means @ axes, variances)

    def sample(self, n: int, seed: int | np.random.Generator | None = 0) -> Float64:
        """Draw frames from the model, (n, D)."""
        rng = as_generator(seed)
        drawn = rng.choice(self.n_components, whole(n, "n", 0), p=self.weights / self.weights.sum())
        noise = rng.standard_normal((n, self.n_dims))
        if not self._mixture.full:
            return self.means[drawn] + noise * np.sqrt(self.covariances)[drawn]
        for k, root in enumerate(np.linalg.cholesky(self.covariances)):
            noise[drawn == k] = noise[drawn == k] @ root.T
        return self.means[drawn] + noise

    def arrays(self, prefix: str = "") -> dict[str, NDArray[Any]]:
        """Return the parameters by name, to store beside others."""
        return {prefix + name: getattr(self, name) for name in _PARAMETERS}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], prefix: str = "") -> "GMM":
        """The inverse of `arrays`."""
        if missing := [prefix + name for name in _PARAMETERS if prefix + name not in arrays]:
            raise VoxgaussError(f"the model lacks {', '.join(missing)}")
        return cls(*(arrays[prefix + name] for name in _PARAMETERS))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a .npz file; an interrupted write leaves the old file whole."""
        from voxgauss.io import archive

        archive.save(path, "gmm", {"convergence": self._convergence}, self.arrays())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "GMM":
        from voxgauss.io import archive

        header, arrays = archive.load(path, "gmm")
        with blaming(path):
            record = header["convergence"]
            convergence = record and Convergence(tuple(record[0]), *record[1:])
            return cls.of(cls.from_arrays(arrays).mixture, convergence)

    def to_kaldi(self, path: str | os.PathLike[str], binary: bool = True) -> None:
        """Write a Kaldi DiagGmm, such as final.dubm. Kaldi keeps float32."""
        from voxgauss.io import kaldi

        if self._mixture.full:
            raise VoxgaussError("only a diagonal model can be written as a Kaldi DiagGmm")
        kaldi.write_diagonal_gmm(path, self.weights, self.means, self.covariances, binary)

    @classmethod
    def from_kaldi(cls, path: str | os.PathLike[str]) -> "GMM":
        """Read a Kaldi DiagGmm, binary or text."""
        from voxgauss.io import kaldi

        parameters = kaldi.read_diagonal_gmm(path)
        with blaming(path):
            return cls(*parameters)

    def to_sklearn(self) -> Any:
        """Return a fitted `sklearn.mixture.GaussianMixture` with these parameters."""
        from voxgauss.gmm import sklearn_models

        return sklearn_models.to_sklearn(self._mixture)

    @classmethod
    def from_sklearn(cls, estimator: Any) -> "GMM":
        """Return the model of a fitted `GaussianMixture` of any covariance type."""
        from voxgauss.gmm import sklearn_models

        return cls(*sklearn_models.parameters_of(estimator))
