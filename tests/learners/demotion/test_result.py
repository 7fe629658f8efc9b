"""`RankingResult`: omitted analyses, very large counts, and sharing of analyses."""

import json
import pickle
from math import factorial
from unittest.mock import Mock

import numpy as np
import pytest

import learners
from learners.demotion.result import share_analyses
from learners.erc import fred
from support.ercs import make_tableaux_from_arguments, render_report

CHAIN = [([0], [1]), ([1], [2])]


@pytest.fixture
def fred_spy(monkeypatch):
    spy = Mock(wraps=fred.find_fusions)
    monkeypatch.setattr(fred, "find_fusions", spy)
    return spy


def test_count_past_step_limit_omits_only_count():
    rng = np.random.default_rng(0)
    arguments = [([column], rng.choice(range(40, 80), 8, replace=False)) for column in range(40)]
    result = learners.rcd(make_tableaux_from_arguments(80, arguments))
    data = result.to_dict()
    assert data["omitted"] == ["n_rankings"] and "n_rankings" not in data
    assert len(data["arguments"]) == 40
    assert "Raise effort=" in render_report(result)


def test_count_too_long_for_json_is_stored_as_logarithm():
    result = learners.rcd(make_tableaux_from_arguments(1700, [([0], [1])]))
    assert result.n_rankings == factorial(1700) // 2
    details = json.loads(json.dumps(result.details()))
    assert details["log10_n_rankings"] == pytest.approx(4755.18, abs=0.01)
    assert "about 1.499e+4755 of about 2.998e+4755" in render_report(result)


def test_share_analyses_joins_only_equal_ercs(fred_spy):
    tableaux = make_tableaux_from_arguments(4, CHAIN)
    results = [learner(tableaux) for learner in (learners.rcd, learners.bcd, learners.lfcd)]
    with_apriori = learners.rcd(tableaux, apriori=[("Max", "C0")])
    share_analyses([*results, with_apriori, learners.hg(tableaux)])
    assert [result.details()["n_rankings"] for result in results] == [4, 4, 4]
    assert fred_spy.call_count == 1
    assert with_apriori.n_rankings == 1
    assert pickle.loads(pickle.dumps(results[0])).details() == results[0].details()


def test_compare_runs_fred_once(fred_spy):
    comparison = learners.compare(make_tableaux_from_arguments(4, CHAIN), learners=["rcd", "bcd"])
    assert [result.n_rankings for result in comparison.results] == [4, 4]
    assert fred_spy.call_count == 1


def test_repeat_runs_fred_once(fred_spy):
    runs = learners.repeat("cd", make_tableaux_from_arguments(4, CHAIN), 3, seed=0)
    assert [result.n_rankings for result in runs.results] == [4, 4, 4]
    assert fred_spy.call_count == 1
