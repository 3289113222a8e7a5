import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from hboa.formats import numerals
from hboa.formats.numerals import number_or_nan, numbers_and_lines, spelled
from hboa.problems.rows import Rows

FLOATS = st.floats(allow_nan=False, allow_infinity=False)
WORDS = (
    st.from_regex(r"[-+]?[0-9]{0,17}\.?[0-9]{0,17}", fullmatch=True)
    | st.text("0123456789+-.eé_", max_size=6)
    | st.floats().map(repr)
)


@given(st.lists(st.tuples(WORDS, st.text(" \t\n\r\f", min_size=1, max_size=3))))
def test_words_are_read_as_python_reads_them(parts):
    text = "".join(word + blank for word, blank in parts)[:-1]
    plain = [
        (number_or_nan(word), number)
        for number, line in enumerate(text.split("\n"))
        for word in line.split()
    ]
    values, lines = numbers_and_lines(text.encode())
    assert repr(list(zip(values.tolist(), lines.tolist(), strict=True))) == repr(plain)


def test_blocks_of_words_join_up(monkeypatch):
    monkeypatch.setattr(numerals, "_BLOCK", 2)
    values, lines = numbers_and_lines(b"1 2e1\n\n3 4\n5e-1")
    assert (values.tolist(), lines.tolist()) == ([1, 20, 3, 4, 0.5], [0, 0, 2, 2, 3])


@given(st.lists(st.lists(FLOATS, max_size=3), min_size=1))
def test_spelled_numbers_read_back_and_have_no_exponent(rows):
    lines = list(spelled(Rows.of("rows", rows)))
    assert [list(map(float, line.split())) for line in lines] == rows
    assert not any("e" in word or word.endswith(".0") for line in lines for word in line.split())


def test_pieces_of_rows_join_up():
    numbers = np.arange(2000).reshape(-1, 2)
    assert list(spelled(Rows.of("rows", numbers), ", ")) == [f"{a}, {b}" for a, b in numbers]
