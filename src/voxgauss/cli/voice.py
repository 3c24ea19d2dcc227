"""`voxgauss voice`."""

import math
from pathlib import Path
from typing import Any

import click

from voxgauss.cli import options, output
from voxgauss.io.audio import Excerpt
from voxgauss.systems.recordings import Screen
from voxgauss.systems.voice.profile import VoiceProfile, describe_voice
from voxgauss.systems.voice.vectors import NAMES

_GENDERS = {"f": "female", "m": "male", "unsure": "unsure"}


@click.command()
@options.audio
@options.path("--plot", help="Draw the tracks and clusters: .png, .svg or .pdf.")
@options.channel
@options.skip_bad
@options.json
def voice(
    audio: tuple[Path, ...], plot: Path | None, channel: int | None, skip_bad: bool, json: bool
) -> None:
    """Measure pitch, formants, gender and seconds of speech.

    Frequencies are medians over voiced frames. Gender is an estimate, meant for adults.
    """
    if plot:
        from voxgauss.evaluation import plots, voice_plot

        plots.require_matplotlib()
        voice_plot.require_room(len(audio))
        options.require_outputs([plot], audio)
    screen, recordings = Screen(skip_bad), [Excerpt(path, channel) for path in audio]
    results: list[Any] = []  # not the profiles, whose tracks would pile up
    drawn = []
    for index, profile in screen.map(describe_voice, recordings, "Measuring"):
        results.append((_fields if json else _row)(audio[index], profile))
        if plot:
            drawn.append((str(audio[index]), recordings[index], profile))
    if plot:
        plots.save_figure(voice_plot.draw_voices(drawn), plot)
    output.note_skipped(screen.skipped)
    if json:
        output.say_json(results)
    else:
        columns = ["File", "Gender", "Confidence", "Speech s", *(f"{name} Hz" for name in NAMES)]
        output.say_table(columns, results, names=2)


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
