"""The report of `compare-models`."""

import learners
import otio
from otio.documents import to_text
from otsuite.reports.models import build_models_document


def test_models_document_underflowing_p_value_is_not_zero():
    tableaux = otio.Tableaux(
        constraints=["A", "B"],
        inputs=["x", "y"],
        candidates=["x1", "x2", "y1", "y2"],
        offsets=[0, 2, 4],
        violations=[[0, 0], [1, 0], [0, 0], [0, 1]],
        frequencies=[9_000, 1_000, 9_000, 1_000],
    )
    comparison = learners.compare_models({"A": tableaux.select_constraints([0]), "AB": tableaux})
    assert comparison.tests[0].p == 0
    assert "< 1e-300" in to_text(build_models_document(comparison))
