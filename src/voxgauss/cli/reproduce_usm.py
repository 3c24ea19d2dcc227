"""`voxgauss reproduce usm`."""

from typing import Annotated

import typer

from voxgauss.cli import options, output
from voxgauss.evaluation import usm as experiment
from voxgauss.io.corpus import read_corpus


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
    genders: options.Genders = None,
    skip_bad: options.SkipBad = False,
    json: options.Json = False,
) -> None:
    """Finish Djellali and Laskri's table: does a universal speaker model help?"""
    study = experiment.study_usm(
        read_corpus(background, genders), enroll, test, components=components, seconds=seconds,
        snr_db=snr, settings=options.parse_settings(settings), skip_bad=skip_bad,
    )  # fmt: skip
    output.note_skipped(study.skipped)
    if json:
        output.say_json(study._asdict())
