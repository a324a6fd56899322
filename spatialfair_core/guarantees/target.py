"""What a table's model predicts: one value of a column, or one side of a threshold."""

import itertools
import operator
import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from spatialfair_core.errors import InputError
from spatialfair_core.io.tables import MISSING, Column, parse_number
from spatialfair_core.names import listed

COMPARISONS = {
    "≥": operator.ge,
    ">": operator.gt,
    "≤": operator.le,
    "<": operator.lt,
    "=": operator.eq,
}
_MOST_CLASS_CODES = 20


@dataclass(frozen=True, eq=False)
class Target:
    """What a model predicts.

    For each row, whether it is a `yes`, and whether that is `known`. `text` is the rule.
    """

    text: str
    yes: np.ndarray
    known: np.ndarray
    note: str | None = None

    @classmethod
    def of(cls, label: Column, positive: str) -> Self:
        """`positive` is a value or, for a column of numbers, a comparison such as ">=3"."""
        written = positive.strip().replace(">=", "≥").replace("<=", "≤")
        rule = re.fullmatch(rf"([{''.join(COMPARISONS)}])(.+)", written)
        if rule and label.is_numeric and (threshold := parse_number(rule[2])) is not None:
            if words := list(itertools.compress(label.levels, np.isnan(label.numbers))):
                raise InputError(
                    f"{label.name} holds {listed(words)}, which cannot be set against a threshold. "
                    "Replace each with a number, or leave it empty."
                )
            yes = COMPARISONS[rule[1]](label.values, threshold)
            return cls(f"{label.name} {rule[1]} {threshold:.12g}", yes, ~np.isnan(label.values))
        numbers = label.numbers[np.isfinite(label.numbers)]
        if has_many_numbers(label) and (len(numbers) > _MOST_CLASS_CODES or (numbers % 1).any()):
            values = label.values
            raise InputError(
                f"{label.name} is a measurement, from {np.nanmin(values):g} to "
                f"{np.nanmax(values):g}, so a yes needs a threshold. Give one, such as "
                f">={np.nanmedian(values):g}."
            )
        position = label.find(positive)
        value = label.levels[position]
        note = f"Every value of {label.name} but {value} counts as no."
        return cls(
            f"{label.name} = {value}",
            label.codes == position,
            label.codes != MISSING,
            note if len(label.levels) > 2 else None,
        )


def has_many_numbers(label: Column) -> bool:
    """Whether a threshold could mean something that a single value does not."""
    return label.is_numeric and np.isfinite(label.numbers).sum() > 2
