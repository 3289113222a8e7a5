"""A study's rows as CSV."""

import csv as csv_module
import os
import pickle
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any

from hboa.base.files import replacing
from hboa.studies.results import Databases, merged

_LAST = ["error", "version"]
_NOT_COMPACT = ("_low", "_high", "_seconds", "version")
_ROWS_AT_ONCE, _BYTES_IN_MEMORY = 1000, 16 << 20
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def export(databases: Databases, csv: str | os.PathLike[str], *, compact: bool = False) -> int:
    """Write one row per instance and algorithm, and return how many. Shards are merged.

    `compact` leaves out intervals, timings and curves, and rounds to six digits.
    """
    path = Path(csv)
    if _is_database(path):
        raise ValueError(f"{path} is a database, and the CSV would overwrite it")
    # The header needs every row. Setting them aside costs less than reading them again, and a
    # running study cannot add a column in between.
    with merged(databases) as results, SpooledTemporaryFile(_BYTES_IN_MEMORY) as aside:
        columns = dict.fromkeys([*results.keys, "instance", "seed", "algorithm"])
        stream, batches = results.rows(), 0
        while batch := list(islice(stream, _ROWS_AT_ONCE)):
            for row in batch:
                columns |= {k: v for k, v in row.items() if _is_compact(k, v)} if compact else row
            pickle.dump(batch, aside)
            batches += 1
        aside.seek(0)
        rows = (row for _ in range(batches) for row in pickle.load(aside))
        ordered = sorted(columns, key=lambda column: column in _LAST)
        return write_csv(path, ordered, rows, digits=6 if compact else None)


def write_csv(
    path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]], digits: int | None = None
) -> int:
    count = 0
    with replacing(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        writer = csv_module.writer(file, lineterminator="\n")
        writer.writerow(_fields(columns, digits))
        for count, row in enumerate(rows, 1):  # noqa: B007
            writer.writerow(_fields(map(row.get, columns), digits))
    return count


def _fields(values: Iterable[Any], digits: int | None) -> list[Any]:
    # A spreadsheet would run such text as a formula.
    safe = [f"'{v}" if isinstance(v, str) and v.startswith(_FORMULA_STARTS) else v for v in values]
    return [f"{v:.{digits}g}" if isinstance(v, float) else v for v in safe] if digits else safe


def _is_compact(column: str, value: Any) -> bool:
    return value is not None and not isinstance(value, list) and not column.endswith(_NOT_COMPACT)


def _is_database(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"
