"""The cells of a fitness table: splitting text into them, and reading bits and numbers."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any, TypeAlias

import numpy as np

from hboa.base.arrays import Floats
from hboa.formats.numerals import number_or_nan

Texts: TypeAlias = np.ndarray[Any, np.dtypes.StringDType]

ROUNDED = re.compile(r"1([.,]\d+)?e\+?\d+", re.I)
"""What a spreadsheet makes of a long genotype."""

_BITS = re.compile(r"""['="]*([01]+)(?:[.,]0*)?"?""")
"""With the marks that keep a cell as text, or the decimals that it gains as a number."""
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[,.]\d{3}")
_BLOCK = 1 << 16


def lines_of(text: str, skipped: int = 0) -> Iterator[str]:
    """In blocks, since a `StringIO` takes four bytes for each character."""
    return islice(chain.from_iterable(map(io.StringIO, _blocks(text))), skipped, None)


def _blocks(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = text.find("\n", start + _BLOCK) + 1 or len(text)
        yield text[start:end].replace("\N{MINUS SIGN}", "-")
        start = end


def reader(lines: Iterator[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def holds_data(cells: list[str]) -> bool:
    content = "".join(cells).strip()
    return bool(content) and not content.startswith(("```", "# "))


def bits_in(cell: str) -> str | None:
    found = _BITS.fullmatch(cell)
    return found[1] if found else None


def number_in(cell: str) -> float:
    """With either decimal mark, or NaN."""
    return number_or_nan(cell.replace(",", "."))


def numbers_in(texts: Texts) -> Floats:
    """With the one decimal mark that the column uses. Any other cell is NaN."""
    commas, points = (np.strings.find(texts, mark) >= 0 for mark in ",.")
    # Commas must outnumber points, and one of them must be unlike that in 1,234.
    if commas.sum() > points.sum() and not all(map(_THOUSANDS.fullmatch, texts[commas])):
        return np.where(points, np.nan, _floats(np.strings.replace(texts, ",", ".")))
    values = _floats(texts)
    # Whole numbers far above all those like 1.234 show that the point may part thousands.
    dwarfed = points.any() and values[~points].max(initial=0) > 10 * np.abs(values[points]).max()
    if dwarfed and all(map(_THOUSANDS.fullmatch, texts[points])):
        values[points] = np.nan
    return values


def _floats(texts: np.ndarray[Any, Any]) -> Floats:
    with suppress(ValueError):
        return texts.astype(np.float64)
    return np.fromiter(map(number_or_nan, texts), np.float64)
