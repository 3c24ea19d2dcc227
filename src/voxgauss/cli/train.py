"""`voxgauss train`."""

import dataclasses
import time
from pathlib import Path

import click

from voxgauss.cli import options, output
from voxgauss.io.corpus import read_corpus
from voxgauss.systems.recordings import Screen
from voxgauss.systems.registry import SYSTEMS, system_class


@click.command()
@click.argument("corpus", type=options.PATH)
@options.path("-o", "--output", "file", required=True, help="Where to save the system.")
@click.option("--system", default="default", metavar="NAME", help=f"{', '.join(SYSTEMS)}.")
@options.settings
@options.genders
@options.skip_bad
@options.scheduler
@options.json
def train(
    corpus: Path,
    file: Path,
    system: str,
    settings: dict[str, str],
    genders: Path | None,
    skip_bad: bool,
    scheduler: str | None,
    json: bool,
) -> None:
    """Train a system and save it.

    CORPUS holds speakers other than those whom you will enrol.
    """
    recipe, screen = system_class(system), Screen(skip_bad)
    options.require_outputs([file], inputs=[corpus, genders])
    background = read_corpus(corpus, genders)
    started = time.perf_counter()
    with options.running_on(scheduler):
        trained = recipe.train(background, screen, **settings)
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
