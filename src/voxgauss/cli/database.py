"""`voxgauss enroll`, `verify`, `identify`, `speakers`, `remove` and `calibrate`."""

import dataclasses
from pathlib import Path
from typing import Annotated

import typer

from voxgauss.cli import options, output
from voxgauss.io.audio import Excerpt
from voxgauss.io.names import speaker_name
from voxgauss.systems.recordings import Screen
from voxgauss.verifier import Decision, Identification, Verifier

REJECTED = 1

Database = Annotated[Path, typer.Argument(metavar="DB", help="The speaker database.")]
Name = Annotated[str, typer.Argument(metavar="NAME", help="The speaker.")]
Recordings = Annotated[list[Path], typer.Argument(metavar="AUDIO...", help="Audio files.")]
Rate = Annotated[
    float | None,
    typer.Option(
        "--false-accept-rate",
        metavar="FRACTION",
        help="The share of strangers to let through: 0.01, unless calibrated for another.",
    ),
]
Channel = Annotated[
    int | None, typer.Option(metavar="N", help="Of several channels, the speaker's, from 0.")
]


def enroll(
    database: Database,
    name: Name,
    audio: Recordings,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="FILE", help="A new database's system: wideband, telephone or a trained one."
        ),
    ] = None,
    add: Annotated[bool, typer.Option("--add", help="Add to an enrolled speaker.")] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Start a speaker again.")] = False,
    channel: Channel = None,
    json: options.Json = False,
) -> None:
    """Enrol a speaker. The first enrolment makes the database."""
    name, recordings = speaker_name(name), [Excerpt(path, channel) for path in audio]
    seconds = Verifier(database, model).enroll(name, recordings, add=add, replace=replace)
    if json:
        output.say_json({"speaker": name, "speech_seconds": seconds})
    else:
        output.say(f"Enrolled {name} with {seconds:.1f} s of speech")


def verify(
    database: Database,
    name: Name,
    audio: Annotated[Path, typer.Argument(metavar="AUDIO", help="An audio file.")],
    rate: Rate = None,
    channel: Channel = None,
    json: options.Json = False,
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
        raise typer.Exit(REJECTED)


def identify(
    database: Database,
    audio: Recordings,
    top: Annotated[int, typer.Option(metavar="N", help="How many speakers to rank.")] = 3,
    rate: Rate = None,
    channel: Channel = None,
    json: options.Json = False,
) -> None:
    """Say who is speaking in each file, or "nobody" for a stranger."""
    verifier = Verifier(database, false_accept_rate=rate)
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


def speakers(database: Database, json: options.Json = False) -> None:
    """List the enrolled speakers."""
    enrolled = Verifier(database).speech_seconds().items()
    if json:
        output.say_json([{"speaker": name, "speech_seconds": time} for name, time in enrolled])
    elif enrolled:
        output.say_fields({name: f"{seconds:6.1f} s of speech" for name, seconds in enrolled})
    else:
        output.note("Nobody is enrolled")


def remove(database: Database, name: Name, json: options.Json = False) -> None:
    """Remove a speaker, and overwrite their voiceprint."""
    name = speaker_name(name)
    Verifier(database).remove(name)
    if json:
        output.say_json({"removed": name})
    else:
        output.say(f"Removed {name}")


def calibrate(
    database: Database,
    corpus: Annotated[
        Path, typer.Argument(metavar="CORPUS", help="Labelled speech, like what will be verified.")
    ],
    rate: Rate = None,
    skip_bad: options.SkipBad = False,
    json: options.Json = False,
) -> None:
    """Fit the threshold and log-likelihood ratios to your own speakers and microphones."""
    report = Verifier(database).calibrate(corpus, rate, skip_bad)
    output.note_skipped(report.skipped)
    if json:
        output.say_json({**dataclasses.asdict(report), "skipped": len(report.skipped)})
        return
    output.say_fields({
        "Trials": f"{report.targets:,} target, {report.nontargets:,} non-target",
        "Threshold": f"{report.threshold:.3f}, for {100 * report.false_accept_rate:g}% false accepts",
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
