"""`evaluate`: corpora in, error rates out."""

import dataclasses
import functools
import math
import time
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from voxgauss._checks import Float64
from voxgauss._jobs import each
from voxgauss._threads import spans
from voxgauss.errors import VoxgaussError
from voxgauss.evaluation import jobs
from voxgauss.evaluation.plan import Plan, make_plan, require_both_classes
from voxgauss.evaluation.result import Evaluation, Summary
from voxgauss.io.corpus import CorpusSource, read_corpus
from voxgauss.io.files import FilePath
from voxgauss.scoring.metrics import min_dcf
from voxgauss.systems import registry
from voxgauss.systems.base import System
from voxgauss.systems.recordings import Screen, combined
from voxgauss.systems.speaker import SpeakerModel

# Batches do not depend on the thread count, so neither do the scores. Their number is a multiple
# of this, so that they share out evenly.
_BATCH_MULTIPLE = 16
_MOST_TESTS_IN_BATCH = 128


def evaluate(
    system: System[Any] | FilePath,
    enroll: CorpusSource,
    test: CorpusSource,
    *,
    background: CorpusSource | None = None,
    settings: Mapping[str, Any] | None = None,
    trials: FilePath | None = None,
    skip_bad: bool = False,
    p_target: float = 0.01,
    c_miss: float = 1.0,
    c_fa: float = 1.0,
) -> Evaluation:
    """Enrol the speakers of `enroll`, score them on the recordings of `test`, and count errors.

    Args:
        system: a trained system, or what `voxgauss.load` takes. With `background`, the name of a
            system to train on it with `settings`.
        trials: a trial list. Without one, every enrolled speaker is tried on every recording.
        skip_bad: leave out recordings that cannot be used, rather than list them all and stop.
        p_target: with `c_miss` and `c_fa`, the parameters of the detection cost.
    """
    min_dcf([1], [0], p_target, c_miss, c_fa)  # refuses bad costs before the long work
    plan = make_plan(read_corpus(enroll), read_corpus(test), trials)
    errors: list[VoxgaussError] = []
    started = time.perf_counter()
    if background is None:
        trained = _loaded(system, settings)
    else:
        trained = _trained(str(system), background, settings or {}, errors)
    seconds = {"load" if background is None else "train": time.perf_counter() - started}

    started = time.perf_counter()
    models = _enrol_all(trained, plan, errors)
    seconds["enroll"] = time.perf_counter() - started

    if errors and not skip_bad:
        models = [None] * len(models)  # go on only to find the bad test recordings too
    started = time.perf_counter()
    scores = _score_all(trained, models, plan, errors)
    seconds["score"] = time.perf_counter() - started

    errors = list({str(error): error for error in errors}.values())
    if errors and (not skip_bad or np.isnan(scores).all()):
        raise combined(errors)
    scored = dataclasses.replace(plan.trials, scores=scores).select(~np.isnan(scores))
    require_both_classes(scored.labelled_scores()[1])
    return Evaluation(
        **vars(Summary.of(scored, p_target, c_miss, c_fa)),
        system=trained,
        trials=scored,
        people=plan._replace(trials=scored).people(),
        seconds=seconds,
        skipped=list(map(str, errors)),
    )


def _trained(
    name: str, background: CorpusSource, settings: Mapping[str, Any], errors: list[VoxgaussError]
) -> System[Any]:
    """Train past bad recordings, so that one run finds those of all three corpora."""
    recipe, screen = registry.system_class(name), Screen(skip_bad=True)
    try:
        trained = recipe.train(background, screen, **settings)
    except VoxgaussError as error:
        if not screen.skipped:
            raise
        bad = combined([VoxgaussError(cause) for cause in screen.skipped])
        raise VoxgaussError(f"{bad}\nand training on the rest failed: {error}") from error
    errors += map(VoxgaussError, screen.skipped)
    return trained


def _loaded(system: System[Any] | FilePath, settings: Mapping[str, Any] | None) -> System[Any]:
    if settings:
        raise VoxgaussError("settings apply to training, which needs a background corpus")
    if isinstance(system, str) and system in registry.SYSTEMS:
        if system != "default":
            raise VoxgaussError(f"the system {system} must be trained; give a background corpus")
        return registry.load()
    return system if isinstance(system, System) else registry.load(system)


def _enrol_all(
    system: System[Any], plan: Plan, errors: list[VoxgaussError]
) -> list[SpeakerModel | None]:
    models = []
    for model, faults in each(functools.partial(jobs.enrol, system), plan.enrolments, "Enrolling"):
        models.append(model)
        errors += faults
    return models


def _score_all(
    system: System[Any],
    models: Sequence[SpeakerModel | None],
    plan: Plan,
    errors: list[VoxgaussError],
) -> Float64:
    trials, count = plan.trials, len(plan.tests)
    pairs = zip(models, plan.enrolments, strict=True)
    roster = [model for model, enrolment in pairs if model and enrolment.in_roster]
    rounds = math.ceil(count / (_BATCH_MULTIPLE * _MOST_TESTS_IN_BATCH))
    parts = spans(count, math.ceil(count / (_BATCH_MULTIPLE * rounds)))
    order = np.argsort(trials.test_index, kind="stable")
    ends = np.searchsorted(trials.test_index[order], [part.stop for part in parts[:-1]])
    places = np.split(order, ends)
    batches = [
        jobs.Batch(plan.tests[part], trials.speaker_index[at], trials.test_index[at] - part.start)
        for part, at in zip(parts, places, strict=True)
    ]
    scores = np.empty(len(trials))
    results = each(functools.partial(jobs.score, system, models, roster), batches, "Scoring")
    for at, (values, faults) in zip(places, results, strict=True):
        scores[at] = values
        errors += faults
    return scores
