"""Labels in a workbook are strings, never formulas."""

import io

import openpyxl

from otio.documents import (
    render,
)
from support.documents import LABELS, build_document


def test_workbook_stores_labels_as_strings():
    workbook = openpyxl.load_workbook(io.BytesIO(render(build_document(), ".xlsx")[0]))
    for sheet in workbook:
        cells = [cell for row in sheet.iter_rows() for cell in row]
        assert set(LABELS) <= {cell.value for cell in cells if cell.data_type == "s"}
        assert not [cell for cell in cells if cell.data_type == "f"]
