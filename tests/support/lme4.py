"""Fitting two-candidate tableaux with R's lme4."""

import json
import subprocess
from pathlib import Path

import pandas as pd

from support.external import find_program

_SCRIPT = """
suppressMessages(library(lme4))
data <- read.csv("data.csv")
control <- glmerControl({control})
seconds <- system.time(
    model <- glmer(cbind(first, second) ~ 0 + {formula}, data, binomial, control = control)
)[["user.self"]]
show <- function(name, values) {{
    cat('"', name, '": [', paste(format(values, digits = 12), collapse = ","), "],", sep = "")
}}
show("seconds", seconds)
show("weights", fixef(model))
show("standard_errors", sqrt(diag(as.matrix(vcov(model)))))
show("log_likelihood", logLik(model) - sum(lchoose(data$first + data$second, data$first)))
deviations <- as.data.frame(VarCorr(model))
for (row in seq_len(nrow(deviations))) with(deviations[row, ], {{
    group <- sub("[.][0-9]+$", "", grp)
    show(paste("sd", group, var1), sdcor)
    show(paste("offsets", group, var1), ranef(model)[[group]][unique(data[[group]]), var1])
}})
"""
PRECISE_CONTROL = 'optimizer = "bobyqa", tolPwrss = 1e-13'
"""With its default tolerance, glmer evaluates the determinant short of the conditional mode."""


def run_glmer(directory, tableaux, formula, control=PRECISE_CONTROL):
    """Fit `formula`, over the constraints and covariates, and return lists of numbers by name."""
    frame = pd.DataFrame(
        tableaux.violations[1::2] - tableaux.violations[::2], columns=tableaux.constraints
    )
    frame = frame.assign(first=tableaux.counts[::2], second=tableaux.counts[1::2])
    frame = frame.assign(**{name: tableaux.get_column(name) for name in tableaux.column_names})
    frame.to_csv(Path(directory, "data.csv"), index=False)
    Path(directory, "fit.R").write_text(_SCRIPT.format(formula=formula, control=control), "utf-8")
    process = subprocess.run(
        [find_program("Rscript"), "fit.R"],
        cwd=directory,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert process.returncode == 0, process.stderr
    return json.loads("{" + process.stdout.removesuffix(",") + "}")
