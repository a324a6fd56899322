"""A search for the unfairest and the fairest borders, as it is kept."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spatialfair_core.choices import Extreme
from spatialfair_core.districts.placing import NeutralGaps
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.io.border_specs import from_record
from spatialfair_core.metrics.assessment import PartitioningScores
from spatialfair_core.store import schemas
from spatialfair_core.store.documents import Document

SEARCH = "search.json"


@dataclass(frozen=True, eq=False)
class SearchedPlan:
    """The best plan for one goal: its `borders` as a record, and its districts' scores."""

    goal: Extreme
    borders: dict[str, Any]
    scores: PartitioningScores

    def on(self, frame: Frame) -> Partitioning:
        return _regions(self, frame)


@dataclass(frozen=True, eq=False)
class Search:
    """The content of search.json.

    `shape` is the map's. `bridges` counts the islands that were joined to other ground. The plans
    are scored on pixels that were `unseen` by the search, or on those that it saw.
    """

    score: str
    shape: tuple[int, int]
    neutral: NeutralGaps
    plans: tuple[SearchedPlan, ...]
    bridges: int
    unseen: bool
    stopped: bool = False

    @property
    def gaps(self) -> dict[str, float]:
        """By goal."""
        return {each.goal: each.scores.m_fair or 0 for each in self.plans}


SEARCH_JSON = Document(Search, [schemas.Search])


@functools.lru_cache(maxsize=64)
def open_search(folder: Path) -> Search:
    return SEARCH_JSON.read(folder / SEARCH)


@functools.lru_cache(maxsize=64)
def _regions(plan: SearchedPlan, frame: Frame) -> Partitioning:
    return from_record(plan.borders, frame)
