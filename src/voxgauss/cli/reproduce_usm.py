"""`voxgauss reproduce usm`."""

from pathlib import Path
from typing import Annotated

import typer

from voxgauss.cli import options, output
from voxgauss.evaluation import usm as experiment
from voxgauss.evaluation.usm import Cell, Enrolment, UsmStudy


def usm(
    background: options.Background,
    enroll: options.Enroll,
    test: options.Test,
    components: Annotated[
        list[int], typer.Option(metavar="N", help="A size of each gender's UBM; may be repeated.")
    ] = [*experiment.COMPONENTS],  # noqa: B006
    seconds: Annotated[
        list[float], typer.Option(metavar="S", help="A length of enrolment; may be repeated.")
    ] = [*experiment.SECONDS],  # noqa: B006
    snr: Annotated[
        float, typer.Option(metavar="DB", help="The noisy enrolment's signal-to-noise ratio.")
    ] = experiment.NOISY_SNR_DB,
    settings: options.Settings = None,
    genders: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The genders of all the speakers.")
    ] = None,
    skip_bad: options.SkipBad = False,
    json: options.Json = False,
) -> None:
    """Finish Djellali and Laskri's table: does a universal speaker model help?"""
    study = experiment.study_usm(
        background, enroll, test, components=components, seconds=seconds, genders=genders,
        snr_db=snr, settings=options.parse_settings(settings), skip_bad=skip_bad,
    )  # fmt: skip
    output.note_skipped(study.skipped)
    if json:
        output.say_json(_as_dict(study))
    else:
        _say_tables(study)


def _as_dict(study: UsmStudy) -> dict[str, object]:
    eers = [
        {
            "system": cell.system, "components": cell.components, "t_norm": cell.t_norm,
            **cell.enrolment._asdict(), "eer": eer,
        }
        for cell, eer in study.eers.items()
    ]  # fmt: skip
    gender = study.gender._asdict()
    return {**study._asdict(), "eers": eers, "gender": gender, "skipped": len(study.skipped)}


def _say_tables(study: UsmStudy) -> None:
    output.say(
        f"{study.speakers:,} speakers; {study.targets:,} target and {study.nontargets:,} "
        "non-target trials. EER %, and in brackets with T-norm."
    )
    enrolments, systems, _, sizes = (dict.fromkeys(part) for part in zip(*study.eers, strict=True))

    def both(enrolment: Enrolment, system: str, size: int) -> str:
        plain, normed = (study.eers[Cell(enrolment, system, t, size)] for t in (False, True))
        return f"{100 * plain:.1f} ({100 * normed:.1f})"

    for enrolment in enrolments:
        rows = [[system, *(both(enrolment, system, size) for size in sizes)] for system in systems]
        output.say_table(["Components", *map(str, sizes)], rows, f"\nEnrolment of {enrolment}")
    labelled, wrong, unsure = study.gender
    if labelled:
        output.say(
            f"\nGender was wrong for {wrong / labelled:.1%} of {labelled:,} test recordings, "
            f"and unsure for {unsure / labelled:.1%}. It is meant for adults."
        )
    else:
        output.say("\nThe test corpus has no gender labels, so the gender error is unknown.")
    output.say(
        f"The paper reports {experiment.PAPER_EER:.0%} EER for the merged UBM at 8 components "
        f"and 60 s, and {experiment.PAPER_GENDER_ERROR:.0%} gender error."
    )
