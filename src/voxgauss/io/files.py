"""Reading and writing whole files, with the system's errors turned into ours."""

import contextlib
import os
import stat
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from voxgauss import limits
from voxgauss.errors import VoxgaussError

FilePath: TypeAlias = str | os.PathLike[str]


def as_path(path: object) -> str:
    """Return `path` as text, if it can name a file."""
    if not isinstance(path, str | bytes | os.PathLike):
        raise VoxgaussError(f"expected the path of a file, not {type(path).__name__}")
    try:
        encoded = os.fsencode(path)
    except UnicodeEncodeError as error:
        raise VoxgaussError(f"{path!r} is not a path in this system's {error.encoding}") from error
    if not encoded or b"\0" in encoded:
        raise VoxgaussError(f"{path!r} is not the path of a file")
    return os.fsdecode(encoded)


@contextlib.contextmanager
def accessing(path: FilePath, action: str = "read") -> Iterator[None]:
    """Report an OSError inside the block as a failure to read (or write) `path`."""
    try:
        yield
    except OSError as error:
        raise VoxgaussError(f"{path}: cannot {action}: {error.strerror or error}") from error


def require_model_size(size: int, source: FilePath) -> None:
    """Refuse a model of more bytes than the limit."""
    if size > limits.MAX_MODEL_BYTES:
        raise VoxgaussError(
            f"{source}: {size:,} bytes is over the limit of {limits.MAX_MODEL_BYTES:,} for a model"
        )


def read_model_file(path: FilePath) -> bytes:
    """Return the content of a file, unless it is too large to be a model."""
    with accessing(path), open(as_path(path), "rb") as file:
        size = os.fstat(file.fileno()).st_size  # 0 for a pipe
        require_model_size(size, path)
        data = file.read(size or limits.MAX_MODEL_BYTES + 1)
    require_model_size(len(data), path)
    return data


def require_writable(path: FilePath) -> None:
    """Raise now, before long work, if the result could not be written to `path`."""
    target = os.path.realpath(as_path(path))
    if os.path.isdir(target):
        raise VoxgaussError(f"{path}: cannot write: it is a folder")
    if not os.access(path if os.path.exists(path) else os.path.dirname(target), os.W_OK):
        raise VoxgaussError(f"{path}: cannot write: it is read-only, or its folder is missing")


def write_atomically(path: FilePath, data: bytes | Iterable[bytes]) -> None:
    """Write `data` so that a crash or a full disk leaves the old content or the new, whole.

    A file that exists keeps its permissions, and a symbolic link stays one.
    """
    require_writable(path)
    pieces = [data] if isinstance(data, bytes) else data
    with accessing(path, "write"):
        if os.path.exists(path) and not os.path.isfile(path):
            with open(path, "wb") as stream:  # a pipe or a device must not be replaced
                stream.writelines(pieces)
        else:
            _replace(os.path.realpath(path), pieces)


def _replace(target: str, pieces: Iterable[bytes]) -> None:
    folder = os.path.dirname(target)
    temporary = os.path.join(folder, f".voxgauss-{os.urandom(8).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            with contextlib.suppress(FileNotFoundError):
                os.chmod(temporary, stat.S_IMODE(os.stat(target).st_mode))
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(temporary)
    _sync_folder(folder)


def _sync_folder(folder: str) -> None:
    """Make a rename outlast a power cut, on the file systems that can sync a folder."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
