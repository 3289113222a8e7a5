"""A study's SQLite database: its settings, and one record for each finished instance."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from hboa.base.files import MissingFileError
from hboa.studies.settings import Settings, require_same

APPLICATION_ID = int.from_bytes(b"hboa")
VERSION = 1

_SCHEMA = (
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {VERSION}",
    "CREATE TABLE study (settings TEXT NOT NULL)",
    """CREATE TABLE records (
        cell INTEGER NOT NULL,
        instance INTEGER NOT NULL,
        release TEXT NOT NULL,
        rows TEXT NOT NULL,
        error TEXT,
        PRIMARY KEY (cell, instance)
    )""",
)


class Record(NamedTuple):
    """One instance: a row for each algorithm. If any row has an `error`, so has the record."""

    cell: int
    instance: int
    release: str
    rows: list[dict[str, Any]]
    error: str | None = None


class Store:
    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.path, self._connection = path, connection

    @property
    def settings(self) -> Settings:
        if self._one("PRAGMA application_id") != APPLICATION_ID:
            raise ValueError(f"{self.path} is not a study database")
        if (version := self._one("PRAGMA user_version")) != VERSION:
            raise ValueError(
                f"{self.path} has format version {version}, "
                f"but this release of hboa reads version {VERSION}"
            )
        return msgspec.json.decode(self._one("SELECT settings FROM study"), type=Settings)

    def adopt(self, settings: Settings) -> None:
        """Start a new database with these settings, or check that an old one has the same."""
        with self._connection as connection:
            connection.execute("BEGIN IMMEDIATE")
            if self._one("SELECT count(*) FROM sqlite_master") == 0:
                for statement in _SCHEMA:
                    connection.execute(statement)
            else:
                old = self.settings
                cure = "Undo the change to resume, or start again with a new --out"
                require_same(old, settings, str(self.path), "the study now", cure)
                settings = msgspec.structs.replace(settings, imports=old.imports | settings.imports)
            connection.execute("DELETE FROM study")  # The title and the paper may change.
            connection.execute(
                "INSERT INTO study VALUES (?)", [msgspec.json.encode(settings).decode()]
            )

    def add(self, records: Iterable[Record]) -> None:
        """All or nothing, and on disk on return. A failure never replaces a result."""
        values = [record._replace(rows=json.dumps(record.rows)) for record in records]  # type: ignore[arg-type]
        with self._connection as connection:
            connection.executemany(
                """INSERT INTO records VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
                SET release = excluded.release, rows = excluded.rows, error = excluded.error
                WHERE error IS NOT NULL""",
                values,
            )

    def finished(self) -> Iterator[tuple[int, int]]:
        """The cell and the number of each instance that has its results."""
        return self._connection.execute("SELECT cell, instance FROM records WHERE error IS NULL")

    def finished_rows(self, cell: int, instance: int) -> dict[str, dict[str, Any]]:
        """By algorithm, those of an instance's rows that need no second try."""
        query = "SELECT rows FROM records WHERE cell = ? AND instance = ?"
        found = self._connection.execute(query, (cell, instance)).fetchall()
        rows = _decoded(found[0][0]) if found else []
        return {row["algorithm"]: row for row in rows if "error" not in row}

    def records(self) -> Iterator[Record]:
        """By cell, then by instance. Read in pages, so that a running study is never locked out."""
        last = (-1, -1)
        query = "SELECT * FROM records WHERE (cell, instance) > (?, ?) ORDER BY 1, 2 LIMIT 1000"
        while page := self._connection.execute(query, last).fetchall():
            for cell, instance, release, rows, error in page:
                yield Record(cell, instance, release, _decoded(rows), error)
            last = page[-1][:2]

    def _one(self, query: str) -> Any:
        return self._connection.execute(query).fetchone()[0]


def _decoded(rows: str) -> list[dict[str, Any]]:
    try:
        return msgspec.json.decode(rows)
    except msgspec.DecodeError:  # It is the faster, but takes no NaN or Infinity.
        return json.loads(rows)


@contextmanager
def opened(path: str | os.PathLike[str], create: bool = False) -> Iterator[Store]:
    path = Path(path)
    if not create and not path.exists():
        raise MissingFileError(f"no such file: {path}")
    if not path.parent.is_dir():
        raise MissingFileError(f"no such directory: {path.parent}")
    try:
        with closing(sqlite3.connect(path.absolute(), timeout=60)) as connection:
            yield Store(path, connection)
    except sqlite3.OperationalError as error:
        raise OSError(f"{path}: {error}; what it already holds is safe") from error
    except sqlite3.DatabaseError as error:
        raise ValueError(f"{path} is not a whole study database: {error}") from error
