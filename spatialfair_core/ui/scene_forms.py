"""The ways to add a scene: an image with labels, a finished map, or a simulation."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import streamlit as st

from spatialfair_core.audit.class_matching import SAME, LegendsDifferError, Match
from spatialfair_core.errors import InputError
from spatialfair_core.runs.workspace import Upload
from spatialfair_core.scenes.farmland import Farmland
from spatialfair_core.scenes.legend import Legend
from spatialfair_core.ui import session
from spatialfair_core.ui.access import access_key

_TRAIN, _AUDIT, _SIMULATE = "An image to train on", "A finished map to audit", "Simulated farmland"
_MISMATCH = "legend-mismatch"
_UNSCORED = "(not scored)"


def add_scene() -> None:
    kind = st.radio("What to load", (_TRAIN, _AUDIT, _SIMULATE), horizontal=True)
    if kind == _SIMULATE:
        _simulate()
        return
    finished = kind == _AUDIT
    local = not access_key() and st.toggle(
        "Files on this computer", help="Type paths, and copy nothing."
    )
    left, right = st.columns(2)
    with left:
        explanation = (
            "A raster of predicted classes. Add a second to compare two models."
            if finished
            else "One GeoTIFF, or one for each band or date."
        )
        images = _files("Map" if finished else "Image", explanation, local, several=True)
        name = st.text_input("Name", max_chars=80, placeholder="By default, the file's")
    with right:
        explanation = (
            "A GeoTIFF with one whole number for each true class. It may have another grid."
        )
        labels = _files("Labels", explanation, local, several=False)
        ignore = st.text_input(
            "Label values to ignore",
            placeholder="For example: 0, 255",
            help="Values that mean “unknown”. 0 is a class unless you list it here, or the file "
            "declares it as nodata.",
        )

    files = [each if isinstance(each, Path) else each[0] for each in (*images, *labels)]
    asked_for, mismatch = st.session_state.get(_MISMATCH, (None, None))
    matches = _match_classes(mismatch) if finished and asked_for == files else ()
    if not st.button("Load", type="primary"):
        return
    if not (images and labels) or (finished and len(images) > 2):
        raise InputError(f"Choose {'one or two maps' if finished else 'an image'}, and the labels.")
    try:
        with st.spinner("Reading and aligning"):
            session.workspace().add_scene(
                images,
                labels[0],
                ignore=_whole_numbers(ignore),
                name=name,
                finished=finished,
                matches=matches,
            )
        st.session_state.pop(_MISMATCH, None)
    except LegendsDifferError as error:
        st.session_state[_MISMATCH] = files, error.with_traceback(None)
    st.rerun()


def _files(label: str, explanation: str, local: bool, *, several: bool) -> list[Path | Upload]:
    if local:
        if several:
            text = st.text_area(f"{label} paths, one a line", height=68, help=explanation)
        else:
            text = st.text_input(f"{label} path", help=explanation)
        # "Copy as path" adds quotes.
        return [Path(line.strip().strip("\"'")) for line in text.splitlines() if line.strip()]
    if several:
        chosen = st.file_uploader(label, accept_multiple_files=True, help=explanation)
    else:
        chosen = [file] if (file := st.file_uploader(label, help=explanation)) else []
    return [(each.name, each.getvalue()) for each in chosen]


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
    if st.checkbox("No, equal values do mean the same class"):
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
            st.selectbox(session.literal(label), options, key=key, accept_new_options=True)
        )
    return chosen


def _simulate() -> None:
    st.caption("Fields whose season runs late in one round region, which misleads a model there.")
    with st.form("simulate", border=False):
        columns, usual = st.columns(5), Farmland()
        farmland = Farmland(
            east=columns[0].slider("Its place, west to east", 0.0, 1.0, usual.east),
            south=columns[1].slider("North to south", 0.0, 1.0, usual.south),
            radius=columns[2].slider("Its radius", 0.05, 0.5, usual.radius),
            strength=columns[3].slider("Strength", 0.0, 1.0, usual.strength, help="1 is 40 days."),
            seed=columns[4].number_input("Seed", 0, 2**31, usual.seed),
        )
        if st.form_submit_button("Simulate", type="primary"):
            session.workspace().add_farmland(farmland)
            st.rerun()
