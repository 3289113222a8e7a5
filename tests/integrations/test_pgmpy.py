import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import hboa
from hboa.eda import Context, DecisionTrees, Univariate
from hboa.eda.table_network import TableNetwork, bic
from hboa.integrations import pgmpy as export
from tests.samples import all_strings

pytest.importorskip("pgmpy")

PROBLEM = hboa.AdditiveProblem(6, [[0, 1, 2], [3, 4]], [range(8), range(4)], name="costs $5_$")


def parents():
    """Bit 2 mostly follows 0 and 1, bit 4 copies 3, and bit 5 is constant."""
    strings = np.tile(all_strings(6), (10, 1))  # Balanced, so that nothing correlates by chance.
    strings[64:, 2] = strings[64:, 0] & (1 - strings[64:, 1])
    strings[:, 4], strings[:, 5] = strings[:, 3], 1
    return strings


def learned(model):
    return model.learn(parents(), Context.of(PROBLEM, seed=1))


def chances(model, state=int):
    """Of each string, by pgmpy's tables."""
    states = [{f"x{bit}": state(x) for bit, x in enumerate(string)} for string in all_strings(6)]
    return [
        np.prod(
            [cpd.get_value(**{name: each[name] for name in cpd.variables}) for cpd in model.cpds]
        )
        for each in states
    ]


@pytest.mark.parametrize("model", [DecisionTrees(), Univariate(), TableNetwork()])
def test_the_export_and_its_file_have_the_distribution_that_we_sample(model, tmp_path):
    from pgmpy.readwrite import BIFReader

    network = learned(model)
    exported = export.to_pgmpy(network)
    assert exported.check_model()
    sampled = network.sample(400_000, Context.of(PROBLEM, seed=2)) @ (1 << np.arange(6)[::-1])
    shares = np.bincount(sampled, minlength=64) / len(sampled)
    assert chances(exported) == pytest.approx(shares, abs=0.002)
    export.write_bif(network, tmp_path / "network.bif")
    read = BIFReader(str(tmp_path / "network.bif")).get_model()
    assert chances(read, str) == pytest.approx(chances(exported), rel=1e-14, abs=0)


def test_tables_past_the_limit_are_refused(monkeypatch):
    monkeypatch.setattr(export, "MAX_TABLE_ROWS", 6)
    with pytest.raises(ValueError, match="past the limit of 6"):
        export.to_pgmpy(learned(DecisionTrees()))


def test_a_run_that_learned_nothing():
    result = hboa.solve(PROBLEM, algorithm="hboa", max_evaluations=1, seed=1)
    with pytest.raises(ValueError, match="learned no Bayesian network"):
        export.to_pgmpy(result)


def test_the_drawing_tells_true_edges_from_spurious_ones(tmp_path):
    network = learned(TableNetwork())
    other = hboa.AdditiveProblem(6, [[0, 1, 2]], [range(8)], name=PROBLEM.name)
    figure = export.draw(network, other)
    figure.savefig(tmp_path / "network.svg")
    assert figure.axes[0].get_legend_handles_labels()[1] == [
        "true interactions (3)",
        f"learned, true ({len(network.edges) - 1})",
        "learned, spurious (1)",
    ]
    assert export.draw(learned(Univariate())).axes


def test_the_table_network_finds_the_dependencies():
    pairs = {frozenset(edge) for edge in learned(TableNetwork()).edges}
    assert pairs - {frozenset({0, 1})} == set(map(frozenset, [(0, 2), (1, 2), (3, 4)]))
    assert max(len(learned(TableNetwork(1)).parents(bit)) for bit in range(6)) == 1


@pytest.mark.parametrize("tests", [(), (0,), (1, 0), (3, 4, 0)])
def test_its_score_is_pgmpys(tests):
    from pgmpy.structure_score import BIC

    frame = pd.DataFrame(parents(), columns=list("012345"))
    theirs = BIC(frame).local_score("2", tuple(map(str, tests)))
    assert bic(parents().T, 2, tests) == pytest.approx(theirs)


def test_one_seed_gives_one_network_in_any_process():
    script = "from tests.integrations.test_pgmpy import *; print(learned(TableNetwork()).nodes)"
    environment = {**os.environ, "PYTHONHASHSEED": "7", "PYTHONPATH": os.pathsep.join(sys.path)}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert printed.strip() == str(learned(TableNetwork()).nodes)


def test_a_missing_extra_names_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pgmpy.causal_discovery", None)
    with pytest.raises(ImportError, match='pip install "pgmpy'):
        learned(TableNetwork())
