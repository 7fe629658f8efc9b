"""CEDRA's update rule, options and history."""

import pickle
import subprocess
import sys
from unittest.mock import Mock

import numpy as np
import pytest

import learners
import otio
from learners.parallel import using
from learners.phonotactic import cedra_training
from otsuite.reports.phonotactics import group_constraints_by_feature
from support.factories import make_tableaux
from support.paths import SAMPLES

# One ERC: W on both faithfulness constraints, L on *Voice. The second input distinguishes them.
ONSET = make_tableaux(
    "Ident/_V Ident *Voice",
    ("ba", [("ba", 1, 0, 0, 1), ("pa", 0, 1, 1, 0)]),
    ("ab", [("ab", 0, 0, 0, 1), ("ap", 0, 0, 1, 0)]),
)


def get_final_values(result):
    return result.history.values[-1].tolist()


@pytest.mark.parametrize(
    ("promotion", "amount", "updates"),
    # The gap of 2,300 closes by 1 + amount each time, and a tie is still an error.
    [("calibrated", 1 / 3, 1726), ("none", 0, 2301), (None, 0, 2301), (0.25, 0.25, 1841)],
)
def test_cedra_on_one_erc_matches_closed_form(promotion, amount, updates):
    result = learners.cedra(ONSET, promotion=promotion, seed=0)
    expected = [700 + updates * amount, 25 + updates * amount, 3000 - updates]
    assert get_final_values(result) == pytest.approx(expected)
    assert result.to_dict()["n_updates"] == updates
    assert result.findings[0].licit == ["ba"]


def test_cedra_keeps_general_below_positional_constraint():
    result = learners.cedra(ONSET, licit="ab", seed=0)
    assert get_final_values(result) == [700, 699.5, 699]
    assert get_final_values(learners.cedra(ONSET, licit="ab", pairs="none", seed=0)) == [
        25,
        1017,
        1016,
    ]


def test_cedra_demotes_only_undominated_loser_preferrers():
    tableaux = make_tableaux("Max *A *B", ("a", [("a", 1, 0, 1, 1), ("b", 0, 1, 0, 0)]))
    result = learners.cedra(tableaux, initial={"Max": 10, "*A": 13, "*B": 5}, seed=0)
    assert get_final_values(result) == [11.5, 10, 5]


def test_cedra_start_values_follow_constraint_classes():
    chain = make_tableaux(
        "Max/a Max/b Max Dep *M",
        ("a", [("a", 1, 0, 0, 0, 0, 0), ("b", 0, 1, 1, 1, 0, 0), ("c", 0, 0, 1, 1, 0, 0)]),
        ("d", [("d", 1, 0, 0, 0, 0, 0), ("e", 0, 0, 0, 1, 0, 0), ("f", 0, 0, 0, 0, 1, 0)]),
    )
    result = learners.cedra(chain, start_markedness=90, start_positional=40, start_general=10)
    assert get_final_values(result) == [40, 25, 10, 10, 90]
    assert result.strata == [["*M"], ["Max/a"], ["Max/b"], ["Max", "Dep"]]
    assert get_final_values(learners.cedra(chain, initial=7)) == [7] * 5


def test_cedra_history_is_complete_and_reproducible():
    azba, licit = otio.read(SAMPLES / "azba.txt"), ["ba", "ab", "abza", "azba"]
    result = learners.cedra(azba, licit=licit)
    history, data = result.history, result.to_dict()
    assert history.values[0].tolist() == [25, 25, 700, 700, 3000, 3000, 3000]
    assert history.steps[0] == 0 and history.steps[-1] == data["n_updates"]
    assert (np.diff(history.steps) > 0).all() and 250 < len(history.steps) < 1100
    assert list(data["values"].values()) == get_final_values(result)
    assert (history.values[:, 2:4] > history.values[:, :2]).all()
    repeated = learners.cedra(azba, licit=licit, seed=result.seed)
    assert np.array_equal(repeated.history.values, history.values)
    assert pickle.loads(pickle.dumps(result)).to_dict() == data


