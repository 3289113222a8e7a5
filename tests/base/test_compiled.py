import subprocess
import sys

SCRIPT = """
import hboa
problem = hboa.problems.nk(40, 4, seed=1)
for algorithm in ("hboa", "hybrid"):
    print(hboa.solve(problem, algorithm=algorithm, max_generations=9, seed=1).history)
"""


def test_skipping_the_check_of_types_changes_no_result(capsys):
    """This process has the checking stand-in for `loop_kernel`, and a fresh one the real thing."""
    exec(SCRIPT, {})
    unchecked = subprocess.check_output([sys.executable, "-c", SCRIPT], text=True)
    assert unchecked == capsys.readouterr().out != ""
