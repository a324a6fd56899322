"""The searches for the unfairest and the fairest borders, as one job that pages can watch."""

from dataclasses import dataclass, field

from spatialfair_core.choices import Extreme
from spatialfair_core.districts.gerrymander import Found, Gerrymander
from spatialfair_core.jobs.progress import OnProgress, Progress

GOALS: tuple[Extreme, ...] = ("unfairest", "fairest")


@dataclass
class Exploration:
    """The newest search of one map. The job fills it in, and pages read it."""

    gerrymander: Gerrymander | None = None
    found: dict[str, Found] = field(default_factory=dict)


def explore(
    state: Exploration,
    gerrymander: Gerrymander,
    on_progress: OnProgress,
    effort: float = 1,
) -> None:
    on_progress(Progress(0, "Drawing neutral plans"))
    _ = gerrymander.neutral
    state.found, state.gerrymander = {}, gerrymander
    for number, goal in enumerate(GOALS):
        for found in gerrymander.search(goal, effort=effort):
            state.found[goal] = found
            share = 0.1 + 0.9 * (number + found.progress) / len(GOALS)
            on_progress(Progress(share, f"Searching for the {goal} borders"))
