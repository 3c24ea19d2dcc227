"""`voxgauss info`."""

import platform

import numpy as np

import voxgauss
from voxgauss.cli import options, output


def info(json: options.Json = False) -> None:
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
