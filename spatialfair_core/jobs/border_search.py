"""The searches for the unfairest and the fairest borders, as one job that pages can watch."""

import functools
import threading
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from spatialfair_core.audit.auditor import Auditor
from spatialfair_core.choices import Extreme
from spatialfair_core.districts.gerrymander import Found, Gerrymander, Rules
from spatialfair_core.districts.placing import NeutralGaps
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.jobs.progress import OnProgress, Progress
from spatialfair_core.store.searches import SEARCH, SEARCH_JSON, Search, SearchedPlan

GOALS: tuple[Extreme, ...] = ("unfairest", "fairest")


def search_borders(
    auditor: Auditor,
    rules: Rules,
    folder: Path,
    *,
    units: Partitioning | None = None,
    effort: float = 1,
    on_progress: OnProgress,
    stop: threading.Event | None = None,
) -> None:
    """Save a `Search` of the auditor's map in `folder`. If stopped, it holds the best so far."""
    scored = auditor.scored
    on_progress(Progress(0, "Drawing neutral plans"))
    gerrymander = Gerrymander(scored, rules, units=units, score=auditor.score_name)
    neutral, bridges = NeutralGaps.of(gerrymander), gerrymander.units.bridges
    empty = Search(auditor.score_name, scored.frame.shape, neutral, (), bridges, scored.is_sample)

    @functools.lru_cache(maxsize=len(GOALS))
    def scored_plan(goal: Extreme, found: Found) -> SearchedPlan:
        scores = auditor.audit(found.regions, noise_floor=False).scores.partitionings[0]
        return SearchedPlan(goal, found.regions.record(), scores)

    def search_of(best: Mapping[Extreme, Found]) -> Search:
        return replace(empty, plans=tuple(scored_plan(*each) for each in best.items()))

    best: dict[Extreme, Found] = {}
    steps = ((goal, found) for goal in GOALS for found in gerrymander.search(goal, effort=effort))
    for goal, found in steps:
        best = best | {goal: found}
        share = 0.1 + 0.9 * (GOALS.index(goal) + found.progress) / len(GOALS)
        stage = f"Searching for the {goal} borders"
        on_progress(Progress(share, stage, search=functools.partial(search_of, best)))
        if stop and stop.is_set():
            break
    stopped = len(best) < len(GOALS) or best[GOALS[-1]].progress < 1
    SEARCH_JSON.write(folder / SEARCH, replace(search_of(best), stopped=stopped))
