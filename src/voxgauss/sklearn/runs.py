"""Runs of EM from each start, and what `verbose` prints of them."""

import time
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from voxgauss.gmm.mixture import Mixture
from voxgauss.gmm.statistics import Stats
from voxgauss.gmm.training import Convergence, expectation_maximisation
from voxgauss.gmm.updates import Update
from voxgauss.sklearn.steps import Steps


class Run(NamedTuple):
    model: Mixture
    convergence: Convergence

    @property
    def lower_bound(self) -> float:
        return self.convergence.log_likelihoods[-1] if self.convergence.steps else -np.inf


def best_run(estimator: Any, steps: Steps, starts: Iterable[Mixture], previous: float) -> Run:
    """Return the run that ends with the highest likelihood. `previous` is a warm start's."""
    max_iter, tol = int(estimator.max_iter), estimator.tol
    verbose, interval = estimator.verbose, estimator.verbose_interval

    def run(index: int, start: Mixture) -> Run:
        narrator = _Narrator(steps, verbose, interval, index, previous) if verbose else None
        maximise = (narrator or steps).maximise
        done = expectation_maximisation(start, steps.expect, maximise, max_iter, tol, previous)
        if narrator and max_iter:
            narrator.finish(done[1].converged)
        return Run(*done)

    return max((run(*start) for start in enumerate(starts)), key=lambda done: done.lower_bound)


class _Narrator:
    """Prints scikit-learn's lines for one run."""

    def __init__(self, steps: Steps, verbose: int, interval: int, index: int, bound: float) -> None:
        self._steps, self._detailed, self._interval = steps, verbose >= 2, interval
        self._step, self._bound = 0, bound
        self._began = self._printed = time.perf_counter()
        print(f"Initialization {index}")

    def maximise(self, stats: Stats) -> Update:
        before, self._bound = self._bound, stats.log_likelihood / float(stats.counts.sum())
        self._step += 1
        if self._step % self._interval == 0:
            now = time.perf_counter()
            detail = (
                f"\t time lapse {now - self._printed:.5f}s\t ll change {self._bound - before:.5f}"
            )
            print(f"  Iteration {self._step}{detail if self._detailed else ''}")
            self._printed = now
        return self._steps.maximise(stats)

    def finish(self, converged: bool) -> None:
        lapse = time.perf_counter() - self._began
        detail = f" time lapse {lapse:.5f}s\t lower bound {self._bound:.5f}."
        outcome = "converged" if converged else "did not converge"
        print(f"Initialization {outcome}.{detail if self._detailed else ''}")
