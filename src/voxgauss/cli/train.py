"""`voxgauss train`."""

import dataclasses
import time
from pathlib import Path
from typing import Annotated

import typer

from voxgauss.cli import options, output
from voxgauss.io.corpus import read_corpus
from voxgauss.systems.recordings import Screen
from voxgauss.systems.registry import SYSTEMS, system_class


def train(
    corpus: Annotated[Path, typer.Argument(help="Speakers other than those you will enrol.")],
    file: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="Where to save the system.")
    ],
    system: Annotated[str, typer.Option(metavar="NAME", help=", ".join(SYSTEMS))] = "default",
    settings: options.Settings = None,
    genders: options.Genders = None,
    skip_bad: options.SkipBad = False,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
) -> None:
    """Train a system on a background corpus and save it."""
    recipe, screen = system_class(system), Screen(skip_bad)
    chosen = dataclasses.asdict(recipe.settings_class.parse(options.parse_settings(settings)))
    options.require_outputs([file], inputs=[corpus, genders])
    background = read_corpus(corpus, genders)
    started = time.perf_counter()
    with options.running_on(scheduler):
        trained = recipe.train(background, screen, **chosen)
    seconds = time.perf_counter() - started
    trained.save(file)
    recordings = sum(map(len, background.values())) - len(screen.skipped)
    output.note_skipped(screen.skipped)
    if json:
        output.say_json({
            "system": trained.name, "file": file, "fingerprint": trained.fingerprint,
            "settings": dataclasses.asdict(trained.settings), "speakers": len(background),
            "recordings": recordings, "skipped": len(screen.skipped), "seconds": seconds,
        })  # fmt: skip
    else:
        skipped = f" ({len(screen.skipped)} skipped)" if screen.skipped else ""
        output.say(
            f"Trained {trained.name} on {recordings:,} recordings{skipped} of "
            f"{len(background):,} speakers in {seconds:.1f} s, and saved it to {file}"
        )
