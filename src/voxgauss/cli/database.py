"""`voxgauss enroll`, `verify`, `identify`, `speakers`, `remove` and `calibrate`."""

import dataclasses
from pathlib import Path

import click

from voxgauss.cli import options, output
from voxgauss.errors import VoxgaussError
from voxgauss.io.audio import Excerpt
from voxgauss.io.names import speaker_name
from voxgauss.systems.recordings import Screen
from voxgauss.verifier import Decision, Identification, Verifier

REJECTED = 1

_database = click.argument("database", type=options.PATH, metavar="DB")
_name = click.argument("name")
_rate = click.option(
    "--false-accept-rate",
    "rate",
    type=float,
    metavar="FRACTION",
    help="The share of strangers to let through: 0.01, unless calibrated for another.",
)


@click.command()
@_database
@_name
@options.audio
@click.option(
    "--model", metavar="FILE", help="A new database's system: wideband, telephone or a trained one."
)
@click.option("--add", is_flag=True, help="Add to an enrolled speaker.")
@click.option("--replace", is_flag=True, help="Start a speaker again.")
@options.channel
@options.json
def enroll(
    database: Path,
    name: str,
    audio: tuple[Path, ...],
    model: str | None,
    add: bool,
    replace: bool,
    channel: int | None,
    json: bool,
) -> None:
    """Enrol a speaker. The first enrolment makes the database."""
    name, recordings = speaker_name(name), [Excerpt(path, channel) for path in audio]
    seconds = Verifier(database, model).enroll(name, recordings, add=add, replace=replace)
    if json:
        output.say_json({"speaker": name, "speech_seconds": seconds})
    else:
        output.say(f"Enrolled {name} with {seconds:.1f} s of speech")


@click.command()
@_database
@_name
@click.argument("audio", type=options.PATH)
@_rate
@options.channel
@options.json
def verify(
    database: Path, name: str, audio: Path, rate: float | None, channel: int | None, json: bool
) -> None:
    """Decide whether NAME is speaking. Exits with 0 if accepted, 1 if rejected, 2 on an error."""
    decision = Verifier(database, false_accept_rate=rate).verify(name, Excerpt(audio, channel))
    if json:
        output.say_json(dataclasses.asdict(decision))
    else:
        llr = "" if decision.llr is None else f", log-likelihood ratio {decision.llr:.1f}"
        output.say(
            f"{'Accepted' if decision else 'Rejected'} as {decision.speaker}: {_grounds(decision)}"
            f"{llr}"
        )
    if not decision:
        click.get_current_context().exit(REJECTED)


@click.command()
@_database
@options.audio
@click.option("--top", default=3, metavar="N", help="How many speakers to rank.")
@_rate
@options.channel
@options.json
def identify(
    database: Path,
    audio: tuple[Path, ...],
    top: int,
    rate: float | None,
    channel: int | None,
    json: bool,
) -> None:
    """Say who is speaking in each file, or "nobody" for a stranger."""
    verifier = Verifier(database, false_accept_rate=rate)
    if not verifier.speech_seconds():  # or the database's fault would be laid to each recording
        raise VoxgaussError(f"{database}: nobody is enrolled")
    recordings = [Excerpt(path, channel) for path in audio]
    answers = Screen().map(lambda one: verifier.identify(one, top), recordings, "Identifying")
    found = [(audio[index], answer) for index, answer in answers]
    if json:
        output.say_json([
            {
                "file": path,
                **dataclasses.asdict(answer),
                "ranking": [{"speaker": name, "score": score} for name, score in answer.ranking],
            }
            for path, answer in found
        ])  # fmt: skip
        return
    for path, answer in found:
        output.say(f"{path}: {answer.speaker or 'nobody'} ({_grounds(answer)})")
        output.say("\n".join(f"  {score:7.2f}  {name}" for name, score in answer.ranking))


@click.command()
@_database
@options.json
def speakers(database: Path, json: bool) -> None:
    """List the enrolled speakers."""
    enrolled = Verifier(database).speech_seconds().items()
    if json:
        output.say_json([{"speaker": name, "speech_seconds": time} for name, time in enrolled])
    elif enrolled:
        output.say_fields({name: f"{seconds:6.1f} s of speech" for name, seconds in enrolled})
    else:
        output.note("Nobody is enrolled")


@click.command()
@_database
@_name
@options.json
def remove(database: Path, name: str, json: bool) -> None:
    """Remove a speaker, and overwrite their voiceprint."""
    name = speaker_name(name)
    Verifier(database).remove(name)
    if json:
        output.say_json({"removed": name})
    else:
        output.say(f"Removed {name}")


@click.command()
@_database
@click.argument("corpus", type=options.PATH)
@_rate
@options.skip_bad
@options.json
def calibrate(database: Path, corpus: Path, rate: float | None, skip_bad: bool, json: bool) -> None:
    """Fit the threshold and log-likelihood ratios to your speech.

    CORPUS holds labelled speech, like what will be verified.
    """
    report = Verifier(database).calibrate(corpus, rate, skip_bad)
    output.note_skipped(report.skipped)
    if json:
        output.say_json({**dataclasses.asdict(report), "skipped": len(report.skipped)})
        return
    percent = 100 * report.false_accept_rate
    output.say_fields({
        "Trials": f"{report.targets:,} target, {report.nontargets:,} non-target",
        "Threshold": f"{report.threshold:.3f}, for {percent:g}% false accepts",
        "False accepts": f"{report.false_accepts:.2%}",
        "False rejects": f"{report.false_rejects:.2%}",
        "EER": f"{report.eer:.2%}",
        "Cllr": f"{report.cllr:.3f}",
    })  # fmt: skip


def _grounds(answer: Decision | Identification) -> str:
    return (
        f"score {answer.score:.2f}, threshold {answer.threshold:.2f}, "
        f"{answer.speech_seconds:.1f} s of speech"
    )
