"""The ways to add a scene: an image with labels, a finished map, or a simulation."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import streamlit as st

from spatialfair_core.audit.class_matching import SAME, LegendsDifferError, Match
from spatialfair_core.errors import InputError
from spatialfair_core.scenes.farmland import Farmland
from spatialfair_core.scenes.labels import LabelOptions, ZeroFrameError
from spatialfair_core.scenes.legend import Legend
from spatialfair_core.ui import session, widgets
from spatialfair_core.ui.file_inputs import choose_files, local_files_toggle
from spatialfair_core.workspace.stored_scenes import NewScene

_TRAIN, _AUDIT, _SIMULATE = "An image to train on", "A finished map to audit", "Simulated farmland"
_QUESTIONS = "questions-about-files"
_IMAGE_HELP = (
    "GeoTIFF, JPEG 2000, netCDF, ENVI, PNG or JPEG: one file, or one for each band or date. Add "
    "sidecars such as .tfw, .prj and .hdr, or zip them all."
)
_MAP_HELP = "A raster of predicted classes. Add a second to compare two models."
_LABELS_HELP = (
    "A raster with one whole number for each true class, on any grid; or field points or polygons "
    "with a class column."
)
_UNSCORED = "(not scored)"


def add_scene() -> None:
    kind = st.radio(
        "What to load",
        (_TRAIN, _AUDIT, _SIMULATE),
        horizontal=True,
        help="Train a model on an image, or judge a map that already exists.",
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
        ignore = st.text_input(
            "Label values to ignore",
            placeholder="For example: 0, 255",
            help="Values that mean “unknown”. 0 is a class unless you list it here, or the file "
            "declares it as nodata.",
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
        )

    files = [each if isinstance(each, Path) else each[0] for each in (*images, *labels)]
    questions = st.session_state.setdefault(_QUESTIONS, {}).setdefault(repr(files), {})
    if ZeroFrameError in questions:
        options = _ask_about_zero(options)
    mismatch = questions.get(LegendsDifferError) if finished else None
    matches = _match_classes(mismatch) if mismatch else ()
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
    except (LegendsDifferError, ZeroFrameError) as question:
        questions[type(question)] = question.with_traceback(None)
    st.rerun()


def _ask_about_zero(options: LabelOptions) -> LabelOptions:
    st.warning("In the labels, 0 fills the frame of the scene and nothing inside it.")
    answer = st.radio(
        "Say what 0 is, then press Load again",
        ("Empty ground", "A class"),
        None,
        help="Empty ground is left out of every score.",
    )
    if answer == "Empty ground":
        return options | LabelOptions(ignore=[*options["ignore"], 0])
    return options | LabelOptions(zero_is_class=answer == "A class")


def _whole_numbers(text: str) -> list[int]:
    try:
        return [int(word) for word in text.replace(",", " ").replace(";", " ").split()]
    except ValueError as error:
        raise InputError(f"“{text}” is not a list of label values. Write it as 0, 255.") from error


def _match_classes(mismatch: LegendsDifferError) -> Sequence[str | Match]:
    """The first suggestion is the map's own classes, each reference class joining its likeliest."""
    st.warning(
        "The map and the labels seem to use different values for their classes. Below, give "
        "those that mean the same thing the same name, and press Load again. The suggestions "
        "only show which classes overlap most, so check them."
    )
    if st.checkbox("No, equal values do mean the same class", help="Score the map as it is."):
        return [SAME]
    names = [entry.name for entry in mismatch.mapped.classes]
    left, right = st.columns(2)
    with left:
        mapped = _rename("map", mismatch.mapped, mismatch.overlap.sum(axis=0), names, names)
    with right:
        likeliest = [mapped[k] for k in mismatch.overlap.argmax(axis=1)]
        reference = _rename(
            "labels", mismatch.reference, mismatch.overlap.sum(axis=1), likeliest, mapped
        )

    def values(legend: Legend, chosen: list[str], name: str) -> tuple[int, ...]:
        return tuple(
            c.value for c, given in zip(legend.classes, chosen, strict=True) if given == name
        )

    return [
        Match(
            name, values(mismatch.mapped, mapped, name), values(mismatch.reference, reference, name)
        )
        for name in dict.fromkeys(mapped + reference)
        if name != _UNSCORED
    ]


def _rename(
    side: str, legend: Legend, pixels: np.ndarray, suggested: list[str], offered: list[str]
) -> list[str]:
    chosen: list[str] = []
    for entry, share, suggestion in zip(
        legend.classes, pixels / pixels.sum(), suggested, strict=True
    ):
        options = list(dict.fromkeys([suggestion, *chosen, *offered, _UNSCORED]))
        label = f"In the {side}, {entry.name} (value {entry.value}, {share:.1%}) counts as"
        key = f"match-{side}-{entry.value}-{suggestion}"
        chosen.append(
            st.selectbox(
                session.literal(label),
                options,
                key=key,
                accept_new_options=True,
                help="Choose a name, or type one.",
            )
        )
    return chosen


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
