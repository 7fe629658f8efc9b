"""Run Praat's online learners, timed by its `stopwatch` command."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import learners
import otio

_SCRIPT_TEMPLATE = """
grammar = Read from file: "data.OTGrammar"
Set decision strategy: "{strategy}"
Reset all rankings: {start}
pairs = Read from file: "data.PairDistribution"
selectObject: grammar, pairs
stopwatch
Learn: {noise}, "Symmetric all", 1, 250000, 0.1, 4, 0, "yes", 1
seconds = stopwatch
writeInfoLine: seconds
selectObject: grammar
for constraint to {constraints}
    value = Get ranking value: constraint
    appendInfoLine: value
endfor
"""
_LEARNERS = {
    "gla": (learners.StochasticOT, {"strategy": "OptimalityTheory", "start": 100, "noise": 2}),
    "nhg": (learners.NoisyHG, {"strategy": "LinearOT", "start": 0, "noise": 1}),
}


def run_learner(learner: str, tableaux: otio.Tableaux) -> tuple[float, learners.Grammar]:
    """Return the minimum time of three runs of 1M trials, and that run's grammar.

    `learner` is "gla" or "nhg". The time of "gla" on Anttila's data is the baseline, Y.
    """
    program = shutil.which("praat_nogui") or shutil.which("praat")
    if program is None:
        sys.exit("The benchmark needs Praat on the PATH (on Debian: apt-get install praat).")
    grammar_class, settings = _LEARNERS[learner]
    with tempfile.TemporaryDirectory() as directory:
        otio.write(tableaux, Path(directory, "data.OTGrammar"))
        script = Path(directory, "learn.praat")
        script.write_text(
            _SCRIPT_TEMPLATE.format(constraints=tableaux.n_constraints, **settings), "utf-8"
        )
        outputs = (subprocess.check_output([program, "--run", str(script)]) for _ in range(3))
        seconds, *values = min(list(map(float, output.split())) for output in outputs)
    value_by_name = dict(zip(tableaux.constraints, values, strict=True))
    return seconds, grammar_class(value_by_name, settings["noise"])
