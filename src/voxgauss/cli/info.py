"""`voxgauss info`."""

import platform

import click
import numpy as np

import voxgauss
from voxgauss.cli import options, output


@click.command()
@options.json
def info(json: bool) -> None:
    """Show the version, the kernel build and the number of threads."""
    facts = {
        "version": voxgauss.__version__,
        "isa": voxgauss.isa(),
        "threads": voxgauss.thread_count(),
        "python": platform.python_version(),
        "numpy": np.__version__,
        "platform": f"{platform.system()} {platform.machine()}",
    }
    if json:
        output.say_json(facts)
    else:
        output.say_fields(facts)
