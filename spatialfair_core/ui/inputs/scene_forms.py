"""The ways to add a scene: an image with labels, a finished map, or a simulation."""

from pathlib import Path

import streamlit as st

from spatialfair_core.data.class_matching import LegendsDifferError
from spatialfair_core.data.farmland import Farmland
from spatialfair_core.data.fills import UnclearValueError
from spatialfair_core.data.labels import LabelOptions
from spatialfair_core.errors import InputError
from spatialfair_core.store.stored_scenes import NewScene
from spatialfair_core.ui import session, widgets
from spatialfair_core.ui.file_inputs import choose_files, local_files_toggle
from spatialfair_core.ui.inputs.file_questions import ask_about_value, match_classes

_TRAIN, _AUDIT, _SIMULATE = "An image to train on", "A finished map to audit", "Simulated farmland"
_QUESTIONS = "questions-about-files"
_LEGENDS = "legends"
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


def add_scene() -> None:
    kind = st.radio(
        "What to load",
        (_TRAIN, _AUDIT, _SIMULATE),
        horizontal=True,
        help="Train a model on an image, or judge and repair a map that already exists.",
    )
    if kind == _SIMULATE:
        _simulate()
        return
    finished = kind == _AUDIT
    local = local_files_toggle("scene")
    left, right = st.columns(2)
    with left:
        images = choose_files(
            "Map" if finished else "Image", _MAP_HELP if finished else _IMAGE_HELP, local
        )
        name = st.text_input(
            "Name",
            max_chars=80,
            placeholder="By default, the file's",
            help="What the sidebar will call it.",
        )
    with right:
        labels = choose_files("Labels", _LABELS_HELP, local)
        unknown, known = st.columns(2)
        ignore = unknown.text_input(
            "Label values to ignore",
            placeholder="For example: 0, 99",
            help="Values that mean “unknown”. 0 is a class unless you list it here, or the file "
            "declares it as nodata.",
        )
        is_class = known.text_input(
            "Values that are classes",
            placeholder="For example: 255",
            help="For a class whose value would otherwise be taken to mean “no data”.",
        )
    with st.expander("A legend, or columns of field data"):
        left, middle, right = st.columns([2, 1, 1])
        with left:
            legend = choose_files("Legend", "A CSV of values, names and perhaps colours.", local)
        options = LabelOptions(
            ignore=_whole_numbers(ignore),
            class_column=middle.text_input("Class column", help="For points or polygons.") or None,
            weight_column=right.text_input("Weight column", help="For a stratified sample.")
            or None,
            is_class=_whole_numbers(is_class),
        )

    files = [each if isinstance(each, Path) else each[0] for each in (*images, *labels)]
    questions = st.session_state.setdefault(_QUESTIONS, {}).setdefault(repr(files), {})
    for question in questions.values():
        if isinstance(question, UnclearValueError):
            options = ask_about_value(question, options)
    mismatch = questions.get(_LEGENDS) if finished else None
    matches = match_classes(mismatch) if mismatch else ()
    if not st.button("Load", type="primary"):
        return
    if not (images and labels):
        raise InputError(f"Choose both {'a map' if finished else 'an image'} and its labels.")
    try:
        with widgets.cancellable("Reading and aligning"):
            session.workspace().add_scene(
                NewScene(images, labels, legend, options, name, finished, matches)
            )
        del st.session_state[_QUESTIONS]
    except UnclearValueError as question:
        questions[question.value] = question.with_traceback(None)
    except LegendsDifferError as question:
        questions[_LEGENDS] = question.with_traceback(None)
    st.rerun()


def _whole_numbers(text: str) -> list[int]:
    try:
        return [int(word) for word in text.replace(",", " ").replace(";", " ").split()]
    except ValueError as error:
        raise InputError(f"“{text}” is not a list of label values. Write it as 0, 255.") from error


def _simulate() -> None:
    st.caption("Fields whose season runs late in one round region, which misleads a model there.")
    with st.form("simulate", border=False):
        columns, usual = st.columns(5), Farmland()
        farmland = Farmland(
            east=columns[0].slider(
                "Its place, west to east", 0.0, 1.0, usual.east, help="The late region's centre."
            ),
            south=columns[1].slider(
                "North to south", 0.0, 1.0, usual.south, help="The late region's centre."
            ),
            radius=columns[2].slider(
                "Its radius", 0.05, 0.5, usual.radius, help="As a share of the scene's side."
            ),
            strength=columns[3].slider("Strength", 0.0, 1.0, usual.strength, help="1 is 40 days."),
            seed=columns[4].number_input("Seed", 0, 2**31, usual.seed, help=widgets.SEED_HELP),
        )
        if st.form_submit_button("Simulate", type="primary"):
            session.workspace().add_farmland(farmland)
            st.rerun()
