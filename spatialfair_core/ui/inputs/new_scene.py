"""Loading a person's own files: they are read, asked about and previewed before they are kept."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from spatialfair_core.data.samples import DEFAULT_SAMPLE, cached_sample
from spatialfair_core.presentation.findings.leads import Lead
from spatialfair_core.store.keys import fingerprint
from spatialfair_core.store.stored_scenes import NewScene, stage_scene
from spatialfair_core.ui import layout, session
from spatialfair_core.ui.file_inputs import (
    choose_files,
    forget_files,
    local_files_toggle,
    version_of,
)
from spatialfair_core.ui.inputs.scene_preview import review, scene_maps
from spatialfair_core.ui.inputs.scene_view import show_kept
from spatialfair_core.ui.state import Choice

_IMAGE_HELP = (
    "GeoTIFF, JPEG 2000, netCDF, ENVI, PNG or JPEG: one file, or one for each band or date. Add "
    "sidecars such as .tfw, .prj and .hdr, or zip them all."
)
_MAP_HELP = (
    "A raster of predicted classes, of their probabilities with one band a class, or of "
    "measurements. To compare two models, add the second after the first."
)
_LABELS_HELP = (
    "A raster with one whole number for each true class, on any grid; or field points or polygons "
    "with a class column."
)
_LEGEND_HELP = "A CSV of values, names and perhaps colours."


def load_scene(screen: layout.Screen, *, finished: bool) -> None:
    """A `finished` map is audited, and an image is trained on."""
    kind = "Map" if finished else "Image"
    inputs = [
        Choice(f"new-{each}", shared=True, about=kind) for each in ("images", "labels", "legend")
    ]
    panel, board = screen.board.columns([1, 2], gap="medium")
    with panel:
        local = local_files_toggle()
        images = choose_files(inputs[0], kind, _MAP_HELP if finished else _IMAGE_HELP, local)
        labels = choose_files(inputs[1], "Labels", _LABELS_HELP, local)
        legend = choose_files(inputs[2], "Legend (optional)", _LEGEND_HELP, local)
    if not (images and labels):
        session.workspace().discard_draft()
        _example(screen, board, finished)
        return

    version = fingerprint(kind, [[*map(version_of, each)] for each in (images, labels)])
    folder = session.workspace().draft_folder(fingerprint(version, *map(version_of, legend)))
    stage = partial(stage_scene, folder, NewScene(images, labels, legend, finished=finished))
    if agreed := review(screen, (board, panel), folder, stage, version):
        key = session.workspace().keep_draft(folder, agreed)
        forget_files(*inputs)
        show_kept(key)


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
