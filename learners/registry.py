"""The module of each learner and grammar class, for loading one by name without the others."""

from importlib import import_module
from typing import Any

LEARNERS = {
    "rcd": "demotion.rcd",
    "bcd": "demotion.bcd",
    "lfcd": "demotion.lfcd",
    "edcd": "demotion.edcd",
    "cd": "demotion.cd",
    "cedra": "phonotactic.cedra",
    "restrictive": "phonotactic.restrictive",
    "hg": "harmonic.hg",
    "gla": "online.gla",
    "nhg": "online.nhg",
    "sot-ml": "likelihood.sot_ml",
    "nhg-ml": "likelihood.nhg_ml",
    "maxent": "loglinear.maxent",
    "edl": "expectation.edl",
}
"""The module of each learner, relative to this package. The keys are also the command names."""

GRAMMARS = {
    "Ranking": "grammars.ranking",
    "HarmonicGrammar": "grammars.harmonic",
    "MaxEnt": "grammars.maxent",
    "MixedMaxEnt": "grammars.mixed",
    "StochasticOT": "grammars.noisy",
    "NoisyHG": "grammars.noisy",
    "NoisyMaxEnt": "grammars.noisy_maxent",
    "PairwiseRanking": "grammars.pairwise",
    "IndexedGrammar": "grammars.indexed",
}
"""The module of each grammar class. The keys are the values of `kind` in stored grammars."""


def load_by_name(name: str) -> Any:
    """Import and return the learner or grammar class called `name`."""
    module = import_module(f"learners.{(LEARNERS | GRAMMARS)[name.replace('_', '-')]}")
    return getattr(module, name.replace("-", "_"))
