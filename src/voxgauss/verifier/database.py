"""The speaker database's format: one SQLite file, with its system and a row for each speaker."""

import contextlib
import os
import sqlite3
import zlib
from collections.abc import Iterator
from typing import NamedTuple, TypeVar

from voxgauss.errors import VoxgaussError
from voxgauss.systems.speaker import SpeakerModel
from voxgauss.verifier.transactions import transaction

Value = TypeVar("Value")

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"VoxG")
_SCHEMA = [
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
    # The system's fingerprint, and a random revision that every write renews.
    "CREATE TABLE state (system TEXT NOT NULL, revision INTEGER NOT NULL)",
    # "system" and "calibration", each in the serialisation of io/archive.py.
    "CREATE TABLE parts (name TEXT PRIMARY KEY, content BLOB NOT NULL)",
    """CREATE TABLE speakers (
        name TEXT PRIMARY KEY,
        checksum INTEGER NOT NULL,  -- CRC-32 of the name and the model, which ties them together
        speech_seconds REAL NOT NULL,
        recordings BLOB NOT NULL,   -- 4 bytes for each, to tell them from fresh speech
        model BLOB NOT NULL
    )""",
    "CREATE INDEX roster ON speakers (name, checksum)",  # lists everyone without reading a model
]


class Enrolled(NamedTuple):
    model: SpeakerModel
    recordings: bytes


class Tables:
    """The database, inside one transaction."""

    def __init__(self, connection: sqlite3.Connection, path: str) -> None:
        self._connection, self._execute, self.path = connection, connection.execute, path
        application, version = (
            self._execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("application_id", "user_version")
        )
        # What a first enrolment leaves if it is cut short.
        self.blank = not application and not os.path.getsize(path)
        if application != _APPLICATION_ID and not self.blank:
            raise VoxgaussError(f"{path}: not a voxgauss speaker database")
        if version > FORMAT_VERSION:
            raise VoxgaussError(
                f"{path}: has format version {version}, and this voxgauss reads up to "
                f"{FORMAT_VERSION}; upgrade voxgauss"
            )

    def create(self, fingerprint: str, system: bytes) -> None:
        for statement in _SCHEMA:
            self._execute(statement)
        self._execute("INSERT INTO state VALUES (?, 0)", [fingerprint])
        self.put_part("system", system)
        self.blank = False

    def state(self) -> tuple[str, int]:
        """Return the system's fingerprint and the revision."""
        row: tuple[str, int] | None = self._execute("SELECT system, revision FROM state").fetchone()
        if row is None:
            raise self.damaged("its state")
        return row

    def part(self, name: str) -> bytes | None:
        row = self._execute("SELECT rowid FROM parts WHERE name = ?", [name]).fetchone()
        if row is None:
            return None
        with self._connection.blobopen("parts", "content", row[0], readonly=True) as blob:
            return blob.read()  # one copy fewer than a SELECT makes

    def put_part(self, name: str, content: bytes) -> None:
        self._change("INSERT OR REPLACE INTO parts VALUES (?, ?)", name, content)

    def checksums(self) -> dict[str, int]:
        """Return each speaker's checksum, in the order of their names."""
        return self._by_name("checksum", int)

    def speech_seconds(self) -> dict[str, float]:
        return self._by_name("speech_seconds", float)

    def speaker(self, name: str) -> Enrolled:
        query = "SELECT checksum, recordings, model FROM speakers WHERE name = ?"
        match self._execute(query, [name]).fetchone():
            case None:
                raise self.unknown(name)
            case checksum, bytes(recordings), bytes(model) if checksum == _checksum(name, model):
                return Enrolled(SpeakerModel.from_bytes(model, self.path), recordings)
        raise self.damaged(f"the speaker {name!r}, who must be removed or replaced")

    def has(self, name: str) -> bool:
        return bool(self._execute("SELECT 1 FROM speakers WHERE name = ?", [name]).fetchone())

    def put(self, name: str, speaker: Enrolled) -> None:
        model = speaker.model.to_bytes()
        self._change(
            "INSERT OR REPLACE INTO speakers VALUES (?, ?, ?, ?, ?)",
            *(
                name,
                _checksum(name, model),
                speaker.model.speech_seconds,
                speaker.recordings,
                model,
            ),
        )

    def remove(self, name: str) -> None:
        if not self.has(name):
            raise self.unknown(name)
        self._change("DELETE FROM speakers WHERE name = ?", name)

    def unknown(self, name: str) -> VoxgaussError:
        return VoxgaussError(f"{self.path}: nobody named {name!r} is enrolled")

    def damaged(self, where: str) -> VoxgaussError:
        return VoxgaussError(f"{self.path}: the database is damaged, at {where}")

    def _by_name(self, column: str, kind: type[Value]) -> dict[str, Value]:
        found = dict(self._execute(f"SELECT name, {column} FROM speakers ORDER BY name"))
        if {*map(type, found)} - {str} or {*map(type, found.values())} - {kind}:
            raise self.damaged("its list of speakers")
        return found

    def _change(self, statement: str, *values: object) -> None:
        self._execute(statement, values)
        self._execute("UPDATE state SET revision = random()")


@contextlib.contextmanager
def opened(path: str, write: bool = False) -> Iterator[Tables]:
    """Yield the tables of a file that exists."""
    with transaction(path, write) as connection:
        yield Tables(connection, path)


def _checksum(name: str, model: bytes) -> int:
    return zlib.crc32(model, zlib.crc32(name.encode()))
