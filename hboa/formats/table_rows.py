"""The rows below a fitness table's header, read in batches so that few cells are held at once."""

import csv
import re
from collections.abc import Iterator
from itertools import islice, repeat
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hboa.formats.table_cells import (
    ROUNDED,
    Texts,
    bits_in,
    holds_data,
    lines_of,
    number_in,
    reader,
)
from hboa.formats.table_header import Header
from hboa.formats.tokens import line_error
from hboa.problems import limits

_BATCH = 512  # More lists than this at once would keep waking the garbage collector.
_SUMMARY = re.compile(r"\b(totals?|sum|mean|average|avg|median|units?)\b", re.I)
_NO_BITS = str.maketrans("", "", "01")


class TableRows(NamedTuple):
    """The longest genotype's length. For each row, its line, its genotype and its fitness cell."""

    n: int
    lines: NDArray[np.uint32]
    entries: NDArray[np.uint32]
    fitnesses: Texts


def read_rows(text: str, header: Header) -> TableRows:
    most = text.count("\n") + 1
    lines, entries = np.empty(most, np.uint32), np.empty(most, np.uint32)
    fitnesses, n, count = np.empty(most, np.dtypes.StringDType()), 0, 0
    for numbers, rows in _batches(text, header):
        genotypes = _plain_genotypes(rows, header)
        if genotypes is None:
            numbers, rows, genotypes = _tidied(numbers, rows, header)
        # A spreadsheet drops leading zeros, but some genotype of a whole table starts with a 1.
        n = max(n, max(map(len, genotypes), default=0))
        at, count = slice(count, count + len(rows)), count + len(rows)
        lines[at], entries[at] = numbers, list(map(int, genotypes, repeat(2)))
        fitnesses[at] = list(map(str.strip, map(itemgetter(header.fitness), rows)))
    return TableRows(n, lines[:count], entries[:count], fitnesses[:count])


def _batches(text: str, header: Header) -> Iterator[tuple[list[int], list[list[str]]]]:
    """Rows of cells, with the lines on which they end."""
    cells, before = reader(lines_of(text, header.line), header.separator), header.line
    try:
        while rows := list(islice(cells, _BATCH)):
            last = header.line + cells.line_num
            numbers = np.arange(before + 1, before + 1 + len(rows))
            if numbers[-1] < last:  # A quoted cell holds a line break.
                breaks = np.cumsum(["".join(row).count("\n") for row in rows])
                numbers = np.minimum(numbers + breaks, last)
            yield numbers.tolist(), rows
            before = last
    except csv.Error as error:
        raise line_error(header.line + cells.line_num, str(error)) from None


def _plain_genotypes(rows: list[list[str]], header: Header) -> list[str] | None:
    """The genotypes, if no row needs a closer look."""
    if set(map(len, rows)) != {len(header.names)}:
        return None
    if header.separator == " " and not all(map(itemgetter(-1), rows)):
        return None
    if re.search("[#`]", "".join(map(itemgetter(0), rows))):
        return None
    stated = None if header.genotype is None else list(map(itemgetter(header.genotype), rows))
    genotypes = stated or []
    if header.positions:
        sites = list(map(itemgetter(*header.positions), rows))
        genotypes = list(map("".join, sites))
        one_each = set(map(len, genotypes)) == {len(header.positions)} and all(map(all, sites))
        if not one_each or stated not in (None, genotypes):
            return None
    fit = all(genotypes) and max(map(len, genotypes)) <= limits.MAX_TABLE_BITS
    return genotypes if fit and not "".join(genotypes).translate(_NO_BITS) else None


def _tidied(
    lines: list[int], rows: list[list[str]], header: Header
) -> tuple[list[int], list[list[str]], list[str]]:
    """The lines, cells and genotypes of those rows that hold data."""
    kept = [at for at, cells in enumerate(rows) if holds_data(cells)]
    genotypes = []
    for at in kept:
        try:
            rows[at] = _fitted(rows[at], header)
            genotypes.append(_genotype(rows[at], header))
            limits.check_table_width(len(genotypes[-1]))
        except ValueError as error:
            raise line_error(lines[at], str(error)) from None
    return [lines[at] for at in kept], [rows[at] for at in kept], genotypes


def _fitted(cells: list[str], header: Header) -> list[str]:
    width = len(header.names)
    if header.separator == " " and (count := len(list(filter(None, cells)))) < width:
        raise ValueError(
            f"the row has {count} cells, but the header names {width}; between blanks, no cell "
            "can be empty and no name can have two words"
        )
    if "".join(cells[width:]).strip():
        raise ValueError(
            f"the row has {len(cells)} cells, but the header names {width}; "
            "a number that holds the separator needs quotes"
        )
    return cells + [""] * (width - len(cells))


def _genotype(cells: list[str], header: Header) -> str:
    if not header.positions:
        return _stated(cells, header)
    bits = [cells[column] for column in header.positions]
    if not {"0", "1"}.issuperset(bits):
        bits = [_site(cells, column, header) for column in header.positions]
    spelled = "".join(bits)
    stated = "" if header.genotype is None else cells[header.genotype].strip()
    can_compare = stated and stated != spelled and not ROUNDED.fullmatch(stated)
    if can_compare and _stated(cells, header).zfill(len(spelled)) != spelled:
        raise ValueError(f"genotype {stated} conflicts with its pos columns, which spell {spelled}")
    return spelled


def _stated(cells: list[str], header: Header) -> str:
    cell = cells[header.genotype or 0].strip()
    if bits := bits_in(cell):
        return bits
    rounded = "a spreadsheet has rounded it, so save it as text"
    advice = rounded if ROUNDED.fullmatch(cell) else _advice(cell, cells, header)
    raise ValueError(f"expected a genotype of 0s and 1s, not {cell!r:.40}: {advice}")


def _site(cells: list[str], column: int, header: Header) -> str:
    cell = cells[column]
    if (value := number_in(cell)) in (0, 1):
        return str(int(value))
    raise ValueError(
        f"expected 0 or 1 in the column {header.names[column]!r:.40}, not {cell!r:.40}: "
        + _advice(cell, cells, header)
    )


def _advice(cell: str, cells: list[str], header: Header) -> str:
    is_measured = not np.isnan(number_in(cells[header.fitness]))
    if cell.strip() and is_measured and not _SUMMARY.search(" ".join(cells)):
        return "write each site as 0 or 1, such as 0 for the wild type's allele and 1 for the other"
    return "remove any row of units or totals"
