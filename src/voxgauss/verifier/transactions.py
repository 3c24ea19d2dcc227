"""Transactions on an SQLite file that outlast crashes, threads and forks.

Each has a connection of its own, so none is ever open across a fork, which SQLite forbids. The
rollback journal is kept: a write-ahead log would hold on to removed voiceprints.
"""

import contextlib
import os
import sqlite3
import threading
from collections.abc import Iterator
from pathlib import Path

from voxgauss.errors import VoxgaussError
from voxgauss.io.files import accessing

_PATIENCE_SECONDS = 60.0
_OWNER_ONLY = 0o600
_CAUSES = {
    "SQLITE_BUSY": "another process has kept the database locked",
    "SQLITE_FULL": "cannot write: the disk is full",
    "SQLITE_IOERR_WRITE": "cannot write: the disk is full or failing",
    "SQLITE_READONLY": "cannot write: the database or its folder is read-only",
    "SQLITE_CANTOPEN": "cannot open the database or its journal; check their permissions",
    "SQLITE_NOTADB": "not a voxgauss speaker database",
    "SQLITE_CORRUPT": "the database is damaged",
    "SQLITE_ERROR": "the database is damaged",
}

# Held for a whole transaction, so a fork waits for it. It also keeps `claim` from closing a file
# that another thread has locked, which on POSIX would drop that lock.
_lock = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire,
        after_in_parent=_lock.release,
        after_in_child=_lock._at_fork_reinit,  # type: ignore[attr-defined]
    )


def claim(path: str) -> None:
    """Make sure that the file exists and, while it is still empty, that it is private."""
    with _lock, accessing(path, "write"):
        if not os.path.exists(path):
            os.close(os.open(path, os.O_WRONLY | os.O_CREAT, _OWNER_ONLY))
        if os.path.isfile(path) and not os.path.getsize(path):
            os.chmod(path, _OWNER_ONLY)


@contextlib.contextmanager
def transaction(path: str, write: bool = False) -> Iterator[sqlite3.Connection]:
    """Yield a connection to a file that exists. Commit at the end, unless the block raises."""
    if not os.path.isfile(path):
        raise VoxgaussError(f"{path}: not a voxgauss speaker database: it is not a file")
    # Even a reader asks to write, so that it can roll back what a killed writer left.
    uri = f"{Path(path).as_uri()}?mode=rw"
    try:
        with (
            _lock,
            contextlib.closing(
                sqlite3.connect(uri, _PATIENCE_SECONDS, isolation_level=None, uri=True)
            ) as connection,
        ):
            if write:
                connection.execute("PRAGMA secure_delete = ON")
                connection.execute("PRAGMA synchronous = EXTRA")  # also syncs the journal's removal
            connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield connection
            connection.execute("COMMIT")
    except (sqlite3.Error, UnicodeDecodeError) as error:
        code = getattr(error, "sqlite_errorname", None) or "SQLITE_CORRUPT"
        cause = next((text for name, text in _CAUSES.items() if code.startswith(name)), "failed")
        raise VoxgaussError(f"{path}: {cause} ({error})") from error
