"""What the tour's steps share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from spatialfair_core.data.layers import Layer
from spatialfair_core.data.samples import cached_sample
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.jobs.queue import Job
from spatialfair_core.metrics.assessment import PartitioningScores
from spatialfair_core.presentation.figures.class_table import class_key
from spatialfair_core.presentation.figures.scales import Scale
from spatialfair_core.presentation.findings.leads import Lead
from spatialfair_core.presentation.lesson.experiments import SCENE
from spatialfair_core.store.run import Run
from spatialfair_core.ui import controls, maps, score_maps, session, subjects
from spatialfair_core.ui.state import Choice

_STATE = Choice("state", linked=True, shared=True)

Choices = dict[Choice, Any]


@dataclass(frozen=True)
class Outcome:
    """A step's conclusion, and what gives the choices with which the full page shows the same."""

    lead: Lead
    hand_over: Callable[[], Choices]


@dataclass(frozen=True)
class Waiting:
    """The work that a step still needs, and what it can say meanwhile."""

    job: Job
    lead: Lead


@dataclass(frozen=True)
class Step:
    """One step of the tour.

    `draw` puts its picture on the page and its control in the container that it is given. `page` is
    the title of the page that the outcome opens in.
    """

    label: str
    title: str
    story: str
    task: str
    page: str
    draw: Callable[[DeltaGenerator], Outcome | Waiting]


def ground() -> Layer:
    return cached_sample(SCENE).labels


def score_map(
    place: int,
    heading: str,
    borders: Partitioning,
    scores: PartitioningScores,
    scale: Scale,
    **options: Any,
) -> None:
    score_maps.score_map(
        heading, ground(), borders, scores, "F1", scale, f"tour-{place}", **options
    )


def choose_state(panel: DeltaGenerator, scores: PartitioningScores) -> dict[str, Any]:
    """A menu of states, at first on the worst served. Returns what makes a map show and set it."""
    names = [each.name for each in scores.partitions]
    scored = [each.name for each in scores.partitions if each.score is not None]
    with panel:
        worst, explanation = names[int(np.nanargmin(scores.scores))], "Or click it on a map."
        name = controls.select(
            _STATE, "State, outlined in black", scored, worst, help=explanation, width=200
        )

    def click(at: int) -> None:
        if names[at] in scored:
            _STATE.set(names[at])

    return {"selected": names.index(name), "on_click": click}


def land_cover(job: Job) -> Waiting:
    """Something to look at until the job has more to show."""
    labels = ground()
    score_maps.titled_map(
        "The right answers", "", labels, "tour-labels", below=[maps.layer_url(labels)]
    )
    st.html(class_key(labels.legend))
    return Waiting(
        job, Lead("A model is learning from these right answers. It takes a few seconds.")
    )


def adopt(run: Run) -> Run:
    """Its copy in the visitor's workspace, whose scene is opened."""
    session.take_scene(SCENE)
    return session.workspace().adopt_run(run, SCENE)


def as_subject(run: Run) -> Choices:
    return {subjects.RUN: subjects.run_key(run.folder), subjects.MODEL: None, subjects.SCORE: None}
