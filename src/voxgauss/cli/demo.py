"""`voxgauss demo`: a tour of the library on synthetic voices."""

import dataclasses
import tempfile
from pathlib import Path
from typing import Any

import click

from voxgauss import synthetic
from voxgauss._jobs import watched
from voxgauss.cli import options, output
from voxgauss.evaluation import Evaluation, evaluate
from voxgauss.systems.registry import SYSTEMS
from voxgauss.verifier import Verifier

_BACKGROUND, _ENROLLED, _TESTS_EACH = 40, 20, 4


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
    results = _compare_systems()
    if not json:
        _say_systems(results)
    claims = _verify_someone()
    if json:
        systems = [result.as_dict() for result in results]
        output.say_json({"synthetic": True, "systems": systems, "decisions": claims})
    else:
        _say_claims(claims)


def _compare_systems() -> list[Evaluation]:
    background = synthetic.corpus(_BACKGROUND, 2, 3.0, seed=1)
    enroll = synthetic.corpus(_ENROLLED, 2, 4.0, seed=2)
    test = synthetic.corpus(_ENROLLED, _TESTS_EACH, 2.0, seed=2, first_take=2)
    names = watched(SYSTEMS, "Systems", len(SYSTEMS))
    return [evaluate(name, enroll, test, background=background) for name in names]


def _verify_someone() -> list[dict[str, Any]]:
    """Enrol Ana with the shipped system; then she, and another woman, claim to be her."""
    (*enrolment, ana), _, (stranger, *_) = synthetic.corpus(3, 4, 4.0, seed=3).values()
    with tempfile.TemporaryDirectory() as folder, Verifier(Path(folder, "demo.db")) as verifier:
        verifier.enroll("ana", enrolment)
        return [
            {"voice": voice, **dataclasses.asdict(verifier.verify("ana", recording))}
            for voice, recording in [("ana", ana), ("a stranger", stranger)]
        ]


def _say_systems(results: list[Evaluation]) -> None:
    rows = [
        [result.system.name, f"{result.eer:.1%}", *map("{:.2f} s".format, result.seconds.values())]
        for result in results
    ]
    output.say_table(["System", "EER", "Training", "Enrolling", "Scoring"], rows)


def _say_claims(claims: list[dict[str, Any]]) -> None:
    output.say("\nEnrolled ana in a new database, with the shipped system. Who claims to be her?")
    for claim in claims:
        output.say(
            f"  {claim['voice']:<10}  {'accepted' if claim['accepted'] else 'rejected'}  "
            f"(score {claim['score']:.2f}, threshold {claim['threshold']:.2f})"
        )
