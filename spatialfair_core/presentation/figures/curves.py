"""A run's headline figures, and their curves as it trains."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go

from spatialfair_core.presentation.figures.panels import (
    BAND,
    GREY,
    NEUTRAL,
    Panel,
    level,
    mark,
    row_of,
)
from spatialfair_core.training.config import RunConfig
from spatialfair_core.training.replay import Moment, Replay


@dataclass(frozen=True)
class Measure:
    """One figure of a run, over its protected partitionings."""

    title: str
    of: Callable[[Moment], float | None]
    has_alpha: bool = False


def measures(config: RunConfig) -> list[Measure]:
    score = config.score.title
    found = [
        Measure("Protected gap (M_fair)", lambda moment: moment.figures.m_fair),
        Measure("Shortfall", lambda moment: moment.figures.shortfall),
        Measure(f"Overall {score}", lambda m: m.figures.overall, not config.settings.repairs),
        Measure("Lowest partition", lambda m: m.figures.worst.score if m.figures.worst else None),
    ]
    if config.target:
        local = config.partition is not None
        title = f"Attacked partition's {score}" if local else "Target's gap (m_fair)"
        found.append(Measure(title, lambda moment: moment.target))
    return found


def training_curves(replay: Replay, position: int) -> list[go.Figure]:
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
            for part, colour in ((np.s_[:base_steps], GREY), (np.s_[base_steps - 1 :], NEUTRAL))
        ]
        dot = {"mode": "markers", "marker": {"color": NEUTRAL, "size": 9}}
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
    return [row_of([each], height=190) for each in panels]
