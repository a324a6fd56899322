"""Columns that name rows, and measure nothing.

In a table that was sorted or gathered by outcome, such a column gives the outcome away, and a model
that uses it looks far better than it will be on new rows.
"""

import re

import numpy as np

from spatialfair_core.io.tables import MISSING, Column

_NEARLY_ALL = 0.95
_FEWEST_VALUES = 20
_MOST_ROWS_A_VALUE = 20
_FEWEST_COUNTED = 100
_NEIGHBOURS = 10
_SURPRISING_TIES = 8
_CODE_DIGITS = 8
_CODE_WORDS = {"code", "key", "no", "nr", "number", "serial"}


def is_identifier(column: Column) -> bool:
    """Whether a column holds row numbers or codes. Distinct values alone do not make it so."""
    rows, levels = int(np.sum(column.codes != MISSING)), len(column.levels)
    if levels < max(_FEWEST_VALUES, rows / _MOST_ROWS_A_VALUE):
        return False
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", column.name)]
    unique = levels >= _NEARLY_ALL * rows
    if not column.is_numeric:
        return unique or "id" in words
    values = column.values[np.isfinite(column.values)]
    if "id" in words or _counts_rows(values) or _rises_evenly(values):
        return True
    if (values % 1).any():
        return False
    named_as_code = bool(words) and words[-1] in _CODE_WORDS
    return _fills_its_range(values) or (
        unique and (named_as_code or _avoids_ties(values) or _is_long_code(values))
    )


def repeats(identifier: Column, group: Column, order: np.ndarray) -> np.ndarray:
    """Of the rows in `order`, those whose person or case has come up before.

    Rows of one person share a group. Row numbers that merely start again do not.
    """
    rows = order[identifier.codes[order] != MISSING]
    _, firsts, own = np.unique(identifier.codes[rows], return_index=True, return_inverse=True)
    later = rows[firsts][own] != rows
    alike = (group.codes[rows] == group.codes[rows[firsts][own]])[later]
    return rows[later] if later.any() and alike.mean() >= _NEARLY_ALL else rows[:0]


def gives_away(column: Column, yes: np.ndarray, rows: np.ndarray) -> bool:
    """Whether the column alone tells yes from no: by its categories, or by one threshold."""
    cells = 2 * (column.codes[rows] - MISSING) + yes[rows]
    counts = np.bincount(cells, minlength=2 * len(column.levels) + 2).reshape(-1, 2)
    if column.is_numeric:
        below = counts.cumsum(axis=0)
        wrong = (below + (below[-1] - below)[:, ::-1]).min()
    else:
        wrong = counts.min(axis=1).sum() if len(counts) <= _FEWEST_VALUES else len(rows)
    return bool(wrong <= counts.sum(axis=0).min() / 100)


def _counts_rows(values: np.ndarray) -> bool:
    """Nearly every row is one fixed step from the last, even if the count starts again."""
    steps = np.diff(values)
    return bool(np.median(steps) and np.mean(steps == np.median(steps)) >= _NEARLY_ALL)


def _avoids_ties(values: np.ndarray) -> bool:
    """Measurements that lay this close together would often coincide. Numbers dealt out do not."""
    distinct = np.unique(values)
    if len(distinct) <= _NEIGHBOURS:
        return False
    step = np.diff(distinct).min()
    density = step * _NEIGHBOURS / (distinct[_NEIGHBOURS:] - distinct[:-_NEIGHBOURS])
    expected, ties = density.sum() / 2, len(values) - len(distinct)
    return bool(expected >= _SURPRISING_TIES and ties <= expected / _SURPRISING_TIES)


def _rises_evenly(values: np.ndarray) -> bool:
    """A counter with holes. Sorted measurements rise too, but crowd around their typical value."""
    steps = np.diff(values)
    if not ((steps >= 0).all() or (steps <= 0).all()):
        return False
    paces = [each.mean() for each in np.array_split(abs(steps), 5)]
    return bool(max(paces) <= 1.5 * min(paces))


def _fills_its_range(values: np.ndarray) -> bool:
    """A counter in any order: most of the numbers between its ends, all about equally often."""
    distinct, span = len(np.unique(values)), np.ptp(values)
    by_fifth = np.histogram(values, 5)[0]
    even = by_fifth.max() <= 1.25 * by_fifth.min()
    return bool(distinct > _FEWEST_COUNTED and distinct >= span / 2 and even)


def _is_long_code(values: np.ndarray) -> bool:
    """Many digits, and as many in every row, as in account and telephone numbers."""
    shortest, longest = (len(f"{end:.0f}") for end in (values.min(), values.max()))
    return bool(values.min() > 0 and shortest == longest >= _CODE_DIGITS)
