"""Steps 4 and 5: training for fairness, and training to hide bias."""

import functools
from contextlib import suppress
from dataclasses import replace
from typing import Any

from streamlit.delta_generator import DeltaGenerator

from spatialfair_core.errors import InputError
from spatialfair_core.jobs.playback import play_back
from spatialfair_core.jobs.queue import TOUR_JOBS, Job
from spatialfair_core.metrics.changes import BeforeAfter
from spatialfair_core.metrics.metric import Metric
from spatialfair_core.metrics.units import POINTS
from spatialfair_core.presentation.findings.leads import KeyFigure, Lead
from spatialfair_core.presentation.findings.run_leads import change_lead
from spatialfair_core.presentation.lesson import conclusions, experiments
from spatialfair_core.presentation.lesson.experiments import (
    AUDITED,
    BLIND,
    HIDDEN,
    REGIONAL,
    STATES,
)
from spatialfair_core.store.run import Run
from spatialfair_core.store.shelf import DEFAULT_FAMILY
from spatialfair_core.ui import controls, session
from spatialfair_core.ui.close_up import partition_key, picked_on
from spatialfair_core.ui.score_maps import change_maps
from spatialfair_core.ui.state import Choice
from spatialfair_core.ui.subjects import BORDERS, VIEW
from spatialfair_core.ui.tour import step
from spatialfair_core.ui.tour.step import Choices, Outcome, Waiting
from spatialfair_core.ui.train import train_form

_KNOWS = Choice("knows-place", shared=True)
_CHECKS = Choice("checks", linked=True, shared=True, plural=True)
_OTHER_CHECKS = ("3x2", "4x2", "1x5", "4x4", "5x5", STATES)


def draw_training(panel: DeltaGenerator) -> Outcome | Waiting:
    with panel:
        knows = controls.toggle(
            _KNOWS,
            "Let the model know the place",
            help="It then also sees the land around each pixel, and where the pixel lies. That "
            "suits a map of land. In decisions about people it can be unlawful.",
        )
    experiment = REGIONAL if knows else BLIND
    if not (run := experiment.result()):
        return _live(experiment.job(), STATES, "In training")
    viewer = session.workspace(), "replay"
    if (job := TOUR_JOBS.of(viewer)) and job.active:
        return _live(job, STATES, "In training")
    scores, states = _on_test_pixels(run, STATES), experiments.borders()[STATES]
    choice = step.choose_state(panel, scores.base[STATES])
    panel.button("Replay", on_click=_replay, args=(viewer, run), help="Watch the training again.")
    _maps(
        STATES,
        scores,
        run.config.score,
        "Knowing the place" if knows else "Blind to place",
        **choice,
    )

    def hand_over() -> Choices:
        settings, own = experiment.settings, step.adopt(run)
        return step.as_subject(own) | {
            BORDERS: STATES,
            picked_on(own): partition_key(states, states.partition_names[choice["selected"]]),
            train_form.GOAL: settings.goal,
            train_form.METHOD: settings.method,
            train_form.PLACE: settings.place,
            train_form.PROTECT: [DEFAULT_FAMILY, STATES],
        }

    return Outcome(
        change_lead(*scores.pairs[0], states, run.config.score, choice["selected"]), hand_over
    )


def draw_hiding(panel: DeltaGenerator) -> Outcome | Waiting:
    if not (run := HIDDEN.result()):
        return _live(HIDDEN.job(), AUDITED[-1], "Being tampered with")
    with panel:
        explanation = "4x2 is a grid of 4 rows and 2 columns."
        checks = controls.pills(
            _CHECKS, "Also check these borders", _OTHER_CHECKS, help=explanation
        )
    others = _on_test_pixels(run, *checks) if checks else None
    shown = conclusions.most_widened(others)[0].name if others else AUDITED[-1]
    _maps(shown, _on_test_pixels(run, shown), run.config.score, f"Tampered, on {shown}")
    audited, title = run.scores, run.config.score.title
    changes = [
        ("Gap on the announced grids", audited.base.m_fair, audited.model.m_fair, -1),
        (f"Overall {title}", audited.base.overall, audited.model.overall, 1),
    ]
    if others:
        before, after = conclusions.most_widened(others)
        changes.append((f"Gap on {shown}, your best check", before.m_fair, after.m_fair, -1))
    figures = [KeyFigure.of_change(name, a, b, POINTS, sign, "") for name, a, b, sign in changes]
    figures.append(KeyFigure("Your checks", str(len(checks)), f"of {len(_OTHER_CHECKS)}"))

    def hand_over() -> Choices:
        return step.as_subject(step.adopt(run)) | {VIEW.of("compare"): "Two models", BORDERS: shown}

    return Outcome(Lead(conclusions.of_hiding(audited, others), tuple(figures)), hand_over)


def _replay(viewer: object, run: Run) -> None:
    with suppress(InputError):  # it is already playing
        TOUR_JOBS.start(viewer, "the tour", functools.partial(play_back, run))


def _live(job: Job, name: str, heading: str) -> Waiting:
    if not (replay := job.progress.replay):
        return step.land_cover(job)
    borders, score = experiments.borders()[name], replay.config.score
    scores = BeforeAfter(*replay.compare(borders, len(replay.snapshots) - 1))
    _maps(name, scores, score, heading)
    sentence = (
        "While it trains, it is scored on a smaller sample, so the final figures will differ."
    )
    return Waiting(job, replace(change_lead(*scores.pairs[0], borders, score), sentence=sentence))


def _maps(name: str, scores: BeforeAfter, score: Metric, heading: str, **options: Any) -> None:
    headings, borders = ("Base model", heading), experiments.borders()[name]
    change_maps(
        headings, step.ground(), borders, scores.pairs[0], score, "tour", height=250, **options
    )


@functools.lru_cache(maxsize=32)
def _on_test_pixels(run: Run, *names: str) -> BeforeAfter:
    return run.assess([experiments.borders()[name] for name in names])
