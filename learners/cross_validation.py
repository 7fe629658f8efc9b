"""K-fold cross-validation by input or group (Stone 1974, Cross-validatory choice)."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from learners.errors import Unsuitable
from learners.grammars.base import Grammar
from learners.parallel import map_jobs
from learners.prediction import Prediction, concatenate_replicates
from otio import Tableaux
from otio.arrays import Ints
from otio.covariates import INPUT_COLUMN
from otio.text import format_list

type TrainingFunction = Callable[[Tableaux], Grammar | None]


def assign_folds(tableaux: Tableaux, folds: int, seed: int, fold_by: str | None = None) -> Ints:
    """Return a random fold index for each tableau, or -1 if it is unattested.

    Tableaux with the same value in the column `fold_by` (by default, the input label) share a
    fold. If there are fewer distinct values than `folds`, each value is one fold.
    """
    attested = np.flatnonzero(tableaux.attested)
    labels, label_index = np.unique(_list_attested_values(tableaux, fold_by), return_inverse=True)
    if len(labels) < 2:
        units = f"values of '{fold_by}'" if fold_by else "inputs"
        message = f"Cross-validation needs at least two different attested {units}."
        raise Unsuitable(message, tableaux.source.name)
    fold_by_label = np.random.default_rng(seed).permutation(len(labels)) % folds
    fold_by_tableau = np.full(tableaux.n_inputs, -1)
    fold_by_tableau[attested] = fold_by_label[label_index]
    return fold_by_tableau


def count_folds(tableaux: Tableaux, folds: int, fold_by: str | None = None) -> int:
    """Count the folds that `assign_folds` makes: at most one per distinct attested value."""
    return min(folds, len(set(_list_attested_values(tableaux, fold_by))))


def _list_attested_values(tableaux: Tableaux, fold_by: str | None) -> list[str]:
    values = tableaux.get_column(fold_by or INPUT_COLUMN)
    return [str(values[index]) for index in np.flatnonzero(tableaux.attested).tolist()]


def cross_validate(
    train: TrainingFunction,
    tableaux: Tableaux,
    *,
    folds: int,
    seed: int,
    fold_by: str | None = None,
    jobs: int | None = None,
) -> Prediction:
    """Predict each attested input with a grammar trained on the other folds.

    Args:
        train: A function from training tableaux to a grammar, or to None if no grammar fits.
        tableaux: The data.
        folds: The number of folds.
        seed: The seed for the assignment of folds, and for sampled predictions.
        fold_by: The column whose values are held out whole; by default the input.
        jobs: The number of workers; by default the one set by `using`.

    Returns:
        The held-out prediction for the attested inputs, in file order.

    Example:
        >>> import learners, otio
        >>> tableaux = otio.read("sample_tableaux/deletion.txt")
        >>> def train(training):
        ...     return learners.maxent(training, sigma=10).grammar
        >>> held_out = cross_validate(train, tableaux, folds=3, seed=1)
        >>> held_out.log_likelihood < train(tableaux).evaluate(tableaux).log_likelihood
        True
    """
    job = partial(_predict_fold, train, seed)
    predictions = map_folds(job, tableaux, folds=folds, seed=seed, fold_by=fold_by, jobs=jobs)
    return merge_fold_predictions(predictions, tableaux, folds=folds, seed=seed, fold_by=fold_by)


def map_folds[T](
    function: Callable[[Tableaux, Tableaux], T],
    tableaux: Tableaux,
    *,
    folds: int,
    seed: int,
    fold_by: str | None = None,
    jobs: int | None = None,
) -> list[T]:
    """Call `function(training, held_out)` for each fold of the attested inputs."""
    fold_by_tableau = assign_folds(tableaux, folds, seed, fold_by)
    job = partial(_apply_to_fold, function, tableaux, fold_by_tableau)
    return map_jobs(job, range(fold_by_tableau.max() + 1), task="Cross-validating", jobs=jobs)


def merge_fold_predictions(
    predictions: Sequence[Prediction],
    tableaux: Tableaux,
    *,
    folds: int,
    seed: int,
    fold_by: str | None = None,
) -> Prediction:
    """Merge the `predictions` from `map_folds`, for the same assignment of folds, in file order."""
    attested = tableaux.select_inputs(tableaux.attested)
    fold_by_tableau = assign_folds(attested, folds, seed, fold_by)
    # Concatenating the folds sorts the rows by fold; the inverse permutation restores their order.
    rows_by_fold = np.argsort(fold_by_tableau[attested.tableau_index], kind="stable")
    file_order = np.argsort(rows_by_fold)

    fold_logs = [p.log_probabilities for p in predictions if p.log_probabilities is not None]
    log_probabilities = None
    if len(fold_logs) == len(predictions):
        log_probabilities = np.concatenate(fold_logs)[file_order]
    undetermined = np.zeros(attested.n_inputs, dtype=bool)
    for fold, prediction in enumerate(predictions):
        if prediction.undetermined is not None:
            undetermined[fold_by_tableau == fold] = prediction.undetermined
    return Prediction(
        attested,
        probabilities=np.concatenate([p.probabilities for p in predictions])[file_order],
        sample_size=min((p.sample_size for p in predictions if p.sample_size), default=None),
        log_probabilities=log_probabilities,
        replicates=concatenate_replicates(predictions, file_order),
        undetermined=undetermined,
        tableau_numbers=np.flatnonzero(tableaux.attested) + 1,
        categorical=all(p.categorical for p in predictions),
    )


def _apply_to_fold[T](
    function: Callable[[Tableaux, Tableaux], T],
    tableaux: Tableaux,
    fold_by_tableau: Ints,
    fold: int,
) -> T:
    training = tableaux.select_inputs((fold_by_tableau != fold) & (fold_by_tableau >= 0))
    return function(training, tableaux.select_inputs(fold_by_tableau == fold))


def _predict_fold(
    train: TrainingFunction, seed: int, training: Tableaux, held_out: Tableaux
) -> Prediction:
    grammar = train(training)
    if grammar is None:
        raise Unsuitable(
            f"No grammar fits the data without {format_list(held_out.tableau_labels, 3)}."
        )
    return grammar.evaluate(held_out, seed=seed)
