"""The last sheet of a report, which holds the input in a layout that `otio.read` accepts."""

from typing import Any

from otio.formats.exports import build_comparative_rows
from otio.formats.losses import LossyConversion, sanitize_sheet_label
from otio.formats.tabular import append_covariate_columns, build_hgr_rows, build_otsoft_rows
from otio.grids.workbook_reader import TABLEAUX_SHEET_NAME
from otio.grids.workbook_writer import add_sheet, write_table
from otio.tableaux import Tableaux


def write_input_sheet(workbook: Any, tableaux: Tableaux, warnings: list[str]) -> None:
    """Write `tableaux` in OTSoft's layout, or in HGR's if they have overt forms or weights."""
    conversion = LossyConversion(tableaux, "It", stores_classes=True)
    conversion.sanitize_labels(sanitize_sheet_label)
    worksheet = add_sheet(workbook, TABLEAUX_SHEET_NAME)
    if tableaux.source.is_comparative:  # its violation counts are placeholders
        rows = build_comparative_rows(conversion.drop_covariates())
    elif tableaux.overt is None and tableaux.weights is None:
        rows = build_otsoft_rows(conversion)
    else:
        rows = build_hgr_rows(conversion, weighted=True)
    write_table(workbook, worksheet, append_covariate_columns(rows, conversion.tableaux))
    warnings += [
        f"The sheet {TABLEAUX_SHEET_NAME} differs from the input. {loss.message}"
        for loss in conversion.losses
        if loss.severity == "warning"
    ]
