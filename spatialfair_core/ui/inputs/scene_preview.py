"""A scene's files on screen: read, asked about and shown, until a person agrees with them."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from spatialfair_core.data.class_matching import SAME, LegendsDifferError
from spatialfair_core.data.fills import UnclearValueError
from spatialfair_core.data.labels import LabelOptions
from spatialfair_core.data.scene import Scene
from spatialfair_core.data.scored_map import ScoredMap
from spatialfair_core.names import MAX_TITLE_LENGTH, counted, tidy
from spatialfair_core.presentation.figures.class_table import describe_layer, layer_key
from spatialfair_core.presentation.findings.leads import Lead
from spatialfair_core.presentation.findings.scene_leads import scene_figures
from spatialfair_core.store.stored_scenes import StoredScene, load_stored
from spatialfair_core.ui import controls, layout, maps, session, widgets
from spatialfair_core.ui.inputs import file_questions as ask
from spatialfair_core.ui.score_maps import titled_map
from spatialfair_core.ui.state import Choice


def review(
    screen: layout.Screen,
    places: tuple[DeltaGenerator, DeltaGenerator],
    folder: Path,
    stage: Callable[[], StoredScene],
    version: str,
) -> StoredScene | None:
    """The scene with its answers, once it is to be kept. They are for one `version` of it.

    `places` are for the preview with its questions, and for the button.
    """
    board, panel = places
    answers = Choice("answers", shared=True, about=version)
    pictures, questions, agreed = board.container(), board.container(), None
    lead = Lead(
        "These files cannot be read as they are. The reason is below, and nothing was kept."
    )
    with questions, session.showing_errors():
        try:
            if _is_cancelled(cancelled := answers.part("cancelled")):
                raise UnansweredError
            with widgets.cancellable("Reading and aligning", lambda: cancelled.set(True)):
                stored, scene = _read(folder, stage(), answers)
        except UnansweredError:
            lead = Lead("There is a question about these files that only you can answer.")
        else:
            lead = Lead(f"{describe(scene)} If that is right, keep it.", scene_figures(scene))
            with pictures:
                scene_maps(scene, 230)
            with screen.details:
                scene_details(scene)
            with panel:
                name = _keep_form(answers, scene.name)
            if name:
                agreed = replace(stored, source=replace(stored.source, name=name))
    screen.lead(lead)
    return agreed


def scene_maps(scene: Scene | ScoredMap, height: int = 360) -> None:
    """The image or map beside its labels, and their key."""
    kind = (
        ("Image", "what the model sees") if isinstance(scene, Scene) else ("Map", "what is audited")
    )
    sides = (
        (*kind, maps.backdrop_url(scene)),
        ("Labels", "the right answers", maps.layer_url(scene.labels)),
    )
    for column, (heading, detail, url) in zip(st.columns(2, gap="xsmall"), sides, strict=True):
        with column:
            titled_map(heading, detail, scene.labels, f"data-{heading}", below=[url], height=height)
    st.html(layer_key(scene.labels))


def scene_details(scene: Scene | ScoredMap) -> None:
    frame, labels = scene.frame, scene.labels
    left, right = st.columns(2, gap="large")
    if len(labels.legend):
        right.html(describe_layer(labels)[1])
    place = frame.crs_name if frame.on_earth else "none, so it is shown as a plain pixel map"
    unscored = frame.height * frame.width - labels.pixel_count()
    facts = [*scene.notes, f"Its CRS is {place}."]
    if isinstance(scene, ScoredMap) and scene.rival:
        facts.append(f"The first map is “{scene.name}”, and the second “{scene.rival_name}”.")
    if unscored:
        reasons = scene.masked.items() if isinstance(scene, Scene) else ()
        why = "".join(f" {reason}: {pixels:,}." for reason, pixels in reasons)
        facts.append(f"Blank in the labels, and not scored: {counted(unscored, 'pixel')}.{why}")
    left.markdown("\n".join(f"- {session.literal(each)}" for each in facts))


def describe(scene: Scene | ScoredMap) -> str:
    labels = scene.labels
    return (
        f"“{scene.name}” has {labels.count():,} labelled {labels.noun} {describe_layer(labels)[0]}."
    )


class UnansweredError(Exception):
    """The files cannot be read until a question on the page has its answer."""


def _is_cancelled(cancelled: Choice) -> bool:
    if is_cancelled := cancelled.get(False):
        st.button("Read these files after all", on_click=cancelled.set, args=(False,))
    return is_cancelled


def _read(
    folder: Path, stored: StoredScene, answers: Choice
) -> tuple[StoredScene, Scene | ScoredMap]:
    """The files are read again after each answer, until they raise no more questions."""

    def reading(options: LabelOptions | None) -> StoredScene:
        if options is None:
            raise UnansweredError
        return replace(
            stored, source=replace(stored.source, options=stored.source.options | options)
        )

    stored = reading(
        columns := ask.about_columns(
            answers, stored.source.located(folder)[1], stored.source.options
        )
    )
    if columns:  # classes from another column, or numbered by another legend, are other classes
        answers = answers.part(
            columns["layer"], columns["class_column"], stored.source.options.get("legend")
        )
    asked_about_classes = False
    while True:
        try:
            scene = load_stored(folder, stored)
        except UnclearValueError as question:
            stored = reading(ask.about_value(answers, question, stored.source.options))
        except LegendsDifferError as mismatch:
            if stored.matches:
                raise
            stored = replace(stored, matches=tuple(ask.about_legends(answers, mismatch)))
        else:
            if asked_about_classes or stored.matches not in ((), (SAME,)):
                return stored, scene
            stored = reading(ask.about_classes(answers, scene, stored.source.options))
            asked_about_classes = True


def _keep_form(answers: Choice, suggested: str) -> str | None:
    """The scene's name, once it is to be kept."""
    with layout.row():
        choice, explanation = answers.part("name"), "What the sidebar will call it."
        name = controls.text(
            choice, "Name", suggested, max_chars=MAX_TITLE_LENGTH, help=explanation
        )
        return (tidy(name) or suggested) if st.button("Keep this scene", type="primary") else None