def test_interpreted_and_compiled_kernels_give_same_history(monkeypatch):
    azba, histories = otio.read(SAMPLES / "azba.txt"), []
    for max_batches in (10**9, 0):
        monkeypatch.setattr(cedra_training, "_MAX_INTERPRETED_BATCHES", max_batches)
        histories.append(learners.cedra(azba, licit=["ba", "ab", "abza"], seed=4).history.values)
    assert np.array_equal(*histories)


@pytest.mark.parametrize(("run_count", "expected_compiled"), [(2, False), (50, True)])
def test_cedra_repeated_runs_compile_only_when_many(run_count, expected_compiled, monkeypatch):
    kernel_loader = Mock(wraps=cedra_training.load_compiled_kernel)
    monkeypatch.setattr(cedra_training, "load_compiled_kernel", kernel_loader)
    with using(1):
        learners.repeat("cedra", ONSET, run_count, seed=0)
    assert kernel_loader.called == expected_compiled


def test_cedra_on_small_file_does_not_import_numba():
    code = (
        "import sys, learners, otio\n"
        "learners.cedra(otio.read(sys.argv[1]), licit=['ba', 'ab', 'abza'])\n"
        "assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, SAMPLES / "azba.txt"], check=True)


def test_trainer_samples_rare_errors_uniformly():
    """One update ends learning, so the values tell which of the four failing rows came first."""
    satisfied_rows = [(f"q{index}", 0, 0, 0, 1, 1, 0) for index in range(4000)]
    a_rows, b_rows = (
        [("a", 0, 1, 0, 0, 0, 0)],
        [(f"b{index}", 0, 0, 1, 0, 0, 0) for index in range(3)],
    )
    tableaux = make_tableaux(
        "MaxA MaxB MaxC *Low *M",
        ("x", [("x", 1, 0, 0, 0, 0, 1), *a_rows, *b_rows]),
        ("y", [("y", 1, 0, 0, 0, 2, 0), *satisfied_rows]),
    )
    erc_matrix = learners.rcd(tableaux).erc_matrix
    trainer = cedra_training.Trainer(
        erc_matrix, erc_matrix.all_mask, {}, cedra_training.CalibrationSettings()
    )
    start = np.array([5, 5, 5, 0, 5.0])
    final_values = [trainer.train(start, seed).values[-1].tolist() for seed in range(400)]
    a_first_count = final_values.count([5.5, 5, 5, 0, 4])
    assert a_first_count + final_values.count([5, 5.5, 5, 0, 4]) == 400
    assert 70 < a_first_count < 130  # 100, plus or minus 3.5 standard deviations


def test_plot_groups_constraints_by_feature():
    assert group_constraints_by_feature(otio.read(SAMPLES / "voice_aspiration.txt")) == {
        "Ident(voice)": ["Ident(voice)", "Ident(voice)/_V", "*Voiced", "*V[-voice]V"],
        "Ident(asp)": ["Ident(asp)", "Ident(asp)/_V", "*Aspirated"],
    }


def test_cedra_on_inconsistent_data_stops_with_warning():
    inconsistent = make_tableaux(
        "Max *A",
        ("a", [("a", 1, 0, 1), ("b", 0, 1, 0)]),
        ("c", [("c", 0, 0, 1), ("d", 1, 1, 0)]),
    )
    result = learners.cedra(inconsistent)
    assert not result.consistent and "licit" not in result.to_dict()
    assert any("no ranking fits" in note.message for note in result.notes)


def test_cedra_max_trials_is_exact():
    assert learners.cedra(ONSET, max_trials=1726).consistent
    with pytest.raises(learners.OutOfSteps, match="max_trials="):
        learners.cedra(ONSET, max_trials=1725)


@pytest.mark.parametrize("promotion", ["much", -1, "nan", "inf"])
def test_cedra_rejects_invalid_promotion(promotion):
    with pytest.raises(learners.SettingError, match="promotion must be"):
        learners.cedra(ONSET, promotion=promotion)
