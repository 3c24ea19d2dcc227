"""Fitting a database's threshold and likelihood ratios to its user's own labelled speech."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from voxgauss._checks import Float64
from voxgauss.errors import VoxgaussError
from voxgauss.io.corpus import Corpus
from voxgauss.scoring import metrics
from voxgauss.scoring.calibration import fit_calibration
from voxgauss.systems.base import System
from voxgauss.systems.recordings import Features, Screen
from voxgauss.systems.speaker import SpeakerModel
from voxgauss.verifier.calibration import Fit, digest, name_digest
from voxgauss.verifier.database import Enrolled
from voxgauss.verifier.results import CalibrationReport
from voxgauss.verifier.thresholds import fitted_threshold

_FEWEST_TARGETS, _FEWEST_NONTARGETS = 5, 20
_RECORDINGS_AT_ONCE = 64
_WORST_EER = 0.35


def fit(
    system: System[Any],
    corpus: Corpus,
    enrolled: Mapping[str, Enrolled],
    peers: Mapping[str, SpeakerModel],
    rate: float,
    skip_bad: bool,
) -> tuple[Fit, CalibrationReport]:
    """Return what to store, and what to tell the user. `enrolled` are those in the corpus."""
    screen = Screen(skip_bad)
    targets, strangers = _trial_scores(system, _speech(system, corpus, screen), enrolled, peers)
    eer, llr = metrics.eer(targets, strangers), fit_calibration(targets, strangers)
    if eer > _WORST_EER:
        raise VoxgaussError(
            f"this corpus gives an equal error rate of {eer:.0%}, near that of chance; check that "
            "each of its speakers is one person, under the name that they were enrolled with"
        )
    threshold = fitted_threshold(strangers, rate)
    stored = Fit(rate, llr.scale, llr.offset, list(map(name_digest, peers)), strangers)
    return stored, CalibrationReport(
        false_accept_rate=rate,
        threshold=threshold,
        false_accepts=float(np.mean(strangers >= threshold)),
        false_rejects=float(np.mean(targets < threshold)),
        eer=eer,
        cllr=metrics.cllr(llr(targets), llr(strangers)),
        llr_scale=llr.scale,
        llr_offset=llr.offset,
        targets=len(targets),
        nontargets=len(strangers),
        skipped=screen.skipped,
    )


def _speech(
    system: System[Any], corpus: Corpus, screen: Screen
) -> Iterator[tuple[str, list[Features]]]:
    """Yield each speaker's features, a bounded number at a time."""
    entries = list(corpus.entries())
    usable = screen.map(system.features, [entry.recording for entry in entries], "Calibrating")
    for name, group in itertools.groupby(usable, lambda pair: entries[pair[0]].speaker):
        while batch := [features for _, features in itertools.islice(group, _RECORDINGS_AT_ONCE)]:
            yield name, batch


def _trial_scores(
    system: System[Any],
    speech: Iterable[tuple[str, list[Features]]],
    enrolled: Mapping[str, Enrolled],
    peers: Mapping[str, SpeakerModel],
) -> tuple[Float64, Float64]:
    """Return target and non-target scores, for labelled speakers who may or may not be enrolled.

    A recording that its speaker was enrolled with would flatter the fit, so it is no target. If
    that leaves too few, the first half of each speaker's recordings is tried against the rest.
    """
    targets: list[float] = []
    halved: list[float] = []
    nontargets = [np.empty(0)]
    for name, recordings in speech:
        others = [model for peer, model in peers.items() if peer != name]
        nontargets.append(system.score(others, recordings, others).ravel())  # as a stranger
        if name in enrolled:
            model, heard = enrolled[name]
            fresh = [part for part in recordings if digest(part) not in heard]
            targets.extend(system.score(model, fresh, [*others, model])[0])
        if len(targets) < _FEWEST_TARGETS:
            halved.extend(_halves(system, recordings, others))
    if len(targets) < _FEWEST_TARGETS:
        targets += halved
    strangers = np.concatenate(nontargets)
    if len(targets) < _FEWEST_TARGETS or len(strangers) < _FEWEST_NONTARGETS:
        raise VoxgaussError(
            f"calibrating needs {_FEWEST_TARGETS} target and {_FEWEST_NONTARGETS} non-target "
            f"trials, but this corpus gives {len(targets)} and {len(strangers)}; give it more "
            "speakers, with several recordings each"
        )
    return np.array(targets), strangers


def _halves(
    system: System[Any], recordings: Sequence[Features], others: Sequence[SpeakerModel]
) -> Float64:
    if len(recordings) < 2:
        return np.empty(0)
    half = (len(recordings) + 1) // 2
    model = system.enroll(recordings[:half])
    scores: Float64 = system.score(model, recordings[half:], [*others, model])[0]
    return scores
