"""Counting pairs of bytes by partition, before it is known which classes they stand for."""

from collections.abc import Sequence
from itertools import pairwise, product

import numpy as np

from spatialfair_core.arrays import runs_of
from spatialfair_core.geometry.atoms import overlay, shared_edges
from spatialfair_core.geometry.grids import Grid
from spatialfair_core.geometry.partitioning import Partitioning

_BYTE = 256
_LARGE_CELL = 20_000  # pixels, which repay a turn of a Python loop


def count_pairs(
    partitionings: Sequence[Partitioning], rows: slice, first: np.ndarray, second: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The (n, 2) pairs that occur in two uint8 strips, and their (n, partitions) pixels."""
    row_edges, col_edges = shared_edges(partitionings)
    row_edges = np.unique(row_edges.clip(rows.start, rows.stop))
    cells = (len(row_edges) - 1) * (len(col_edges) - 1)
    if all(isinstance(each, Grid) for each in partitionings) and first.size > cells * _LARGE_CELL:
        atoms = overlay(partitionings, row_edges[:-1, None], col_edges[:-1])
        windows = product(pairwise(row_edges - rows.start), pairwise(col_edges))
        tallies = [
            _tally_cell(atom, first[top:bottom, left:right], second[top:bottom, left:right])
            for atom, ((top, bottom), (left, right)) in zip(
                atoms.of_pixel.flat, windows, strict=True
            )
        ]
        atom, key, pixels = (np.concatenate(each) for each in zip(*tallies, strict=True))
    else:
        atoms = overlay(partitionings, *np.ogrid[rows, : first.shape[1]])
        (atom, key), pixels = runs_of(atoms.of_pixel, _keys(first, second))

    occurs = np.bincount(key) > 0
    keys = np.flatnonzero(occurs)
    slots = atom * np.int64(len(keys)) + (occurs.cumsum() - 1)[key]
    by_atom = np.bincount(slots, pixels, len(atoms) * len(keys)).reshape(len(atoms), -1)
    return np.column_stack(np.divmod(keys, _BYTE)), atoms.to_partitions(by_atom).T


def _tally_cell(atom: int, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, ...]:
    (key,), lengths = runs_of(_keys(first, second))
    pixels = np.bincount(key, lengths)
    found = np.flatnonzero(pixels > 0)
    return np.full(len(found), atom), found, pixels[found]


def _keys(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    keys = first * np.uint16(_BYTE)
    keys += second
    return keys
