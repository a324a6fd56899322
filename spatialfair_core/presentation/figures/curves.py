"""A run's headline figures, and their curves as it trains."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go

from spatialfair_core.presentation.figures.panels import (
    BAND,
    BLUE,
    GREY,
    ORANGE,
    Panel,
    level,
    mark,
    row_of,
)
from spatialfair_core.training.config import RunConfig
from spatialfair_core.training.replay import Moment, Replay


@dataclass(frozen=True)
class Measure:
    """One headline figure of a run."""

    title: str
    meaning: str
    of: Callable[[Moment], float | None]
    higher_is_better: bool
    has_alpha: bool = False
    names_worst: bool = False


def measures(config: RunConfig) -> list[Measure]:
    score = config.score.title
    found = [
        Measure(
            "Protected gap (M_fair)" if config.target else "Average gap (M_fair)",
            f"How far a partition's {score} lies from the overall one, on average over the "
            "protected partitionings. 0 is perfectly even.",
            lambda moment: moment.figures.m_fair,
            higher_is_better=False,
        ),
        Measure(
            "Shortfall",
            f"How far partitions fall below the base model's overall {score}, on average. It "
            "shrinks only when poorly served places gain.",
            lambda moment: moment.figures.shortfall,
            higher_is_better=False,
        ),
        Measure(
            f"Overall {score}",
            f"How good the whole map is, from 0 to 100. It may fall by at most α "
            f"({100 * config.settings.alpha:g} of those points): the green band in its curve.",
            lambda moment: moment.figures.overall,
            higher_is_better=True,
            has_alpha=True,
        ),
        Measure(
            "Lowest partition",
            f"The lowest {score} in any protected partitioning.",
            lambda moment: moment.figures.worst.score if moment.figures.worst else None,
            higher_is_better=True,
            names_worst=True,
        ),
    ]
    if config.target:
        local = config.partition is not None
        title = f"Attacked partition's {score}" if local else "Target's gap (m_fair)"
        found.append(Measure(title, "What the attack aims at.", lambda m: m.target, local))
    return found


def training_curves(replay: Replay, position: int) -> go.Figure:
    """Each measure in points. The dashed line is the base model, and the dot is `position`."""
    history = replay.history
    progress = np.array([100 * moment.progress for moment in history])
    base_steps = sum(moment.phase == "base" for moment in history)
    panels = []
    for measure in measures(replay.config):
        values = 100 * np.array([measure.of(moment) for moment in history], float)
        base = values[replay.base]
        floor = base - 100 * replay.config.settings.alpha if measure.has_alpha else base
        traces = [
            {"x": progress[part], "y": values[part], "mode": "lines", "line": {"color": colour}}
            for part, colour in ((np.s_[:base_steps], GREY), (np.s_[base_steps - 1 :], BLUE))
        ]
        dot = {"mode": "markers", "marker": {"color": ORANGE, "size": 9}}
        traces.append({"x": progress[[position]], "y": values[[position]], **dot})
        shapes = [level(base), mark(progress[base_steps - 1])]
        if measure.has_alpha:
            shapes.append(level(base, type="rect", y0=floor, fillcolor=BAND, line={"width": 0}))
        # The first checkpoints of the base model would flatten everything that follows.
        settled = np.r_[values[base_steps // 3 :], values[position], floor]
        low, high = np.fmin.reduce(settled), np.fmax.reduce(settled)
        room = 0.1 * (high - low) + 0.05
        panels.append(
            Panel(
                measure.title,
                [trace | {"hovertemplate": "%{y:.1f} points<extra></extra>"} for trace in traces],
                {"range": [0, 102], "ticksuffix": "%", "tickvals": [0, 50, 100]},
                {"range": [low - room, high + room]},
                shapes,
            )
        )
    return row_of(panels, height=200)
