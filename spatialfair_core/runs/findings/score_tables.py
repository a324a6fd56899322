"""Scores as tables, and tables as CSV that is safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Sequence
from typing import Any

from spatialfair_core.audit.results import Audit
from spatialfair_core.partitionings.partitioning import Partitioning
from spatialfair_core.runs.run import BeforeAfter, Run

Row = dict[str, Any]

TEXT_COLUMNS = ("partitioning", "partition", "verdict", "same_classes", "left_out", "notice")

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def partition_rows(scores: BeforeAfter) -> list[Row]:
    """One row a partition. The scores are None where it is left out."""
    return [
        {
            "partitioning": before.name,
            "partition": old.name,
            "pixels": old.pixels,
            "base": old.score,
            "model": new.score,
            "change": None if old.score is None or new.score is None else new.score - old.score,
        }
        for before, after in zip(scores.base.partitionings, scores.model.partitionings, strict=True)
        for old, new in zip(before.partitions, after.partitions, strict=True)
    ]


def audit_rows(audit: Audit) -> list[Row]:
    """One row a partition, with its interval, its gap from the overall score and its verdict."""
    return [
        {"partitioning": each.name, "partition": own.name, "pixels": own.pixels, "score": own.value}
        | own.figures()
        for each in audit.scores.partitionings
        for own in audit.partitions(each.name)
    ]


def run_rows(run: Run, partitionings: Sequence[Partitioning]) -> list[Row]:
    """One row a partition: both models' scores, and the interval and verdict of the run's own."""
    audit = run.auditor.audit(partitionings)
    results = [own for each in partitionings for own in audit.partitions(each.name)]
    rows = partition_rows(run.assess(partitionings))
    return [row | own.figures() for row, own in zip(rows, results, strict=True)]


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
