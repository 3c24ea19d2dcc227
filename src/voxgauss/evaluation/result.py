"""What an evaluation finds."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxgauss._checks import Float64
from voxgauss.io.files import FilePath
from voxgauss.io.scores import write_scores
from voxgauss.io.trials import Trials
from voxgauss.scoring import metrics
from voxgauss.scoring.bootstrap import eer_interval
from voxgauss.systems.base import System


@dataclasses.dataclass(frozen=True)
class Summary:
    """The metrics of a set of scores. `act_dcf` and `cllr` read them as log-likelihood ratios."""

    eer: float
    min_dcf: float
    act_dcf: float
    cllr: float
    min_cllr: float
    p_target: float
    c_miss: float
    c_fa: float
    targets: int
    nontargets: int

    @staticmethod
    def of(trials: Trials, p_target: float, c_miss: float, c_fa: float) -> "Summary":
        """Measure trials that have scores and labels."""
        scores, is_target = trials.labelled_scores()
        classes, costs = (scores[is_target], scores[~is_target]), (p_target, c_miss, c_fa)
        return Summary(
            metrics.eer(*classes),
            metrics.min_dcf(*classes, *costs),
            metrics.act_dcf(*classes, *costs),
            metrics.cllr(*classes),
            metrics.min_cllr(*classes),
            *costs,
            *map(len, classes),
        )

    def as_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        figures = {field.name: getattr(self, field.name) for field in dataclasses.fields(Summary)}
        return {**figures, "trials": self.targets + self.nontargets}

    def in_words(self) -> dict[str, str]:
        """Return {label: text}, for people."""
        return {
            "Trials": f"{self.targets:,} target, {self.nontargets:,} non-target",
            "EER": f"{self.eer:.2%}",
            "minDCF": f"{self.min_dcf:.4f} ({self.costs_in_words()})",
            "minCllr": f"{self.min_cllr:.4f}",
            "actDCF": f"{self.act_dcf:.4f} (scores read as log-likelihood ratios)",
            "Cllr": f"{self.cllr:.4f} (likewise)",
        }

    def costs_in_words(self) -> str:
        return f"P_target {self.p_target:g}, C_miss {self.c_miss:g}, C_fa {self.c_fa:g}"


@dataclasses.dataclass(frozen=True, eq=False)
class Evaluation(Summary):
    """A `Summary`, with the system and the scored trials that gave it.

    Attributes:
        people: for each trial, a number for the speaker claimed and one for the speaker heard.
        seconds: the wall-clock time of each stage.
        skipped: why each recording that was left out could not be used.
    """

    system: System[Any]
    trials: Trials = dataclasses.field(repr=False)
    people: tuple[NDArray[np.int32], NDArray[np.int32]] = dataclasses.field(repr=False)
    seconds: dict[str, float]
    skipped: list[str]

    @property
    def target_scores(self) -> Float64:
        scores, is_target = self.trials.labelled_scores()
        return scores[is_target]

    @property
    def nontarget_scores(self) -> Float64:
        scores, is_target = self.trials.labelled_scores()
        return scores[~is_target]

    def eer_interval(self, confidence: float = 0.95) -> tuple[float, float]:
        """Return a confidence interval for the EER, by resampling speakers. Needs Numba."""
        return eer_interval(*self.trials.labelled_scores(), *self.people, confidence)

    def write_scores(self, path: FilePath) -> None:
        """Write each trial's speaker, test, score and target label, separated by tabs."""
        write_scores(path, self.trials)

    def write_report(self, path: FilePath) -> None:
        """Write one self-contained HTML page. Needs the `report` extra."""
        from voxgauss.evaluation.report import write_report

        write_report(path, self)

    def as_dict(self) -> dict[str, Any]:
        return {
            "system": self.system.name,
            **super().as_dict(),
            **self._counts(),
            "skipped": len(self.skipped),
            "seconds": self.seconds,
            "settings": dataclasses.asdict(self.system.settings),
        }

    def in_words(self) -> dict[str, str]:
        data = "{speakers:,} enrolled, {tests:,} test recordings".format_map(self._counts())
        return {
            "System": self.system.name,
            "Data": data + (f", {len(self.skipped):,} skipped" if self.skipped else ""),
            **super().in_words(),
            "Time": ", ".join(f"{stage} {time:.1f} s" for stage, time in self.seconds.items()),
        }

    def _counts(self) -> dict[str, int]:
        indices = {"speakers": self.trials.speaker_index, "tests": self.trials.test_index}
        return {name: int(np.count_nonzero(np.bincount(used))) for name, used in indices.items()}
