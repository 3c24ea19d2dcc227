"""`voxgauss demo`: a tour of the library on synthetic voices."""

import dataclasses
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from voxgauss import synthetic
from voxgauss._jobs import watched
from voxgauss.cli import options, output
from voxgauss.evaluation import Evaluation, evaluate
from voxgauss.systems.base import System
from voxgauss.systems.registry import SYSTEMS
from voxgauss.verifier import Verifier

_BACKGROUND, _ENROLLED = 40, 20
_PEOPLE = 2  # the seed of those who are enrolled, and of the stranger
_RATE = 16000
_STAGES = {"train": "Training", "enroll": "Enrolling", "score": "Scoring"}


@click.command()
@options.json
def demo(json: bool) -> None:
    """Take a tour on synthetic voices.

    Compares the systems, then enrols someone, accepts her and rejects a stranger.
    """
    if not json:
        output.say(
            f"These voices are synthetic: {_BACKGROUND} to train on, and {_ENROLLED} others to "
            "enrol and test.\nTheir error rates say nothing of real speech; for that, use "
            "`voxgauss evaluate`.\n"
        )
    background = synthetic.corpus(_BACKGROUND, 2, 3.0, seed=1)
    enroll = synthetic.corpus(_ENROLLED, 2, 4.0, seed=_PEOPLE)
    test = synthetic.corpus(_ENROLLED, 4, 2.0, seed=_PEOPLE, first_take=2)
    results = {
        name: evaluate(name, enroll, test, background=background)
        for name in watched(SYSTEMS, "Systems", len(SYSTEMS))
    }
    results["wideband"] = evaluate("wideband", enroll, test)
    claims = _verify_someone(results["default"].system, enroll)
    if json:
        systems = [{**result.as_dict(), "system": name} for name, result in results.items()]
        output.say_json({"synthetic": True, "systems": systems, "decisions": claims})
    else:
        _say_systems(results)
        _say_claims(claims)


def _verify_someone(
    system: System[Any], enroll: Mapping[str, list[synthetic.Take]]
) -> list[dict[str, Any]]:
    """Enrol everyone, the first as Ana; then she, and a woman not enrolled, claim to be her."""
    first, *others = enroll
    claims = []
    with tempfile.TemporaryDirectory() as folder, Verifier(Path(folder, "db"), system) as verifier:
        verifier.enroll("ana", enroll[first])
        for name in others:
            verifier.enroll(name, enroll[name])
        for who, index in [("ana", 0), ("a stranger", _ENROLLED)]:
            samples = synthetic.utterance(synthetic.voice(index, _PEOPLE), 8.0, _RATE, take=9)
            decision = verifier.verify("ana", (samples, _RATE))
            claims.append({"voice": who, **dataclasses.asdict(decision)})
    return claims


def _say_systems(results: Mapping[str, Evaluation]) -> None:
    rows = [
        [name, f"{result.eer:.1%}"]
        + [f"{result.seconds[s]:.2f} s" if s in result.seconds else "shipped" for s in _STAGES]
        for name, result in results.items()
    ]
    output.say_table(["System", "EER", *_STAGES.values()], rows)


def _say_claims(claims: list[dict[str, Any]]) -> None:
    output.say(f"\nEnrolled ana and {_ENROLLED - 1} others in a database. Who claims to be her?")
    for claim in claims:
        output.say(
            f"  {claim['voice']:<10}  {'accepted' if claim['accepted'] else 'rejected'}  "
            f"(score {claim['score']:.2f}, threshold {claim['threshold']:.2f})"
        )
