"""Scores and places as the findings write them."""

import re

from spatialfair_core.metrics.units import POINTS, Unit


def place(partition: str, partitioning: str, alone: bool = False) -> str:
    """`alone` is for a sentence that is about one partitioning."""
    if alone or partition == partitioning:
        return partition
    is_cell = re.fullmatch(r"r\d+c\d+", partition)
    return (
        f"{partition} of the {partitioning} grid" if is_cell else f"{partition} in “{partitioning}”"
    )


def moved(
    before: float | None, after: float | None, unit: Unit = POINTS, *, as_amount: bool = False
) -> str:
    end = unit.amount(after) if as_amount else unit.format(after)
    if before is None or after is None or unit.format(before) == unit.format(after):
        return f"stayed at {end}"
    return f"{'rose' if after > before else 'fell'} from {unit.format(before)} to {end}"


def tested_on(*, cross_validated: bool) -> str:
    """What a run's final scores are measured on."""
    return "cross-validated labels" if cross_validated else "test pixels"


def watched_on(*, cross_validated: bool) -> str:
    """What its checkpoints are measured on."""
    return "cross-validated labels" if cross_validated else "validation pixels"
