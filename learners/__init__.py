"""Grammars, learning algorithms and analyses. This package neither reads files nor prints.

Call a learner with tableaux and keyword options, as in `learners.maxent(tableaux, sigma=10)`.
`help(learners.maxent)` lists the options. Each name is imported on first use.
"""

lazy from learners.comparison import compare
lazy from learners.cross_validation import cross_validate
lazy from learners.demotion.bcd import bcd
lazy from learners.demotion.cd import cd
lazy from learners.demotion.edcd import edcd
lazy from learners.demotion.lfcd import lfcd
lazy from learners.demotion.rcd import rcd
lazy from learners.errors import OutOfSteps, SettingError, Unsuitable, WorkerError
lazy from learners.expectation.edl import edl
lazy from learners.factorial.typology import typology
lazy from learners.grammars.base import Grammar
lazy from learners.grammars.harmonic import HarmonicGrammar
lazy from learners.grammars.indexed import IndexedGrammar
lazy from learners.grammars.maxent import MaxEnt
lazy from learners.grammars.mixed import MixedMaxEnt
lazy from learners.grammars.noisy import NoisyHG, StochasticOT
lazy from learners.grammars.noisy_maxent import NoisyMaxEnt
lazy from learners.grammars.pairwise import PairwiseRanking
lazy from learners.grammars.ranking import Ranking
lazy from learners.harmonic.hg import hg
lazy from learners.likelihood.nhg_ml import nhg_ml
lazy from learners.likelihood.sot_ml import sot_ml
lazy from learners.loglinear.maxent import maxent
lazy from learners.model_comparison.comparison import compare_models
lazy from learners.online.gla import gla
lazy from learners.online.nhg import nhg
lazy from learners.parallel import using
lazy from learners.phonotactic.cedra import cedra
lazy from learners.phonotactic.restrictive import restrictive
lazy from learners.phonotactic.survey import survey
lazy from learners.prediction import Prediction
lazy from learners.progress import watching
lazy from learners.result import Result
lazy from learners.runs import repeat
lazy from learners.serial.prediction import derive

__all__ = [
    "Grammar",
    "HarmonicGrammar",
    "IndexedGrammar",
    "MaxEnt",
    "MixedMaxEnt",
    "NoisyHG",
    "NoisyMaxEnt",
    "OutOfSteps",
    "PairwiseRanking",
    "Prediction",
    "Ranking",
    "Result",
    "SettingError",
    "StochasticOT",
    "Unsuitable",
    "WorkerError",
    "bcd",
    "cd",
    "cedra",
    "compare",
    "compare_models",
    "cross_validate",
    "derive",
    "edcd",
    "edl",
    "gla",
    "hg",
    "lfcd",
    "maxent",
    "nhg",
    "nhg_ml",
    "rcd",
    "repeat",
    "restrictive",
    "sot_ml",
    "survey",
    "typology",
    "using",
    "watching",
]
