"""Studies of a user's functions and algorithms."""

import sqlite3
from contextlib import closing

import pytest

import hboa
from tests.studies.helpers import read_csv, rows_of, written

MINE = """
import pathlib
import hboa

def ones(x): return x.sum()
def bare(n): return ones
def unclaimed(n): return hboa.FunctionProblem(ones, n)
def claimed(n): return hboa.FunctionProblem(ones, n, claimed=n)
def misnamed(size): return hboa.FunctionProblem(ones, size)

class Flaky:
    def select(self, population, context):
        if pathlib.Path(__file__).with_name("broken").exists():
            raise RuntimeError("no luck")
        return hboa.eda.Tournament().select(population, context)

FLAKY = hboa.Algorithm(selection=Flaky(), local_search=None)
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written(tmp_path, MINE, "mine.py")

    def study(out="a.db", instances=1, **grid):
        settings = {"seed": 1, "instances": instances, "tasks": "bisect", "grid": grid}
        return hboa.study(settings, out, jobs=1)

    return study


def test_a_fitness_function_takes_n_from_the_grid(run):
    run(problem="mine.py:ones", n=[6, 9], minimize=[False, True], bisect={"target": "optimum"})
    optima = {(row["n"], row["minimize"]): float(row["optimum"]) for row in rows_of("a.db")}
    assert optima == {("6", "False"): 6, ("9", "False"): 9, ("6", "True"): 0, ("9", "True"): 0}


def test_a_function_is_called_on_every_string_only_on_request(run):
    with pytest.raises(ValueError, match='"optimum" calls it on every string'):
        run(problem="mine.py:ones", n=6)


def test_a_claim_is_a_target_that_varies_with_n(run):
    aim = {"target": "claimed"}
    run(problem="mine.py:claimed", n=[22, 26], tasks=["bisect", "solve"], bisect=aim, solve=aim)
    found = [(row["claimed"], row["fitness"], row["stop_reason"]) for row in rows_of("a.db")]
    assert found == [("22.0", "22.0", "target"), ("26.0", "26.0", "target")]


def test_a_beaten_target_shows_in_the_rows_and_the_report(run, tmp_path):
    (note,) = run(problem="mine.py:ones", n=[6, 9], bisect={"target": 6}).notes
    assert "beat bisect.target" in note
    assert [row["beats_target"] for row in rows_of("a.db")] == ["", "True"]
    hboa.report("a.db", "report")
    assert [row["n"] for row in read_csv(tmp_path / "report/beats-target.csv")] == ["9"]


@pytest.mark.parametrize(
    ("name", "tasks", "message"),
    [
        ("bare", "bisect", r"hboa\.FunctionProblem\(function, n\)"),
        ("unclaimed", "bisect", 'target = "claimed"'),
        ("claimed", "bisect", 'target = "claimed"'),
        ("claimed", "prove", "take 'prove' out"),
        ("misnamed", "solve", "takes no n, so it was called as a fitness function"),
    ],
)
def test_what_cannot_work_is_refused_with_its_cure(run, tmp_path, name, tasks, message):
    with pytest.raises(ValueError, match=message):
        run(problem=f"mine.py:{name}", n=24, tasks=tasks)
    assert not (tmp_path / "a.db").exists()


def test_an_algorithm_that_raises_fails_alone_and_alone_is_tried_again(run, tmp_path):
    grid = {"problem": "onemax", "n": 30, "algorithms": ["hboa", "mine.py:FLAKY"]}
    run("whole.db", **grid)
    broken = written(tmp_path, "", "broken")
    assert run(**grid).errors == ("onemax:n=30, instance 0: mine.py:FLAKY: RuntimeError: no luck",)
    good, bad = rows_of("a.db")
    assert (good, bad["error"]) == (rows_of("whole.db")[0], "mine.py:FLAKY: RuntimeError: no luck")
    timed = read_csv(tmp_path / "a.csv")[0]
    hboa.report("a.db", "report")
    assert [row["algorithm"] for row in read_csv(tmp_path / "report/cells.csv")] == ["hboa"]
    broken.unlink()
    assert run(**grid).finished == 1
    assert rows_of("a.db") == rows_of("whole.db")
    assert read_csv(tmp_path / "a.csv")[0] == timed
    hboa.report("a.db", "report")
    assert not (tmp_path / "report/failures.csv").exists()


@pytest.mark.parametrize("changed", ["near.py", "kit/__init__.py", "kit/deep.py", "lazy.py"])
def test_a_local_import_counts_as_the_named_file_does(run, tmp_path, changed):
    (tmp_path / "kit").mkdir()
    sources = {
        "gen.py": "import near\ndef ones(x):\n    import lazy\n    return x.sum()",
        "near.py": "import kit",
        "kit/__init__.py": "from . import deep",
        **dict.fromkeys(["kit/deep.py", "lazy.py", "unused.py"], ""),
    }
    for name, text in sources.items():
        written(tmp_path, text, name)
    grid = {"problem": "gen.py:ones", "n": 5, "bisect": {"target": 5}}
    run(**grid)
    with closing(sqlite3.connect("a.db")) as older, older:
        older.execute("UPDATE study SET settings = json_remove(settings, '$.imports')")
    written(tmp_path, "W = 2", "unused.py")
    assert run(instances=2, **grid).resumed == 1
    written(tmp_path, f"{sources[changed]}\nW = 2", changed)
    with pytest.raises(ValueError, match=f"the hash of {changed} .* new --out"):
        run(**grid)
    run("b.db", **grid)
    with pytest.raises(ValueError, match=f"the hash of {changed}"):
        rows_of("a.db", "b.db")
