"""The packages that only some features need."""

import importlib
from typing import Any

from voxgauss.errors import VoxgaussError


def import_extra(module: str, extra: str, purpose: str) -> Any:
    """Import `module`, or raise an error that tells how to install the `extra` that brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise VoxgaussError(
            f"{purpose} needs the {extra} extra ({error}); "
            f'in a clone of voxgauss, run: pip install ".[{extra}]"'
        ) from error
