"""Finding a fitness table's header, and which columns hold the genotype and the fitness."""

import csv
import math
import re
from collections.abc import Callable
from itertools import islice, pairwise
from typing import NamedTuple

from hboa.formats.table_cells import bits_in, holds_data, lines_of, number_in, reader
from hboa.formats.tokens import line_error

_SEPARATORS = "\t;|, "  # Those that a name or a number may hold come last.
_MAX_TITLE_LINES = 1000
_SAMPLED_ROWS = 200
_FITNESS = r"fitness( *[(\[].*[)\]])?"
_GENOTYPE = r"(sequence|genotype|string)s?|x"
_POSITION = r"pos[_ ]?\d{1,9}"
_REMARKS = r"(note|remark|comment)s?"
_MEASUREMENT = re.compile(r"\W*\d")


class Header(NamedTuple):
    """Its line and separator, and the numbers of the columns."""

    line: int
    separator: str
    names: list[str]
    fitness: int
    genotype: int | None
    positions: list[int]


def find_header(text: str) -> Header:
    """Names settle what they can. The first rows settle the rest, or the table is refused."""
    lines = list(islice(lines_of(text), _MAX_TITLE_LINES))
    line, separator = _by_names(lines) or _by_rows(lines)
    names = _cells(lines[line - 1], separator)
    names = names[: _named(names, ".+")[-1] + 1]
    below = (_cells(content, separator) for content in lines_of(text, line))
    rows = [cells + [""] * len(names) for cells in islice(filter(holds_data, below), _SAMPLED_ROWS)]
    if not rows:
        raise line_error(line, "there are no rows below the header")
    try:
        return Header(line, separator, names, *_roles(names, rows))
    except ValueError as error:
        raise line_error(line, str(error)) from None


def _cells(line: str, separator: str) -> list[str]:
    cells = next(reader(iter([line[: csv.field_size_limit()]]), separator))
    return [cell.strip() for cell in cells]


def _named(names: list[str], pattern: str) -> list[int]:
    return [column for column, name in enumerate(names) if re.fullmatch(pattern, name, re.I)]


def _by_names(lines: list[str]) -> tuple[int, str] | None:
    """The first line that names both the fitness and the genotype, and its separator."""
    for line, content in enumerate(lines, 1):
        for separator in _SEPARATORS if "fitness" in content.lower() else "":
            names = _cells(content, separator)
            known = _named(names, f"{_GENOTYPE}|{_POSITION}")
            others = len(names) - len(_named(names, f"{_POSITION}|"))
            is_prose = separator == " " and others > 2
            if _named(names, _FITNESS) and known and not is_prose:
                return line, separator
    return None


def _by_rows(lines: list[str]) -> tuple[int, str]:
    """The first line of names that has a row of the table right below it, and its separator."""
    numbered = enumerate(lines, 1)
    filled = [(line, text) for line, text in numbered if holds_data([text.lstrip(_SEPARATORS)])]
    for (line, content), (_, below) in pairwise([*filled, (0, "\n")]):
        for separator in _SEPARATORS:
            names, row = _cells(content, separator), _cells(below, separator)
            if _heads(list(filter(None, names)), row, separator):
                return line, separator
    raise line_error(
        1, "found no header above rows of numbers: begin with a line such as genotype,fitness"
    )


def _heads(names: list[str], row: list[str], separator: str) -> bool:
    is_prose = separator == " " and sum(map(_is_number, row)) < max(2, len(names) - 1)
    if len(names) < 2 or is_prose or all(map(_is_number, names)):
        return False
    known = f"{_FITNESS}|{_GENOTYPE}"
    if _named(names, known):
        return not _named(row, known)  # A title may have the same words.
    return len(row) >= len(names) and any(map(bits_in, row))


def _is_number(cell: str) -> bool:
    return math.isfinite(number_in(cell))


def _roles(names: list[str], rows: list[list[str]]) -> tuple[int, int | None, list[int]]:
    """A column without a name, such as the row numbers that R and pandas write, has no role."""
    fitness, genotype = _named(names, _FITNESS), _named(names, _GENOTYPE)
    if len(fitness) > 1 or len(genotype) > 1:
        twice = listed(names, fitness if len(fitness) > 1 else genotype)
        raise ValueError(f"two columns could hold the fitness or the genotype, {twice}: rename one")
    positions, columns = _positions(names), _named(names, ".+")
    others = [at for at in columns if at not in fitness]
    numeric = [at for at in others if any(_MEASUREMENT.match(row[at]) for row in rows)]
    if not positions:
        genes = _mostly(others, rows, lambda cell: bits_in(cell) in ("0", "1"))
        could_be_genes = set(genotype) <= set(_named(names, "x")) & set(genes)
        if could_be_genes and genes and len({*fitness, *numeric} - {*genes}) == 1:
            genotype, positions = [], genes
        elif not genotype:
            genotype = [at for at in _mostly(others, rows, bits_in) if at not in genes]
    if not positions and len(genotype) != 1:
        raise ValueError(
            f"none of the columns {listed(names, columns)} is plainly the genotype: rename the "
            "one that holds it to 'genotype', or those with a 0 or 1 for each site to pos1, pos2 "
            "and so on"
        )
    # A column without numbers may be the measurement gone wrong, and the other one an ID.
    taken = genotype + positions + _named(names, _REMARKS)
    fitness = fitness or [at for at in columns if at not in taken]
    if not fitness:
        raise ValueError(f"none of the columns {listed(names, columns)} holds the fitness")
    if len(fitness) > 1:
        raise ValueError(
            f"the columns {listed(names, fitness)} could each be the fitness: "
            "rename the one that holds it to 'fitness'"
        )
    return fitness[0], next(iter(genotype), None), positions


def _mostly(columns: list[int], rows: list[list[str]], test: Callable[[str], object]) -> list[int]:
    """Those in which 3 cells in 4 pass. A stray row is left to be refused with its line."""
    return [at for at in columns if 4 * sum(bool(test(row[at])) for row in rows) >= 3 * len(rows)]


def _positions(names: list[str]) -> list[int]:
    numbered = sorted((int(names[at][3:].strip("_ ")), at) for at in _named(names, _POSITION))
    numbers = [number for number, _ in numbered]
    if numbers and (numbers[0] > 1 or any(b != a + 1 for a, b in pairwise(numbers))):
        raise ValueError("the columns pos1, pos2 and so on skip or repeat a number")
    return [column for _, column in numbered]


def listed(names: list[str], columns: list[int]) -> str:
    return ", ".join(f"{names[at]!r:.40}" for at in columns[:30]) + ", ..." * (len(columns) > 30)
