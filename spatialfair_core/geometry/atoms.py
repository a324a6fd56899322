"""Atoms: the cells of the overlay of several partitionings.

Counts add up, so pixels are counted once over atoms and every partition is a sum of atoms.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from spatialfair_core.arrays import runs_of
from spatialfair_core.geometry.grids import Grid, cell_numbers
from spatialfair_core.geometry.partitioning import OUTSIDE, Partitioning

WHOLE = -1


@dataclass(frozen=True, eq=False)
class Atoms:
    """The cells of an overlay.

    `of_pixel` is each pixel's atom, and `members` a 0/1 matrix of partitions by atoms. Partitions
    are stacked in the order of their partitionings, and one more row, WHOLE, holds every atom.
    """

    of_pixel: np.ndarray
    members: sparse.csr_array

    def __len__(self) -> int:
        return int(self.members.shape[1])

    def to_partitions(self, by_atom: np.ndarray) -> np.ndarray:
        """Sum an (atoms, ...) array into (partitions, ...)."""
        return _product(self.members, by_atom)

    def from_partitions(self, by_partition: np.ndarray) -> np.ndarray:
        """Give each atom the sum over the partitions that it lies in."""
        return _product(self.members.T, by_partition)


def overlay(partitionings: Sequence[Partitioning], rows: np.ndarray, cols: np.ndarray) -> Atoms:
    """The atoms of the pixels at `rows` and `cols`, which broadcast against each other."""
    row_edges, col_edges = shared_edges(partitionings)
    of_pixel = cell_numbers(row_edges, col_edges, rows, cols)
    corner_rows, corner_cols = np.meshgrid(row_edges[:-1], col_edges[:-1], indexing="ij")
    atom_rows, atom_cols = corner_rows.ravel(), corner_cols.ravel()

    for irregular in (each for each in partitionings if not isinstance(each, Grid)):
        zone_count = np.int64(len(irregular.partition_names) + 1)
        keys = of_pixel * zone_count + (irregular.zones(rows, cols) - OUTSIDE)
        of_pixel, witnesses = _renumber(keys)
        atom_rows, atom_cols = (
            np.broadcast_to(a, keys.shape).flat[witnesses] for a in (rows, cols)
        )

    zones = np.stack([*(each.zones(atom_rows, atom_cols) for each in partitionings), 0 * atom_rows])
    starts = np.cumsum([0, *(len(each.partition_names) for each in partitionings)])
    owners, atoms = np.nonzero(zones != OUTSIDE)
    members = sparse.csr_array(
        (np.ones(len(atoms)), (starts[owners] + zones[owners, atoms], atoms)),
        shape=(starts[-1] + 1, len(atom_rows)),
    )
    return Atoms(of_pixel, members)


def shared_edges(partitionings: Sequence[Partitioning]) -> tuple[np.ndarray, np.ndarray]:
    """Grids overlay into one finer grid, which needs no search through the pixels."""
    frame = partitionings[0].frame
    grids = [each for each in partitionings if isinstance(each, Grid)]
    return (
        np.unique(np.concatenate([[0, frame.height], *(g.row_edges for g in grids)])),
        np.unique(np.concatenate([[0, frame.width], *(g.col_edges for g in grids)])),
    )


def _renumber(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct keys from 0. Also returns the flat position of one pixel of each."""
    (firsts,), lengths = runs_of(keys)  # so that only the first pixel of each run is sorted
    _, first_runs, numbers = np.unique(firsts, return_index=True, return_inverse=True)
    renumbered = np.repeat(numbers.astype(np.int32), lengths)
    return renumbered.reshape(keys.shape), (lengths.cumsum() - lengths)[first_runs]


def _product(matrix: sparse.sparray, values: np.ndarray) -> np.ndarray:
    flat = values.reshape(len(values), int(np.prod(values.shape[1:])))
    return (matrix @ flat).reshape(matrix.shape[0], *values.shape[1:])
