"""`voxgauss voice`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from voxgauss.cli import options, output
from voxgauss.io.audio import Excerpt
from voxgauss.systems.recordings import Screen
from voxgauss.systems.voice.profile import VoiceProfile, describe_voice

_GENDERS = {"f": "female", "m": "male", "unsure": "unsure"}


def voice(
    audio: Annotated[list[Path], typer.Argument(help="Recordings, each of one talker.")],
    channel: Annotated[
        int | None, typer.Option(help="The talker's channel, counted from 0.")
    ] = None,
    skip_bad: options.SkipBad = False,
    json: options.Json = False,
) -> None:
    """Measure pitch, formants, gender and seconds of speech.

    Frequencies are medians over voiced frames. Gender is an estimate, meant for adults.
    """
    screen, recordings = Screen(skip_bad), [Excerpt(path, channel) for path in audio]
    found = [(audio[i], one) for i, one in screen.map(describe_voice, recordings, "Measuring")]
    output.note_skipped(screen.skipped)
    if json:
        output.say_json([_fields(path, profile) for path, profile in found])
    else:
        columns = ["File", "Gender", "Confidence", "Speech s", *(f"F{k} Hz" for k in range(5))]
        output.say_table(columns, [_row(path, profile) for path, profile in found], names=2)


def _fields(path: Path, profile: VoiceProfile) -> dict[str, object]:
    return {
        "file": path,
        "f0": profile.f0,
        "formants": profile.formants,
        "gender": profile.gender.label,
        "confidence": profile.gender.confidence,
        "speech_seconds": profile.speech_seconds,
    }


def _row(path: Path, profile: VoiceProfile) -> list[object]:
    gender, seconds = profile.gender, f"{profile.speech_seconds:.1f}"
    hz = ["-" if math.isnan(value) else round(value) for value in (profile.f0, *profile.formants)]
    return [path, _GENDERS[gender.label], f"{min(gender.confidence, 0.99):.0%}", seconds, *hz]
