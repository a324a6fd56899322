"""Scores and places as the findings write them."""

import re


def place(partition: str, partitioning: str, alone: bool = False) -> str:
    """`alone` is for a sentence that is about one partitioning."""
    if alone or partition == partitioning:
        return partition
    is_cell = re.fullmatch(r"r\d+c\d+", partition)
    return (
        f"{partition} of the {partitioning} grid" if is_cell else f"{partition} in “{partitioning}”"
    )
