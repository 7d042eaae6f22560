"""Tables for the terminal and for spreadsheets, in which users' text stays text."""

import csv
import io
from collections.abc import Iterable, Sequence

from tabulate import tabulate

from cpde_core.reports.text import printable

Rows = Iterable[Sequence[object]]


def text_table(header: Sequence[str], rows: Rows) -> str:
    """A table that is also Markdown."""
    cells = [[printable(cell) for cell in row] for row in rows]
    return tabulate(cells, header, tablefmt="github", disable_numparse=True)


def csv_rows(rows: Rows) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([_inert(cell) for cell in row] for row in rows)
    return text.getvalue()


def _inert(cell: object) -> object:
    """A leading apostrophe stops spreadsheets from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
