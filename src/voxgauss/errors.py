"""The exceptions that bad input raises."""

import contextlib
from collections.abc import Iterator


class VoxgaussError(ValueError):
    """Input that voxgauss cannot use. The message names the cause."""


class NoSpeechError(VoxgaussError):
    """A recording that holds silence, steady noise or a hum, but no speech."""


@contextlib.contextmanager
def blaming(source: object) -> Iterator[None]:
    """While a model is rebuilt from stored content, name `source` in whatever goes wrong."""
    try:
        yield
    except VoxgaussError as error:
        raise VoxgaussError(f"{source}: {error}") from error
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise VoxgaussError(f"{source}: incomplete or malformed content ({error!r})") from error
