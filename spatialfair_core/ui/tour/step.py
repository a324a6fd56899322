"""What the tour's steps share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from spatialfair_core.data.samples import cached_sample
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.jobs.queue import Job
from spatialfair_core.metrics.assessment import PartitioningScores
from spatialfair_core.metrics.units import points
from spatialfair_core.presentation.figures.class_table import class_key
from spatialfair_core.presentation.figures.scales import Scale
from spatialfair_core.presentation.figures.score_layers import by_score
from spatialfair_core.presentation.lesson.experiments import SCENE
from spatialfair_core.store.run import Run
from spatialfair_core.ui import maps, session
from spatialfair_core.ui.job_controls import show_failure


@dataclass(frozen=True)
class Outcome:
    """A step's conclusion, and what loads its state for the full page."""

    conclusion: str
    hand_over: Callable[[], None]


@dataclass(frozen=True)
class Step:
    """One step of the tour.

    `draw` puts its picture on the page and its control in the container that it is given. It
    returns the job that it is waiting for, if it has no outcome yet. `page` is the title of the
    page that the outcome opens in.
    """

    label: str
    title: str
    story: str
    task: str
    page: str
    draw: Callable[[DeltaGenerator], Outcome | Job]


def score_map(
    place: int,
    heading: str,
    partitioning: Partitioning,
    scores: PartitioningScores,
    scale: Scale,
    **options: Any,
) -> None:
    shading, labels = by_score(scores, "Score", scale), cached_sample(SCENE).labels
    options = {"height": 250, "group": "tour"} | options
    gap = points(scores.m_fair)
    maps.score_map(heading, labels, partitioning, shading, gap, f"tour-{place}", **options)


def choose_state(controls: DeltaGenerator, scores: PartitioningScores) -> dict[str, Any]:
    """A menu of states, at first on the worst served. Returns what makes a map show and set it."""
    key, names = "tour-state", [each.name for each in scores.partitions]
    scored = [each.name for each in scores.partitions if each.score is not None]
    st.session_state.setdefault(key, names[int(np.nanargmin(scores.scores))])
    name = controls.selectbox(
        "State, outlined in red",
        scored,
        key=key,
        persist_state="session",
        help="Or click it on a map.",
    )

    def click(at: int) -> None:
        if names[at] in scored:
            st.session_state[key] = names[at]

    return {"selected": names.index(name), "on_click": click}


def legend(scale: Scale) -> None:
    st.html(scale.legend("Score (F1)"))


def land_cover(job: Job) -> Job:
    """Something to look at until the job has more to show."""
    labels = cached_sample(SCENE).labels
    st.markdown("**The right answers** that a model is learning from")
    maps.show_map(labels.frame, "tour-labels", below=[maps.layer_url(labels)], height=250)
    st.html(class_key(labels.legend))
    return job


def show_progress(job: Job) -> None:
    show_failure(job)
    if job.active:
        st.progress(job.progress.share, job.progress.stage)


def adopt(run: Run) -> Run:
    """Make it the newest run of the scene that is open."""
    workspace = session.workspace()
    workspace.select_scene(SCENE)
    return workspace.adopt_run(run, SCENE)
