"""A table's model as plain data: how columns become inputs, and the weights."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from spatialfair_core.io.tables import MISSING, Column, Table

MAX_LEVELS = 100
MIN_LEVEL_ROWS = 5

_OUTLIER = 6


@dataclass(frozen=True)
class Input:
    """One column's inputs: an indicator for each of `levels` or, with none, a standardised number.

    A missing number becomes the mean, and is flagged by a second input if `flags_missing`.
    """

    column: str
    levels: tuple[str, ...] = ()
    mean: float = 0
    spread: float = 1
    flags_missing: bool = False

    @classmethod
    def fit(cls, column: Column, rows: np.ndarray) -> Self | None:
        """None for a column with nothing to learn from: constant, or different on every row."""
        codes = column.codes[rows]
        if column.is_numeric:
            values = column.values[rows]
            known = values[~np.isnan(values)]
            if not len(known) or not known.std():
                return None
            return cls(
                column.name, (), float(known.mean()), float(known.std()), len(known) < len(rows)
            )
        counts = np.bincount(codes[codes != MISSING], minlength=len(column.levels))
        common = np.argsort(-counts, kind="stable")[:MAX_LEVELS]
        kept = sorted(at for at in common.tolist() if MIN_LEVEL_ROWS <= counts[at] < len(rows))
        return cls(column.name, tuple(column.levels[at] for at in kept)) if kept else None

    def encode(self, table: Table, rows: np.ndarray) -> np.ndarray:
        column = table[self.column]
        if self.levels:
            positions = [column.position(level) for level in self.levels]
            return column.codes[rows, None] == np.array(positions, float)
        values = column.values[rows]
        standard = np.nan_to_num((values - self.mean) / self.spread).clip(-_OUTLIER, _OUTLIER)
        return np.column_stack([standard, np.isnan(values)] if self.flags_missing else [standard])


@dataclass(frozen=True)
class Layer:
    weights: list[list[float]]
    biases: list[float]


@dataclass(frozen=True)
class Classifier:
    """The content of model.json. A ReLU lies between layers, and an output above 0 is a yes."""

    predicts: str
    inputs: tuple[Input, ...]
    layers: tuple[Layer, ...]

    def predict(self, table: Table, rows: np.ndarray | None = None) -> np.ndarray:
        """0 or 1 for each row."""
        values = encode(self.inputs, table, np.arange(len(table)) if rows is None else rows)
        for layer in self.layers:
            output = values @ np.array(layer.weights).T + layer.biases
            values = output.clip(min=0)
        return (output[:, 0] > 0).astype(int)


def encode(inputs: tuple[Input, ...], table: Table, rows: np.ndarray) -> np.ndarray:
    return np.hstack([each.encode(table, rows) for each in inputs], dtype=np.float32)
