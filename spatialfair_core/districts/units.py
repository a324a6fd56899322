"""The pieces that districts are built from, and which of them touch."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import shapely
from scipy import sparse
from scipy.sparse import csgraph

from spatialfair_core.data.layers import Layer
from spatialfair_core.data.previews import preview_step
from spatialfair_core.data.sources import count_by_zone
from spatialfair_core.data.tiles import Tiles
from spatialfair_core.errors import InputError
from spatialfair_core.geometry.frame import MAX_PIXELS, Frame
from spatialfair_core.geometry.partitioning import OUTSIDE, Partitioning, Zones

TILES = 1024
MAX_UNITS = 5000

_POINTS_A_TILE = 16


@dataclass(frozen=True, eq=False)
class Units:
    """Tiles or uploaded areas that hold labelled pixels, as a connected graph.

    `edges` is (n, 2). Each island is tied to the nearest other ground by one of its `bridges`.
    """

    frame: Frame
    zones: Zones
    shapes: np.ndarray
    edges: np.ndarray
    bridges: int

    @classmethod
    def on(cls, ground: Layer, areas: Partitioning | None = None) -> Self:
        frame = ground.frame
        # Tiles that mostly hold no point would leave the others as islands, which cannot be dealt.
        wanted = min(TILES, 1 + ground.count() // _POINTS_A_TILE) if ground.points else TILES
        pieces = areas or Tiles.covering(ground, wanted)
        shapes = shapely.intersection(pieces.shapes(), frame.outline)
        kept = count_by_zone(ground, pieces.zones, len(shapes)) > 0
        if kept.sum() > MAX_UNITS:
            raise InputError(f"There are {kept.sum():,} units, and the limit is {MAX_UNITS:,}.")
        numbers = np.r_[np.where(kept, kept.cumsum() - 1, OUTSIDE), OUTSIDE].astype(np.int32)

        def zones(rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
            return numbers[pieces.zones(rows, cols)]

        touching = _touching(frame, zones)
        bridges = _bridges(shapes[kept], touching)
        edges = np.unique(np.sort(np.vstack([touching, bridges]), axis=1), axis=0)
        return cls(frame, zones, shapes[kept], edges, len(bridges))

    def __len__(self) -> int:
        return len(self.shapes)


def _touching(frame: Frame, zones: Zones) -> np.ndarray:
    """The pairs of units with pixels side by side. A frame too large to hold is thinned."""
    keys, step = [], preview_step(frame) if math.prod(frame.shape) > MAX_PIXELS else 1
    for strip in frame.strips() if step == 1 else [frame.all_rows]:
        raster = zones(*np.ogrid[max(strip.start - 1, 0) : strip.stop : step, : frame.width : step])
        for first, second in ((raster[1:], raster[:-1]), (raster[:, 1:], raster[:, :-1])):
            border = first != second
            pairs = np.stack([first[border], second[border]])
            keys.append(np.unique([MAX_UNITS, 1] @ pairs[:, pairs.min(axis=0) != OUTSIDE]))
    return np.column_stack(np.divmod(np.concatenate(keys), MAX_UNITS))


def _bridges(shapes: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The shortest links that join every island to the rest."""
    graph = sparse.coo_array((np.ones(len(edges)), tuple(edges.T)), shape=(len(shapes),) * 2)
    count, island = csgraph.connected_components(graph, directed=False)
    if count <= 1:
        return np.empty((0, 2), int)
    centres = shapely.get_coordinates(shapely.centroid(shapes)) @ [1, 1j]
    lengths = 2 + np.abs(centres[:, None] - centres).astype(np.float32)
    lengths[island[:, None] == island] = 0  # no link
    lengths[tuple(edges.T)] = 1
    tree = csgraph.minimum_spanning_tree(sparse.csr_array(lengths)).tocoo()
    return np.column_stack([tree.row, tree.col])[tree.data > 1]
