"""What every partitioning can do."""

from collections.abc import Callable
from typing import Any, Protocol, Self

import numpy as np

from spatialfair_core.geometry.frame import Frame

OUTSIDE = -1
MAX_PARTITIONS = 20_000

# The zone, or OUTSIDE, at rows and columns that broadcast.
Zones = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Partitioning(Protocol):
    """Splits a study area on `frame` into named partitions that do not overlap."""

    @property
    def name(self) -> str: ...

    @property
    def frame(self) -> Frame: ...

    @property
    def partition_names(self) -> tuple[str, ...]: ...

    @property
    def searched(self) -> str | None:
        """For borders that a search chose for their score: the pixels that it looked at."""
        ...

    def __hash__(self) -> int: ...

    def zones(self, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
        """Each pixel's position in `partition_names`, or OUTSIDE. `rows` and `cols` broadcast."""
        ...

    def shapes(self) -> np.ndarray:
        """One shapely geometry for each partition, in pixel space."""
        ...

    def named(self, name: str) -> Self:
        """The same borders under another name."""
        ...

    def record(self) -> dict[str, Any]:
        """The JSON form that `border_specs.from_record` reads back."""
        ...
