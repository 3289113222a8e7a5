"""A measured fitness landscape: a CSV file with one row for each of the 2**n genotypes."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from hboa.base.arrays import Floats
from hboa.formats.numerals import number_or_nan
from hboa.formats.source import Format, Source
from hboa.formats.tokens import line_error
from hboa.problems import AdditiveProblem, limits

_SEPARATORS = ",;\t| "
_MAX_TITLE_LINES = 1000
_GENOTYPE = r"(sequence|genotype|string)s?|x"
_BITS = re.compile(r"""['="]*([01]+)(?:[.,]0*)?"?""")
"""With the marks that keep a cell as text, or the decimals that it gains as a number."""
_ROUNDED = re.compile(r"1([.,]\d+)?e\+?\d+", re.I)
_STRAY_ROW = " (remove any row of units or totals)"
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


class _Header(NamedTuple):
    """Its line and separator, and the numbers of the columns."""

    line: int
    separator: str
    width: int
    fitness: int
    genotype: int | None
    positions: list[int]


class _Columns(NamedTuple):
    """Each row's line, and its cells as text."""

    lines: list[int]
    genotypes: list[str]
    fitnesses: list[str]


def read(source: Source) -> AdditiveProblem:
    rows = _columns(source.text, _find_header(source.text))
    # A spreadsheet drops leading zeros, but some genotype of a whole table starts with a 1.
    n = max(map(len, rows.genotypes))
    entries, fitnesses = np.array([int(genotype, 2) for genotype in rows.genotypes]), _numbers(rows)
    listed, firsts, ranks = np.unique(entries, return_index=True, return_inverse=True)
    for row in np.flatnonzero(fitnesses != fitnesses[firsts][ranks]):
        first = firsts[ranks[row]]
        raise line_error(
            rows.lines[row],
            f"genotype {entries[row]:0{n}b} has the fitness {rows.fitnesses[row]}, "
            f"which conflicts with {rows.fitnesses[first]} on line {rows.lines[first]}",
        )
    if missing := (1 << n) - len(listed):
        absent = np.setdiff1d(np.arange(min(1 << n, len(listed) + 8)), listed, True)[:8]
        raise line_error(
            rows.lines[-1],
            f"the table ends with {missing:,} of the {1 << n:,} genotypes missing: "
            f"{', '.join(f'{entry:0{n}b}' for entry in absent)}{', ...' if missing > 8 else ''}",
        )
    return AdditiveProblem(n, [range(n)], fitnesses[None, firsts], name=source.name)


def _find_header(text: str) -> _Header:
    lines = islice(io.StringIO(text), _MAX_TITLE_LINES)
    for line, content in enumerate(lines, 1):
        for separator in _SEPARATORS if "fitness" in content.lower() else "":
            cells = next(_reader(iter([content[: csv.field_size_limit()]]), separator))
            if header := _header(line, separator, [cell.strip().lower() for cell in cells]):
                return header
    raise line_error(
        1, "no header has a column 'fitness' beside 'sequences' or 'pos1', 'pos2' and so on"
    )


def _header(line: int, separator: str, names: list[str]) -> _Header | None:
    def named(pattern: str) -> list[int]:
        return [column for column, name in enumerate(names) if re.fullmatch(pattern, name)]

    fitness, genotype = named(r"fitness( *[(\[].*[)\]])?"), named(_GENOTYPE)
    numbered = sorted((int(names[at][3:].strip("_ ")), at) for at in named(r"pos[_ ]?\d{1,9}"))
    is_prose = separator == " " and len(names) > 2 + len(numbered) + names.count("")
    if not fitness or not (genotype or numbered) or is_prose:
        return None
    if len(fitness) > 1 or len(genotype) > 1:
        raise line_error(line, "two columns could hold the fitness or the genotype: rename one")
    if numbered and (numbered[0][0] > 1 or (np.diff(numbered, axis=0)[:, 0] != 1).any()):
        raise line_error(line, "the columns pos1, pos2 and so on skip or repeat a number")
    width, positions = named(".+")[-1] + 1, [column for _, column in numbered]
    return _Header(line, separator, width, fitness[0], next(iter(genotype), None), positions)


def _reader(lines: Iterator[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _columns(text: str, header: _Header) -> _Columns:
    lines = io.StringIO(text.replace("\N{MINUS SIGN}", "-"))
    reader = _reader(islice(lines, header.line, None), header.separator)
    rows = _Columns([], [], [])
    try:
        for cells in reader:
            content = "".join(cells).strip()
            if not content or content.startswith(("```", "# ")):
                continue
            if len(cells) != header.width:
                cells = _fitted(cells, header.width)
            rows.lines.append(header.line + reader.line_num)
            rows.genotypes.append(_genotype(cells, header))
            rows.fitnesses.append(cells[header.fitness].strip())
            limits.check_table_width(len(rows.genotypes[-1]))
    except (ValueError, csv.Error) as error:
        raise line_error(header.line + reader.line_num, str(error)) from None
    if not rows.lines:
        raise line_error(header.line, "there are no rows below the header")
    return rows


def _fitted(cells: list[str], width: int) -> list[str]:
    if "".join(cells[width:]).strip():
        raise ValueError(
            f"the row has {len(cells)} cells, but the header names {width}; "
            "a number that holds the separator needs quotes"
        )
    return cells + [""] * (width - len(cells))


def _genotype(cells: list[str], header: _Header) -> str:
    stated = "" if header.genotype is None else cells[header.genotype].strip()
    if not header.positions:
        return _bits(stated)
    bits = [cells[column] for column in header.positions]
    if not {"0", "1"}.issuperset(bits):
        bits = list(map(_bit, bits))
    spelled = "".join(bits)
    can_compare = stated and stated != spelled and not _ROUNDED.fullmatch(stated)
    if can_compare and _bits(stated).zfill(len(spelled)) != spelled:
        raise ValueError(f"genotype {stated} conflicts with its pos columns, which spell {spelled}")
    return spelled


def _bits(cell: str) -> str:
    if found := _BITS.fullmatch(cell):
        return found[1]
    rounded = ": a spreadsheet has rounded it, so save it as text"
    hint = rounded if _ROUNDED.fullmatch(cell) else _STRAY_ROW
    raise ValueError(f"expected a genotype of 0s and 1s, not {cell!r:.40}{hint}")


def _bit(cell: str) -> str:
    value = number_or_nan(cell.replace(",", "."))
    if value not in (0, 1):
        raise ValueError(f"expected 0 or 1 in each pos column, not {cell!r:.40}{_STRAY_ROW}")
    return str(int(value))


def _numbers(rows: _Columns) -> Floats:
    texts = rows.fitnesses
    if _has_decimal_commas(texts):
        texts = ["nan" if "." in text else text.replace(",", ".") for text in texts]
    values = np.fromiter(map(number_or_nan, texts), np.float64)
    for row in np.flatnonzero(~np.isfinite(values)):
        text, hint = rows.fitnesses[row], ": use one decimal mark, and no thousands separators"
        raise line_error(
            rows.lines[row],
            f"the fitness of genotype {rows.genotypes[row]} is {text!r:.40}, not a finite number"
            + (hint if re.search(r"\d[.,\s]\d", text) else ""),
        )
    return values


def _has_decimal_commas(texts: list[str]) -> bool:
    """Commas must outnumber points, and one of them must be unlike that in 1,234."""
    with_comma = [text for text in texts if "," in text]
    if all(map(_THOUSANDS.fullmatch, with_comma)):
        return False
    return len(with_comma) > sum("." in text for text in texts)


FORMAT = Format(
    "table",
    read,
    signature=r"^(?=.*\bfitness\b).*\b(sequences|pos1)\b",
    names=("*.csv", "*.tsv"),
)
