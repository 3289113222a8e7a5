"""hboa's own format: one JSON object, described in docs/formats.md."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import Any

import msgspec

from hboa.formats.source import Format, Source
from hboa.formats.tokens import line_error
from hboa.problems import AdditiveProblem
from hboa.problems.patterns import Patterns

NAME = "hboa"
VERSION = 1


class _Header(msgspec.Struct):
    format: str
    version: int


class _Pattern(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True, gc=False):
    scope: list[int]
    assignment: list[int]
    weight: float
    hard: bool = False


class _Document(_Header, forbid_unknown_fields=True, kw_only=True):
    name: str = ""
    n: int
    minimize: bool = False
    claimed: float | msgspec.UnsetType | None = msgspec.UNSET
    scopes: list[list[int]]
    tables: list[list[float]]
    patterns: list[_Pattern] = []


def encode(problem: AdditiveProblem) -> bytes:
    return msgspec.json.encode(_document(problem)) + b"\n"


def _document(problem: AdditiveProblem) -> _Document:
    return _Document(
        NAME,
        VERSION,
        name=problem.name,
        n=problem.n,
        minimize=problem.minimize,
        claimed=msgspec.UNSET if problem.claimed is None else problem.claimed,
        scopes=_joined(problem.scope_rows.in_lists()),
        tables=_joined(problem.table_rows.in_lists()),
        patterns=_joined(_pattern_lists(problem.pattern_rows)),
    )


def _joined(lists: Iterable[list[Any]]) -> Any:
    """Stands for one long list, which as Python's objects would take many times the memory."""
    return [msgspec.Raw(msgspec.json.encode(each)[1:-1]) for each in lists]


def _pattern_lists(patterns: Patterns) -> Iterable[list[_Pattern]]:
    assignments = patterns.assignment_rows.in_lists()
    rest = zip(patterns.weights.tolist(), patterns.hard.tolist(), strict=True)
    for scopes, values in zip(patterns.scopes.in_lists(), assignments, strict=True):
        yield list(map(_Pattern, scopes, values, *zip(*islice(rest, len(scopes)), strict=True)))


def decode(text: str) -> AdditiveProblem:
    try:
        header = msgspec.json.decode(text, type=_Header)
    except msgspec.DecodeError as error:
        raise _not_an_instance(text, error) from None
    if header.format != NAME:
        raise ValueError(f"not an hboa instance file: its format is {header.format!r}")
    if header.version != VERSION:
        raise ValueError(
            f"the file has format version {header.version}, "
            f"but this release of hboa reads version {VERSION}"
        )
    document = msgspec.json.decode(text, type=_Document)
    return AdditiveProblem(
        document.n,
        document.scopes,
        document.tables,
        document.minimize,
        map(msgspec.structs.astuple, document.patterns),
        name=document.name,
        claimed=None if document.claimed is msgspec.UNSET else document.claimed,
    )


def _not_an_instance(text: str, error: msgspec.DecodeError) -> ValueError:
    if isinstance(error, msgspec.ValidationError):
        return ValueError(f"not an hboa instance file: {error}")
    byte = re.search(r"byte (\d+)", str(error))  # A file that is cut short has none.
    before = text.encode()[: int(byte[1])] if byte else text.encode().rstrip()
    return line_error(before.count(b"\n") + 1, f"not a whole hboa instance file: {error}")


def read(source: Source) -> AdditiveProblem:
    return decode(source.text)


FORMAT = Format(NAME, read, encode, signature=r"\A\s*\{", names=("*.json", "*.hboa"))
