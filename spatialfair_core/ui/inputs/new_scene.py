"""Loading a person's own files: they are read, asked about and previewed before they are kept."""

from dataclasses import replace
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from spatialfair_core.data.class_matching import SAME, LegendsDifferError
from spatialfair_core.data.fills import UnclearValueError
from spatialfair_core.data.labels import LabelOptions
from spatialfair_core.data.samples import DEFAULT_SAMPLE, cached_sample
from spatialfair_core.data.scene import Scene
from spatialfair_core.data.scored_map import ScoredMap
from spatialfair_core.names import MAX_TITLE_LENGTH, tidy
from spatialfair_core.presentation.findings.leads import Lead
from spatialfair_core.presentation.findings.scene_leads import scene_figures
from spatialfair_core.store.keys import fingerprint
from spatialfair_core.store.stored_scenes import NewScene, StoredScene, load_stored, stage_scene
from spatialfair_core.ui import controls, layout, session, widgets
from spatialfair_core.ui.file_inputs import (
    choose_files,
    forget_files,
    local_files_toggle,
    version_of,
)
from spatialfair_core.ui.inputs import file_questions as ask
from spatialfair_core.ui.inputs.scene_view import describe, scene_details, scene_maps, show_kept
from spatialfair_core.ui.state import Choice

_IMAGE_HELP = (
    "GeoTIFF, JPEG 2000, netCDF, ENVI, PNG or JPEG: one file, or one for each band or date. Add "
    "sidecars such as .tfw, .prj and .hdr, or zip them all."
)
_MAP_HELP = (
    "A raster of predicted classes, of their probabilities with one band a class, or of "
    "measurements. Add a second to compare two models."
)
_LABELS_HELP = (
    "A raster with one whole number for each true class, on any grid; or field points or polygons "
    "with a class column."
)
_LEGEND_HELP = "A CSV of values, names and perhaps colours."


class UnansweredError(Exception):
    """The files cannot be read until a question on the page has its answer."""


def load_scene(screen: layout.Screen, *, finished: bool) -> None:
    """A `finished` map is audited, and an image is trained on."""
    kind = "Map" if finished else "Image"
    inputs = [
        Choice(f"new-{each}", shared=True, about=kind) for each in ("images", "labels", "legend")
    ]
    board, panel = screen.board.columns([3, 2])
    with panel:
        local = local_files_toggle()
        images = choose_files(inputs[0], kind, _MAP_HELP if finished else _IMAGE_HELP, local)
        labels = choose_files(inputs[1], "Labels", _LABELS_HELP, local)
        legend = choose_files(inputs[2], "Legend (optional)", _LEGEND_HELP, local)
    if not (images and labels):
        session.workspace().discard_draft()
        _example(screen, board, finished)
        return

    # Answers belong to these very files, so a corrected file of the same name is asked about anew.
    version = fingerprint(kind, [[*map(version_of, each)] for each in (images, labels, legend)])
    answers = Choice("new-scene", shared=True, about=version)
    pictures, questions = board.container(), board.container()
    lead = Lead(
        "These files cannot be read as they are. The reason is below, and nothing was kept."
    )
    with questions, session.showing_errors():
        try:
            if _is_cancelled(cancelled := ask.answer(answers, "cancelled")):
                raise UnansweredError
            with widgets.cancellable("Reading and aligning", lambda: cancelled.set(True)):
                folder = session.workspace().draft_folder(version)
                staged = stage_scene(folder, NewScene(images, labels, legend, finished=finished))
                stored, scene = _read(folder, staged, answers)
        except UnansweredError:
            lead = Lead("There is a question about these files that only you can answer.")
        else:
            lead = Lead(f"{describe(scene)} If that is right, keep it.", scene_figures(scene))
            with pictures:
                scene_maps(scene, 230)
            with screen.details:
                scene_details(scene)
            if name := _keep_form(answers, scene.name):
                stored = replace(stored, source=replace(stored.source, name=name))
                key = session.workspace().keep_draft(folder, stored)
                forget_files(*inputs)
                show_kept(key)
    screen.lead(lead)


def _is_cancelled(cancelled: Choice) -> bool:
    if is_cancelled := cancelled.get(False):
        st.button("Read these files after all", on_click=cancelled.set, args=(False,))
    return is_cancelled


def _example(screen: layout.Screen, board: DeltaGenerator, finished: bool) -> None:
    what = "a map that a model made" if finished else "an image to train on"
    screen.lead(Lead(f"Give {what}, and labels of what is really there. You will see a preview."))
    with board:
        scene_maps(cached_sample(DEFAULT_SAMPLE), 230)
        first = (
            "Your map takes the place of this sample's image."
            if finished
            else "This sample is an example."
        )
        st.caption(f"{first} Labels may cover all the ground, or only some points or fields.")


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

    stored = reading(ask.about_columns(answers, stored.source.located(folder)[1]))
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
        choice, explanation = ask.answer(answers, "name"), "What the sidebar will call it."
        name = controls.text(
            choice, "Name", suggested, max_chars=MAX_TITLE_LENGTH, help=explanation
        )
        return (tidy(name) or suggested) if st.button("Keep this scene", type="primary") else None
