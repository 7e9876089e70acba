"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from missingness.errors import MissingnessError, unknown_name
from missingness.model.text import join_names
from missingness.sources.files.layout import arrange
from missingness.sources.files.sheet import Hints, Sheet, as_column, as_text, latest_tab

BLANK_FORMULA = re.compile(rb'<c (?![^>]*t="str")[^>]*><f[^<]*</f>(<v ?/>|<v></v>)?</c>')


def read_workbook(data: bytes, layout: Hints) -> Sheet:
    """The sheet that was asked for, or else the visible one with the most cells."""
    has_merges = b"opendocument" not in data[:100]
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if layout.sheet is not None and layout.sheet not in book.sheet_names:
            raise unknown_name("sheet", layout.sheet, book.sheet_names)
        names = [
            each.name
            for each in book.sheets_metadata
            if each.typ == SheetTypeEnum.WorkSheet and each.visible == SheetVisibleEnum.Visible
        ]
        tabs = [
            book.get_sheet_by_name(name, load_merged_cells=has_merges)
            for name in ([layout.sheet] if layout.sheet else names)
        ]
    except CalamineError as error:
        raise MissingnessError(f"It cannot be opened as a workbook ({error}).") from error
    tabs = [tab for tab in tabs if tab.height]
    if not tabs:
        raise MissingnessError("It is empty.")
    tab = max(tabs, key=lambda each: each.height * each.width)
    grid: list[list[Any]] = tab.to_python(skip_empty_area=False)
    # A cell that is merged down several rows holds its value in each, not a hole.
    for (top, left), (bottom, _) in tab.merged_cell_ranges if has_merges else ():
        for row in grid[top + 1 : bottom + 1]:
            row[left : left + 1] = grid[top][left : left + 1]
    rows = ((number, list(map(as_text, row))) for number, row in enumerate(grid, start=1))
    latest_tab.set(tab.name)
    sheet, places = arrange(rows, layout.header_line, unit="row")
    body = [grid[line - 1] for line in sheet.lines]
    sheet.columns = [as_column([row[place] for row in body]) for place in places]
    sheet.empty = "empty and error cells"
    if others := [repr(each.name) for each in tabs if each is not tab]:
        sheet.notes.insert(
            0, f"Read the largest sheet, {tab.name!r}. For {join_names(others)}, pass --sheet."
        )
    if _has_blank_formulas(data):
        sheet.notes.append(
            "Some formulas have no saved result, and count as missing. "
            "To calculate them, open the workbook and save it again."
        )
    return sheet


def _has_blank_formulas(data: bytes) -> bool:
    """Programs that write a workbook leave its formulas for Excel to calculate."""
    if not data.startswith(b"PK"):
        return False
    parts = zipfile.ZipFile(io.BytesIO(data))
    sheets = (parts.read(name) for name in parts.namelist() if name.startswith("xl/worksheets/"))
    return any(b"</f>" in xml and BLANK_FORMULA.search(xml) for xml in sheets)
