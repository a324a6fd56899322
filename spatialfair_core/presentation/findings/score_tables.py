"""The rows of score files: one for each partition."""

from collections.abc import Sequence

from spatialfair_core.audit.results import Audit
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.io.csv_files import Row
from spatialfair_core.store.run import Run

TEXT_COLUMNS = (
    "partitioning",
    "partition",
    "verdict",
    "verdict_among_all",
    "same_classes",
    "left_out",
    "notice",
)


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
    rows = run.assess(partitionings).rows()
    return [row | own.figures() for row, own in zip(rows, results, strict=True)]
