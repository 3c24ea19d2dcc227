"""`voxgauss reproduce usm`."""

from pathlib import Path

import click

from voxgauss.cli import options, output
from voxgauss.evaluation import usm as experiment
from voxgauss.evaluation.usm import Cell, Enrolment, UsmStudy


@click.command()
@options.background
@options.enroll
@options.test
@click.option(
    "--components",
    default=experiment.COMPONENTS,
    multiple=True,
    metavar="N",
    help="A size of each gender's UBM; may be repeated.",
)
@click.option(
    "--seconds",
    type=float,
    default=experiment.SECONDS,
    multiple=True,
    metavar="S",
    help="A length of enrolment; may be repeated.",
)
@click.option(
    "--snr",
    type=float,
    default=experiment.NOISY_SNR_DB,
    metavar="DB",
    help="The noisy enrolment's signal-to-noise ratio.",
)
@options.settings
@options.path("--genders", help="The genders of all the speakers.")
@options.skip_bad
@options.json
def usm(
    background: Path,
    enroll: Path,
    test: Path,
    components: tuple[int, ...],
    seconds: tuple[float, ...],
    snr: float,
    settings: dict[str, str],
    genders: Path | None,
    skip_bad: bool,
    json: bool,
) -> None:
    """Finish Djellali and Laskri's table: does a universal speaker model help?"""
    study = experiment.study_usm(
        background, enroll, test, components=components, seconds=seconds, genders=genders,
        snr_db=snr, settings=settings, skip_bad=skip_bad,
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
