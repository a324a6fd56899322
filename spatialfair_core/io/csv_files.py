"""Rows as CSV that is safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Sequence
from typing import Any

Row = dict[str, Any]
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def with_notice(rows: list[Row], notice: str | None) -> list[Row]:
    return [row | {"notice": notice} for row in rows] if notice else rows


def to_csv(rows: Sequence[Row]) -> bytes:
    """UTF-8 with the mark that Excel needs. Text that would run as a formula is quoted with '."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    for cells in (list(rows[0]), *(list(row.values()) for row in rows)):
        writer.writerow(_as_text(cell) if isinstance(cell, str) else cell for cell in cells)
    return buffer.getvalue().encode("utf-8-sig")


def _as_text(cell: str) -> str:
    return f"'{cell}" if cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell
